"""The LLM scores a balanced sample of the test rows, and every other scorer all of them."""

import json
import zlib

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

import creditbench
from creditbench.errors import InputError
from creditbench.metrics.estimate import Estimate
from creditbench.studies.results.ablation_results import AblationResults
from creditbench.studies.results.more_rows import more_rows
from creditbench.studies.results.scores import Scores
from creditbench.studies.results.verdicts import against_the_others, differences
from creditbench.workbench import cutoffs
from creditbench.workbench.model import Model
from tests.books import loans, portfolio_of, report_of, study_of
from tests.fake_endpoint import completion, error, sensible_pd
from tests.screens import opened_at, press, shown_text


def weighted_by_hand(table, own=1.0):
    """The LLM's rows, with each outcome's weight shared among them."""
    table = table.assign(own=own)
    scored = table.dropna(subset="llm")
    factors = table.groupby("bad")["own"].sum() / scored.groupby("bad")["own"].sum()
    return scored.assign(weight=scored["own"] * scored["bad"].map(factors).astype(float))


@pytest.mark.parametrize("has_weights", [False, True])
@pytest.mark.slow
def test_the_llms_figures_are_weighted_back_and_ml_keeps_every_row(endpoint, has_weights):
    book = loans(500).assign(stands_for=np.arange(500) % 3 + 1 if has_weights else 1)
    portfolio = portfolio_of(book, weight_column="stands_for") if has_weights else portfolio_of(loans(500))
    run = creditbench.run(portfolio, scorers="logistic,llm", llm_rows=30, threshold=0.3, **endpoint.options)
    summary, table = run.summary(), run.predictions()
    scored = weighted_by_hand(table, book["stands_for"][table["row"]].to_numpy())
    bad, pds, weights = scored["bad"].astype(int), scored["llm"], scored["weight"]
    assert (summary["scorers"]["llm"]["n"], bad.sum(), len(endpoint.requests)) == (30, 15, 30)
    assert (summary["scorers"]["logistic"]["n"], summary["pairs"][0]["n"]) == (100, 30)
    assert scored["llm_weight"].tolist() == pytest.approx(weights.tolist())
    assert summary["scorers"]["llm"]["auc"] == pytest.approx(roc_auc_score(bad, pds, sample_weight=weights))
    assert summary["scorers"]["llm"]["brier"] == pytest.approx(brier_score_loss(bad, pds, sample_weight=weights))
    women = (book["sex"][scored["row"]] == "female").to_numpy()
    (group,) = [row for row in summary["groups"] if (row["scorer"], row["group"]) == ("llm", "female")]
    assert group["approval_rate"] == pytest.approx(np.average(pds[women] < 0.3, weights=weights[women]))
    policy = run.choose_cutoff("llm", cutoff=0.3)["test"]
    approved = (pds < 0.3) & (scored["flags"] == "")
    assert policy["n"] == 30
    assert policy["approval_rate"] == pytest.approx(np.average(approved, weights=weights))
    assert policy["bad_rate"] == pytest.approx(np.average(bad[approved], weights=weights[approved]))
    assert not [warning for warning in summary["warnings"] if "failed" in warning or "not yet" in warning]


def test_a_stopped_run_is_balanced_and_weighted_so_far(endpoint):
    endpoint.behave = lambda body, tries: error(401, "no") if len(endpoint.requests) > 35 else None
    with pytest.raises(creditbench.StoppedError):
        creditbench.run(portfolio_of(loans(500)), scorers="llm", llm_rows=50, concurrency=1, **endpoint.options)
    run = creditbench.Run(creditbench.runs()[0]["run"])
    table, bins = run.predictions(), Scores.of(study_of(run)).reliability()
    scored = weighted_by_hand(table)
    lowest = scored[np.ceil(10 * scored["llm"]) == np.ceil(10 * scored["llm"].min())]
    assert (len(scored), scored["bad"].sum()) == (30, 15)
    assert bins["default_rate"].iloc[0].value == pytest.approx(np.average(lowest["bad"], weights=lowest["weight"]))
    assert study_of(run).llm_record().pending == 20


