import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import creditbench
from creditbench import InputError, StoppedError
from creditbench.binning.scaling import Scaling
from creditbench.estimators import Hybrid
from creditbench.estimators.card.factors import PriorFactor
from creditbench.estimators.card.prior import settled, with_direction
from creditbench.metrics.ranking import auc
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.sample.sample import Sample
from creditbench.studies.fitting import new_scorer
from creditbench.studies.models import credit_model
from creditbench.studies.results.cards import scorecard_of
from creditbench.workbench.model import Model
from tests.books import loans, portfolio_of, study_of
from tests.fake_endpoint import completion, sensible_pd


def card_of(endpoint, portfolio, **options):
    study = study_of(creditbench.run(portfolio, scorers="scorecard", **endpoint.options, **options))
    return scorecard_of(study), study


def ranges(card, name):
    (factor,) = (factor for factor in card.card_.factors if factor.name == name)
    return np.array(factor.points[: factor.bins.size]) / card.card_.scaling.per_log_odds


def answer_with(endpoint, change):
    endpoint.behave = lambda body, tries: completion(json.dumps({"default_probability": change(body)}))


@pytest.mark.parametrize("mode", ["json", "likelihood"])
def test_without_outcomes_it_ranks_meets_the_stated_rate_and_sends_no_record(endpoint, mode):
    table = loans().assign(housing=lambda t: t["housing"].mask(t.index == 0, "a castle"))
    run = creditbench.run(
        creditbench.load(table.drop(columns="default")),
        scorers="scorecard,hybrid",
        default_rate=0.08,
        mode=mode,
        **endpoint.options,
    )
    scores, summary = run.predictions(), run.summary()
    assert auc(table["default"].to_numpy(), scores["scorecard"].to_numpy()).above(0.6)
    assert scores["hybrid"].mean() == pytest.approx(0.08)
    assert scores["bad"].isna().all()
    assert "not validated" in summary["verdict"]
    assert summary["scorers"]["scorecard"]["auc"] is None
    assert not re.search(r"\d{3}|castle", json.dumps([request["messages"] for request in endpoint.requests]))
    calls = len(endpoint.requests)
    assert len(run.score(loans(50, 1), "scorecard")) == 50
    assert len(endpoint.requests) == calls


def test_without_outcomes_a_rate_is_required():
    with pytest.raises(InputError, match="default rate"):
        creditbench.run(creditbench.load(loans()), scorers="scorecard")


@pytest.mark.slow
def test_a_bias_towards_one_answer_cancels(endpoint):
    fair = card_of(endpoint, portfolio_of())[0]
    answer_with(endpoint, lambda body: expit(np.log(sensible_pd(body) / (1 - sensible_pd(body))) + 2))
    endpoint.options["llm"] = "openai:biased"
    np.testing.assert_allclose(
        ranges(card_of(endpoint, portfolio_of())[0], "income"), ranges(fair, "income"), atol=1e-6
    )


@pytest.mark.slow
def test_a_stated_direction_is_enforced_and_the_objection_is_told(endpoint):
    card, _ = card_of(endpoint, portfolio_of(loans(800), dictionary=b"column,direction\nincome,+\namount,+"))
    assert (np.diff(ranges(card, "income")) >= 0).all()
    assert (np.diff(ranges(card, "amount")) >= 0).all()
    assert [factor.name for factor in card.priors_ if factor.objection] == ["income"]


@pytest.mark.slow
def test_factors_can_be_flipped_and_dropped(endpoint):
    unlabelled = creditbench.load(loans().drop(columns="default"))
    card, _ = card_of(endpoint, unlabelled, default_rate=0.1, flip=["income"], drop=["term"])
    assert (np.diff(ranges(card, "income")) > 0).all()
    assert "term" not in [factor.name for factor in card.priors_]
    hybrid = creditbench.run(portfolio_of(), scorers="hybrid", drop=["income"], **endpoint.options)
    richer = loans(20, 1).assign(income=4000)
    assert hybrid.score(richer, "hybrid")["pd"].equals(hybrid.score(richer.assign(income=2000), "hybrid")["pd"])


@pytest.mark.slow
def test_the_points_in_the_table_add_up_to_the_score(endpoint):
    card, study = card_of(endpoint, portfolio_of())
    table = (
        Model.of_run(study, "scorecard")
        .points(Scaling(base_score=500, base_odds=10, pdo=40))
        .table()
        .set_index(["factor", "bin"])["points"]
    )
    X = study.loans.features(study.loans.test).assign(income=np.nan, housing="boat")
    for (_, applicant), pd_value in zip(X.iterrows(), card.predict_pd(X), strict=True):
        points = table.iloc[0] + table["income", "not provided"] + table["housing", "any other value"]
        for name in ("amount", "term", "previous_late"):
            own = table[name.replace("_", " ")].iloc[:-1]
            tops = [float(label.split("up to ")[1]) if "up to" in label else np.inf for label in own.index]
            points += own.iloc[np.searchsorted(tops, applicant[name])]
        assert points == pytest.approx(500 + 40 * np.log2((1 - pd_value) / pd_value / 10))


@pytest.mark.slow
def test_the_hybrid_recovers_from_a_reversed_prior(endpoint):
    anchors = re.compile(r"missed|loan-to|debt pay|bankrupt|unemployed|court|salary|savings|years|collateral|on-time")
    answer_with(endpoint, lambda body: sensible_pd(body) if anchors.search(str(body)) else 1 - sensible_pd(body))
    run = creditbench.curve(
        portfolio_of(loans(2000)), scorers="logistic,hybrid", budgets="0,160", repeats=3, **endpoint.options
    )
    areas = {(point["scorer"], point["labels"]): point["auc"] for point in run.summary()["curve"]}
    assert areas["hybrid", 0] < 0.35
    assert areas["hybrid", 160] > areas["logistic", 160] - 0.02


