"""Each headline follows from the table under it."""

import json
import zlib

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import creditbench
from creditbench.app.figures import shown
from creditbench.metrics.estimate import Estimate
from creditbench.studies.results import verdicts
from creditbench.studies.results.scores import Scores, compare_runs
from tests.books import loans, portfolio_of, report_of, study_of, warnings_of
from tests.fake_endpoint import completion
from tests.wording import says


@pytest.mark.slow
def test_an_eighth_is_shown_as_twelve_and_a_half_percent():
    run = creditbench.run(portfolio_of(), scorers="logistic")
    run.choose_cutoff("logistic", gain=0.125, loss=0.6)
    assert "a gain of 12.5%" in report_of(run)
    assert shown("approval_rate", Estimate(1 / 8)) == "12.5%"


@pytest.mark.slow
def test_the_fairness_headline_names_the_lowest_ratio_in_its_table_and_the_groups_left_out():
    run = creditbench.run(creditbench.load("sample:german"), scorers="logistic")
    table = Scores.of(study_of(run)).subgroups("purpose").set_index("group", drop=False)
    rates = table["approval_rate"].map(lambda rate: rate.value)
    large, verdict = rates[table["n"] >= 10], str(verdicts.fairness_verdict("logistic", table))
    assert f"lowest for “{large.idxmin()}”" in verdict
    assert f"ratio is {large.min() / large.max():.2f}" in verdict
    assert all(f"“{group}”" in verdict for group in rates.index.drop(large.index))
    assert [ratio.value for ratio in table["impact_ratio"]] == pytest.approx((rates / large.max()).tolist())


@pytest.mark.slow
def test_the_cut_offs_impact_ratio_is_against_the_best_treated_group():
    run = creditbench.run(creditbench.load("sample:german"), scorers="logistic")
    ages = pd.DataFrame(run.choose_cutoff("logistic", cutoff=0.2)["groups"]).query("column == 'age'")
    assert ages["impact_ratio"].tolist() == pytest.approx(ages["approval_rate"] / ages["approval_rate"].max())


def test_a_small_ece_does_not_excuse_a_flat_slope():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"pd": expit(random.normal(-4, 0.7, 4000)), "other": 1.0})
    table["default"] = (random.random(4000) < table["pd"].mean()).astype(int)
    scores = Scores.of(study_of(creditbench.evaluate(portfolio_of(table), scores="pd")))
    figures = scores.summaries["pd"].figures
    assert figures["ece"].value <= figures["ece_by_chance"].high
    assert figures["slope"].below(1)
    assert "too extreme" in str(verdicts.calibration_verdict(scores))


def test_an_out_of_time_test_on_young_loans_is_warned_of():
    table = loans(1000).assign(opened=pd.date_range("2022-01-01", periods=1000).astype(str))
    assert "too young" not in warnings_of(portfolio_of(table), time_column="opened")
    is_hidden = (table.index >= 800) & (table.index % 4 > 0)
    not_yet_bad = table.assign(default=table["default"].mask(is_hidden, 0))
    assert says(warnings_of(portfolio_of(not_yet_bad), time_column="opened"), "young-loans")
    still_open = table.assign(default=table["default"].mask(is_hidden & (table.index % 8 > 0) | (table.index > 900)))
    assert says(warnings_of(portfolio_of(still_open), time_column="opened", test_size=0.05), "unfinished-loans")


@pytest.mark.slow
def test_test_rows_that_two_runs_share_count_once():
    portfolio = portfolio_of(loans(1000))
    whole = creditbench.run(portfolio, scorers="logistic,lightgbm")
    part = creditbench.run(portfolio, scorers="logistic", test_rows=150)
    compared = compare_runs(Scores.of(study_of(whole)), "logistic", Scores.of(study_of(part)), "logistic")
    assert (compared["n"], compared["shared"]) == (200, 150)
    # A subsample's AUC differs from the whole's with a variance of 200 / 150 - 1 times the whole's.
    assert np.ptp(compared["auc_difference"].interval) == pytest.approx(
        np.ptp(compared["auc_a"].interval) / 3**0.5, rel=0.2
    )
    paired = compare_runs(Scores.of(study_of(whole)), "logistic", Scores.of(study_of(whole)), "lightgbm")
    assert paired["delong_p"] == pytest.approx(whole.summary()["pairs"][0]["delong_p"])


def test_an_evaluation_exports_a_higher_is_safer_score_as_the_file_has_it():
    table = loans().assign(repays=np.linspace(0.1, 0.9, 300))
    exported = creditbench.evaluate(
        portfolio_of(table), scores="amount,repays", higher_is_safer="amount,repays"
    ).predictions()
    np.testing.assert_allclose(exported[["amount", "repays"]], table[["amount", "repays"]])


@pytest.mark.parametrize("serialization", ["json", "words"])
@pytest.mark.slow
def test_with_repeats_an_ablations_winner_gives_the_same_figures_as_a_run(serialization, endpoint, cli_json):
    def by_the_whole_prompt(body, tries):
        probability = zlib.crc32(repr(body["messages"]).encode()) % 90 / 100 + 0.05
        return completion(json.dumps({"default_probability": probability, "prediction": 0, "reasoning": "Income."}))

    endpoint.behave = by_the_whole_prompt
    grid = {"prompts": "neutral", "serializations": serialization, "shots": "2", "repeats": 3}
    ablation = creditbench.ablate(portfolio_of(), test_rows=12, scorers="logistic", **grid, **endpoint.options)
    run = cli_json("refit", ablation.id)
    as_run = creditbench.Run(run["run"]).predictions()
    np.testing.assert_allclose(as_run[["llm", "logistic"]], ablation.predictions()[["neutral", "logistic"]])
    assert run["llm"]["calls"] == 0
    assert ablation.summary()["cells"][0]["auc_sd"] > 0