@pytest.mark.slow
def test_more_rows_cost_only_the_new_ones_and_end_as_a_whole_run(endpoint, cli, cli_json):
    options = {"scorers": "llm", **endpoint.options}
    run = creditbench.run(portfolio_of(), llm_rows=10, **options)
    more = cli_json("resume", run.id, "--llm-rows", 24)
    assert (more["scorers"]["llm"]["n"], more["llm"]["calls"]) == (24, 14)
    assert "can only add more" in cli("resume", run.id, "--llm-rows", 12).stderr
    whole = creditbench.run(portfolio_of(), **options)
    assert run.resume(llm_rows=1000).summary()["scorers"] == whole.summary()["scorers"]


@pytest.mark.slow
def test_rationales_probes_and_refits_keep_to_the_llms_rows(endpoint):
    checks = {"rationales": 3, "probe_rows": 10, "sensitivity": ["term"], "mode": "likelihood"}
    run = creditbench.run(portfolio_of(), scorers="logistic,llm", llm_rows=12, **checks, **endpoint.options)
    summary, undrawn = run.summary(), int(np.flatnonzero(run.predictions()["llm"].isna())[0])
    assert [row["n"] for row in summary["sensitivity"]] == [60, 12]
    assert {row["n"] for row in summary["reliance"]} == {len(study_of(run).results["probes"].arrays["rows"])}
    assert run.resume().summary()["llm"]["calls"] == 0
    with pytest.raises(InputError, match="not among the 12"):
        run.rationale(undrawn)
    assert "weighted back" in report_of(run, "llm")


def test_swap_sets_against_the_llm_are_on_its_rows_whichever_side_it_is(endpoint):
    study = study_of(creditbench.run(portfolio_of(), scorers="logistic,llm", llm_rows=20, **endpoint.options))
    for own, other in (("llm", "logistic"), ("logistic", "llm")):
        model, rival = Model.of_run(study, own), study.scored(other)
        _, table = cutoffs.swaps(model, cutoffs.loans(model, model.policy, "test"), rival.test, rival.drawn)
        assert table["n"].sum() == 20


def test_without_outcomes_the_llm_scores_just_so_many(endpoint):
    portfolio = creditbench.load(loans(80).drop(columns="default"))
    options = {"serialization": "words", "mode": "likelihood", "default_rate": 0.1, **endpoint.options}
    run = creditbench.run(portfolio, scorers="llm", llm_rows=6, **options)
    assert run.predictions()["llm"].notna().sum() == 6


@pytest.mark.slow
def test_the_rows_that_would_settle_it_follow_from_the_interval(endpoint):
    run = creditbench.run(portfolio_of(loans(10_000)), scorers="logistic,llm", llm_rows=40, **endpoint.options)
    value = run.summary()["llm_value"]
    more, error_now = value["more_rows"], np.ptp(value["auc_difference_ci"]) / 2 / 1.96
    # With both outcomes in plenty, the error falls with the root of the rows. 2.8 errors give a power of 80%.
    assert more["llm_rows"] == pytest.approx(40 * (2.8 * error_now / value["auc_difference"]) ** 2, abs=2)
    assert more["seconds"] == pytest.approx(more["added"] * value["seconds_per_1000"] / 1000)
    assert f"--llm-rows {more['llm_rows']}" in value["verdict"]


def test_it_is_said_when_the_whole_test_set_would_not_settle_it(endpoint):
    run = creditbench.run(portfolio_of(loans(150)), scorers="logistic,llm", llm_rows=28, **endpoint.options)
    study = study_of(run)
    more = more_rows(study.test_labels, study.scored("llm"), study.scored("logistic").test, seconds_an_applicant=2)
    assert (more.verdict.code, more.llm_rows, more.seconds) == ("more-rows-do-not-settle", 30, 4)