def test_failed_questions_give_no_scorecard(endpoint):
    endpoint.behave = lambda body, tries: completion("no") if "income" in str(body) else None
    with pytest.raises(StoppedError, match="questions about the columns failed"):
        card_of(endpoint, portfolio_of())


@pytest.mark.slow
def test_the_hybrids_trees_obey_a_stated_direction(endpoint):
    portfolio = portfolio_of(loans(600), dictionary=b"column,direction\nincome,-\nterm,+")
    model = credit_model(study_of(creditbench.run(portfolio, scorers="hybrid", **endpoint.options)), "hybrid")
    assert len(model.estimator.members_) > 1
    for row in range(5):
        copies = portfolio.table.iloc[[row] * 50]
        assert (np.diff(model.pds(copies.assign(income=np.linspace(1000, 8000, 50)))) <= 1e-12).all()
        assert (np.diff(model.pds(copies.assign(term=np.linspace(12, 48, 50)))) >= -1e-12).all()


@pytest.mark.slow
def test_a_raw_name_gets_a_drafted_meaning_that_the_analyst_can_confirm(endpoint, cli_json, tmp_path):
    loans().drop(columns="default").rename(columns={"income": "INC"}).to_csv(file := tmp_path / "raw.csv", index=False)
    command = ["run", file, "--scorers", "scorecard", "--default-rate", 0.1, *endpoint.flags]
    planned, run = cli_json(*command, "--dry-run")["plan"]["calls"], cli_json(*command)
    assert planned == run["llm"]["calls"]
    assert "rests on the LLM's guesses" in " ".join(run["warnings"])
    guess = cli_json("guesses", run["run"], "--out", tmp_path / "dictionary.csv")["guesses"][0]
    assert (guess["column"], guess["label"], guess["direction"]) == ("INC", "monthly income", "-")
    assert 0.5 < guess["sureness"] < 1
    again = cli_json(*command, "--dictionary", tmp_path / "dictionary.csv")
    assert "guesses" not in " ".join(again["warnings"])
    assert scorecard_of(study_of(creditbench.Run(again["run"]))).priors_[0].enforced == "-"


def test_an_unsure_sign_that_is_out_of_line_is_turned_and_a_sure_one_is_not():
    random = np.random.default_rng(0)
    trouble = random.normal(size=500)
    X = pd.DataFrame({name: trouble + random.normal(size=500) for name in "abcde"})
    beliefs = {"a": 0.9, "b": 0.9, "c": 0.9, "d": -0.3, "e": -0.99}
    factors = [with_direction(PriorFactor.of(Column(name=n, label=n, kind="number"), X[n]), beliefs[n]) for n in X]
    checked = settled(factors, X)
    assert [np.sign(factor.belief) for factor in checked] == [1, 1, 1, 1, -1]
    assert [factor.name for factor in checked if factor.is_out_of_line] == ["d", "e"]


def test_no_direction_is_guessed_for_unlabelled_codes_and_bands_keep_their_order(endpoint):
    table = loans().drop(columns="default").assign(region=lambda t: 1 + t.index % 4)
    table["savings"] = np.resize([">=500", "<100", "100<=X<500", "unknown"], len(table))
    card, _ = card_of(endpoint, creditbench.load(table), default_rate=0.1)
    assert not ranges(card, "region").any()
    assert ranges(card, "previous_late").any()
    savings = dict(zip(card.priors_[-1].bins.levels, ranges(card, "savings"), strict=True))
    assert savings["<100"] > savings["100<=X<500"] > savings[">=500"]
    assert savings["unknown"] == pytest.approx(0)


@pytest.mark.slow
def test_no_blend_weight_has_seen_the_row_that_it_scores_out_of_fold(endpoint, monkeypatch):
    # With the members' own scores and the folds held fixed, a row's outcome can reach its PD only through the blend.
    random = np.random.default_rng(0)
    fixed = random.normal(-1, 0.6, (240, 3))
    monkeypatch.setattr(Hybrid, "_members_out_of_fold", lambda *arguments: (fixed, fixed))
    halves = [(np.arange(120, 240), np.arange(120)), (np.arange(120), np.arange(120, 240))]
    monkeypatch.setattr(Sample, "folds", lambda *arguments: halves)
    _, study = card_of(endpoint, portfolio_of())
    X, y = study.loans.features(study.loans.train), study.loans.outcomes(study.loans.train)

    def held_out(outcomes):
        return new_scorer(study, "hybrid").fit(X, outcomes).held_out_pds()

    before, after = held_out(y), held_out(np.concatenate([y[:120][::-1], y[120:]]))
    assert before[:120].tolist() == after[:120].tolist()
    assert not np.allclose(before[120:], after[120:])


@pytest.mark.parametrize("draft", ["", '{"default_probability": 0.2}', "word " * 40])
def test_a_reply_that_is_no_phrase_leaves_the_name_as_it_is(endpoint, draft):
    endpoint.behave = lambda body, tries: completion(draft) if "names one column" in str(body) else None
    card, _ = card_of(endpoint, portfolio_of())
    assert not any(factor.meaning for factor in card.priors_)
    assert card.priors_[0].belief < 0
