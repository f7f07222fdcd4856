"""The cards of whole points, from fitting to a decision."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import creditbench
from creditbench.binning.edits import FactorEditor
from creditbench.estimators import ShortCard, WoECard
from creditbench.studies.results.cards import whole_card
from creditbench.workbench.card_editor import CardEditor, settings_with
from tests.books import loans, portfolio_of, report_of, study_of

TABLE = loans(1500)
X, Y = TABLE.drop(columns=["loan_id", "sex", "default"]), TABLE["default"]
APPLICANT = pd.DataFrame([{"income": 1.0, "amount": 1.0, "term": 12, "previous_late": 0, "housing": "rent"}])


def added_by_hand(table):
    """The applicant rents, and is in the first range of every number."""
    renting = table[(table["factor"] != "housing") | table["bin"].str.contains("rent")]
    return renting.groupby("factor")["points"].first().sum()


def test_whole_weights_give_the_card_of_repeated_rows():
    weights = np.random.default_rng(0).integers(1, 4, len(X))
    repeated = np.repeat(np.arange(len(X)), weights)
    weighted, plain = WoECard().fit(X, Y, sample_weight=weights), WoECard().fit(X.iloc[repeated], Y.iloc[repeated])
    assert weighted.plan_ == plain.plan_
    assert weighted.predict_pd(X).tolist() == plain.predict_pd(X).tolist()


def test_each_column_that_is_left_out_has_its_reason():
    plan = WoECard().fit(X.assign(yearly=12 * X["income"]), Y).plan_
    assert "information value" in plan.factors["term"].left_out
    assert "correlation" in plan.factors["yearly"].left_out + plan.factors["income"].left_out


def test_a_factor_whose_sign_turns_beside_another_is_left_out():
    random = np.random.default_rng(0)
    cause, noise = random.normal(size=(2, 4000))
    y = random.logistic(size=4000) < 2 * cause - 0.6 * noise
    plan = WoECard().fit(pd.DataFrame({"cause": cause, "echo": cause + noise}), y).plan_
    assert "run against" in plan.factors["echo"].left_out


def test_the_card_is_held_to_its_length():
    assert len(WoECard(most_lines=9).fit(X, Y).card_.table(briefly=True)) <= 9


def test_a_book_with_no_signal_gets_its_default_rate_and_a_warning():
    card = WoECard().fit(pd.DataFrame({"x": [1, 2] * 100}), [1, 1, 0, 0, 0, 0, 0, 0] * 25)
    assert card.predict_pd(pd.DataFrame({"x": [1, 2]})) == pytest.approx(0.25, abs=0.005)
    assert card.fit_warnings()[0].code == "card-is-empty"


@pytest.mark.slow
def test_with_few_labels_a_short_card_beats_bins_from_those_labels():
    directions = {"income": {"direction": "-"}, "amount": {"direction": "+"}, "previous_late": {"direction": "+"}}
    short = ShortCard(dictionary=directions).fit(X[:50], Y[:50])
    plain = WoECard(dictionary=directions).fit(X[:50], Y[:50])
    areas = [roc_auc_score(Y[50:], card.predict_pd(X[50:])) for card in (plain, short, short.teacher_)]
    assert areas[0] < areas[1] == pytest.approx(areas[2], abs=0.02)


@pytest.mark.slow
@pytest.mark.parametrize(("scorer", "true_rate"), [("woe", None), ("woe", 0.04), ("short-card", 0.04)])
def test_whole_points_add_up_to_the_score_and_the_pd(scorer, true_rate, endpoint, cli, tmp_path):
    scale = {"base_score": 500, "base_odds": 10, "pdo": 40}
    run = creditbench.run(portfolio_of(loans(500)), scorers=scorer, calibrate="platt", **scale, **endpoint.options)
    run.choose_cutoff(scorer, cutoff=0.1, true_default_rate=true_rate)
    cli("points", run.id, "--out", tmp_path / "points.csv")
    table, scored = pd.read_csv(tmp_path / "points.csv"), run.score(APPLICANT, scorer).iloc[0]
    assert table["points"].dtype == int
    assert scored["score"] == added_by_hand(table)
    assert scored["pd"] == pytest.approx(1 / (1 + 10 * np.exp2((scored["score"] - 500) / 40)), abs=1e-12)
    assert "500 points stand for odds of 10 to 1, and 40" in report_of(run, scorer)


@pytest.mark.slow
@pytest.mark.exhaustive
def test_the_cost_of_compression_is_the_gap_between_the_two_aucs(endpoint):
    summary = creditbench.run(portfolio_of(), scorers="hybrid,short-card", **endpoint.options).summary()
    areas = {name: scorer["auc"] for name, scorer in summary["scorers"].items()}
    assert summary["compression"]["auc_cost"] == pytest.approx(areas["hybrid"] - areas["short-card"])


@pytest.mark.slow
def test_an_edits_effect_does_not_depend_on_the_test_rows():
    verdicts = []
    for scramble in (False, True):
        table = loans(600)
        table["granted"] = pd.date_range("2022-01-01", periods=600).strftime("%Y-%m-%d")
        if scramble:
            table.loc[480:, "default"] = 1 - table["default"]
        run = creditbench.run(portfolio_of(table), scorers="woe", time_column="granted")
        editor = CardEditor(study_of(run), "woe")
        verdicts.append(str(editor.effect(FactorEditor(editor.saved, "income").drop()).verdict))
        assert editor.stability(editor.saved, "income")["loans"].sum() == 480
    assert verdicts[0] == verdicts[1]
    assert "That is -0." in verdicts[0]


@pytest.mark.slow
def test_edited_bins_are_saved_as_shown_and_apply_to_next_years_file(cli, cli_json, tmp_path):
    study = study_of(creditbench.run(portfolio_of(loans(600)), scorers="woe"))
    editor = CardEditor(study, "woe")
    plan = FactorEditor(editor.saved, "income", "the minimum wage").split(1777)
    assert settings_with(study, "woe", plan).parent == study.id
    edited = creditbench.run(portfolio_of(loans(600)), bins=plan)
    assert whole_card(study_of(edited)).card_ == editor.effect(plan).card
    assert "the minimum wage" in report_of(edited)

    cli("bins", edited.id, "--out", tmp_path / "bins.json")
    loans(600, seed=1).to_csv(tmp_path / "next.csv", index=False)
    later = cli_json("run", tmp_path / "next.csv", "--target", "default", "--bad", 1, "--bins", tmp_path / "bins.json")
    assert whole_card(study_of(creditbench.Run(later["run"]))).plan_ == plan
    with pytest.raises(creditbench.InputError, match="income"):
        creditbench.run(portfolio_of(loans(600).drop(columns="income")), bins=tmp_path / "bins.json")