def test_the_highest_auc_on_fewer_rows_is_not_called_level_with_a_scorer_that_beats_it():
    gap = Estimate(0.1, 0.05, 0.15)
    pairs = pd.DataFrame([{"a": "ml", "b": "llm", "n": 40, "auc_difference": gap, "delong_p_holm": 0.01}])
    assert [sentence.code for sentence in against_the_others("llm", pairs, str)] == ["trails-others"]


@pytest.mark.slow
def test_an_ablation_says_which_variants_differ(endpoint):
    def guessing_when_guided(body, tries):
        guess = zlib.crc32(repr(body["messages"]).encode()) / 2**32
        is_guided = "Guidance" in body["messages"][0]["content"]
        return completion(json.dumps({"default_probability": guess if is_guided else sensible_pd(body)}))

    endpoint.behave = guessing_when_guided
    book = loans(400).dropna().assign(default=lambda table: (table["income"] < 2300).astype(int))
    options = {"scorers": "logistic", "llm_rows": 30, "validation_rows": 6, **endpoint.options}
    run = creditbench.ablate(portfolio_of(book.assign(default=book["default"] ^ (book.index % 9 == 0))), **options)
    summary, results = run.summary(), AblationResults(study_of(run))
    scored = weighted_by_hand(run.predictions().rename(columns={"neutral": "llm"}))
    assert [(pair["a"], pair["b"], pair["n"]) for pair in summary["pairs"]] == [
        ("neutral", "expert", 30),
        ("neutral", "shap", 30),
        ("expert", "shap", 30),
    ]
    assert min(pair["delong_p_holm"] for pair in summary["pairs"]) == pytest.approx(3 * results.pairs["delong_p"].min())
    assert "“neutral” ranks better than “expert”" in summary["verdict"]
    assert all(pair["verdict"] in summary["verdict"] for pair in summary["pairs"])
    assert summary["scorers"]["logistic"]["n"] == len(run.predictions())
    assert summary["cells"][0]["mean_pd"] == pytest.approx(np.average(scored["llm"], weights=scored["weight"]))
    assert run.resume(llm_rows=34).summary()["llm"]["calls"] == 3 * 4


def test_a_pair_that_differs_only_before_the_correction_is_pointed_out():
    pair = {"a": "x", "b": "y", "n": 40, "gap_ruled_out": 0.2, "delong_p": 0.03, "delong_p_holm": 0.06}
    sentences = differences(pd.DataFrame([pair, pair | {"b": "z", "gap_ruled_out": 0.1, "delong_p": 0.5}]))
    assert [sentence.code for sentence in sentences] == ["no-cells-differ", "gap-ruled-out", "only-when-alone"]
    assert sentences[1].params == {"gap": 0.2}


def test_a_curve_tests_ml_on_every_row(endpoint):
    options = {"scorers": "logistic,llm", "budgets": "all", "max_shots": 0, **endpoint.options}
    run = creditbench.curve(portfolio_of(), llm_rows=20, **options)
    assert [(point["n"], point["failed"]) for point in run.summary()["curve"]] == [(60, 0), (20, 0)]
    assert "measured on the 20 applicants that it scored" in " ".join(run.summary()["warnings"])
    assert run.resume(llm_rows=26).summary()["llm"]["calls"] == 6


@pytest.mark.slow
def test_the_verdict_offers_to_score_more(endpoint, work_at_once):
    run = creditbench.run(portfolio_of(), scorers="logistic,llm", llm_rows=20, **endpoint.options)
    workbench = opened_at("compare")
    assert "Every other scorer is tested on all 60" in shown_text(workbench)
    press(workbench, "Score more")
    assert run.summary()["scorers"]["llm"]["n"] == len(endpoint.requests) > 20
