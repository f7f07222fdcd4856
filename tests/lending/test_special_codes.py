"""Numbers that the dictionary lists as missing. In the synthetic file, 3% of -7, 74% of -8 and 24% of blanks go bad."""

import numpy as np
import pandas as pd
import pytest

import creditbench
from creditbench.binning.bins import Bins
from creditbench.binning.plan import BinPlan, FactorPlan
from creditbench.estimators import Hybrid, ShortCard
from creditbench.estimators.hints import shap_hints
from creditbench.prompts.signs import Signs
from creditbench.prompts.standings import Standing
from creditbench.studies.baseline import baseline_of
from creditbench.studies.models import credit_model
from creditbench.studies.results.cards import whole_card
from creditbench.workbench.card_editor import CardEditor
from tests.books import FAULTS, book_of, fault, portfolio_of, study_of, with_cutoff
from tests.exports import targets
from tests.exports.test_equality import Trial

NAME = "months_since_enquiry"
TABLE = pd.read_csv(FAULTS / "two_codes.csv")
# The code -9 never occurs.
STATED = f"column,missing,direction,valid_min\n{NAME},-7;-8;-9,-,0".encode()


def two_codes(**options):
    return fault("two_codes.csv", **{"dictionary": FAULTS / "two_codes.dictionary.csv"} | options)


def applicants(*values):
    return pd.DataFrame({"income": 2800.0, "amount": 5000.0, NAME: values})


def test_each_code_has_a_bin_of_its_own_on_the_card_and_in_the_editor():
    run = creditbench.run(two_codes(), scorers="woe")
    assert run.summary()["scorers"]["woe"]["auc"] == pytest.approx(0.78, abs=0.02)
    study = study_of(run)
    editor, training = CardEditor(study, "woe"), TABLE.iloc[study.loans.train]
    table = editor.bin_table(editor.saved, whole_card(study).card_, NAME).set_index("bin")
    by_hand = training.groupby(training[NAME].fillna(-1))["default"].mean()[[-7, -8, -1]]
    assert table["bad_rate"][["code -7", "code -8", "not provided"]].tolist() == pytest.approx(by_hand.tolist())


@pytest.mark.parametrize("scorer", ["woe", "logistic", "lightgbm"])
@pytest.mark.slow
def test_a_frozen_version_tells_the_codes_apart_and_refers_one_that_training_never_met(scorer):
    model = with_cutoff(creditbench.run(two_codes(dictionary=STATED), scorers=scorer), 0.45).freeze(scorer, "codes")
    asked = applicants(-7, -8, None, -9)
    scored = model.score(asked)
    assert scored["pd"][:3].tolist() == pytest.approx([0.03, 0.74, 0.24], abs=0.12)
    assert scored["decision"].tolist() == ["approve", "decline", "approve", "refer"]
    assert scored["flags"].tolist() == ["", "", "", f"{NAME}: code -9, which only 0 training rows had"]
    assert "no value (code -8)" in scored["reason_1"][1]
    one_by_one = [model.decide(record) for record in asked.to_dict("records")]
    assert [each["pd"] for each in one_by_one] == pytest.approx(scored["pd"].tolist())
    assert one_by_one[1]["reason_1"] == scored["reason_1"][1]


@pytest.mark.slow
@pytest.mark.parametrize("scorer", [Hybrid(), ShortCard(teacher="scorecard")], ids=["hybrid", "short-card"])
def test_a_stated_direction_does_not_bind_the_codes(scorer):
    book = book_of(TABLE, dictionary=STATED)
    scorer.set_params(dictionary={column.name: column for column in book.schema.columns})
    pds = scorer.fit_sample(book.sample(book.train)).predict_pd(applicants(-7, -8, None))
    assert pds == pytest.approx([0.03, 0.74, 0.24], abs=0.12)


@pytest.mark.slow
@pytest.mark.exhaustive
def test_every_export_equals_the_app(endpoint, tmp_path):
    portfolio = two_codes(dictionary=STATED, derive=f"recent=amount / ({NAME} + 9)")
    policy = {"cutoff": 0.3, "decline_when": f"Recent enquiry={NAME} < 1"}
    scorers = ["woe", "scorecard", "logistic", "lightgbm"]
    run = creditbench.run(portfolio, scorers=scorers, **endpoint.options)
    for scorer in scorers:
        trial = Trial(run, (portfolio, TABLE, TABLE, policy), scorer, tmp_path)
        trial.check(targets.in_sqlite, "sql", most=200)
        if scorer == "woe":
            trial.check(targets.in_python, "python")
            trial.check(targets.in_jpmml, "pmml", most=100)
            trial.check(targets.in_libreoffice, "xlsx", most=30)


def test_monitoring_sees_one_code_turn_into_another():
    study = study_of(creditbench.run(two_codes(), scorers="woe,logistic"))
    for scorer in study.model_names:
        spread = baseline_of(study, credit_model(study, scorer)).columns[NAME]
        assert spread.shift(TABLE[NAME])["light"] == "green"
        assert spread.shift(TABLE[NAME].replace(-7, -8))["light"] == "red"


def test_a_code_is_no_amount_in_figures_or_expressions():
    portfolio, months = two_codes(derive=f"years={NAME} / 12"), TABLE[NAME].where(TABLE[NAME] >= 0)
    (figures,) = (column for column in creditbench.inspect(portfolio)["columns"] if column["name"] == NAME)
    assert figures["missing"] == 232 + 223 + 151
    assert figures["mean"] == pytest.approx(months.mean())
    np.testing.assert_allclose(portfolio.table["years"], months / 12)


def test_given_bins_gain_the_codes_that_they_lack():
    run = creditbench.run(two_codes(), bins=BinPlan(factors={NAME: FactorPlan(bins=Bins(edges=[20]))}))
    assert whole_card(study_of(run)).card_.factors[0].bins == Bins(edges=[20], specials=[-8, -7])


def test_a_lone_code_stands_for_the_blank_only_where_there_are_no_blanks():
    dictionary, table = f"column,missing\n{NAME},-7".encode(), TABLE[TABLE[NAME] != -8]
    assert portfolio_of(table, dictionary=dictionary).table[NAME].isna().sum() == 151
    assert portfolio_of(table.dropna(), dictionary=dictionary).table[NAME].isna().sum() == 232


def test_a_prompt_calls_no_code_low_and_hints_at_each_on_its_own():
    portfolio = two_codes(dictionary=STATED)
    column, values = portfolio.schema.column(NAME), portfolio.table[NAME]
    assert [Standing.of(column, values).word(value) for value in (-7.0, 1.0)] == ["no value (code -7)", "very low"]
    assert Signs.from_direction(column, values).strength(-7.0) is None
    signs = shap_hints(portfolio.schema.features, portfolio.table, portfolio.outcomes, seed=1).signs[NAME]
    assert signs.strength(-7.0) < 0 < signs.strength(-8.0)
