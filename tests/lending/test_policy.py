import shutil

import numpy as np
import pandas as pd
import pytest

import creditbench
from creditbench import InputError
from creditbench.lending import strategy, swaps
from creditbench.lending.decisions import decide
from creditbench.lending.policy import Policy
from creditbench.studies.models import credit_model
from creditbench.workbench import cutoffs
from creditbench.workbench.model import Model
from tests.books import applicants_of, book_of, loans, portfolio_of, report_of, study_of
from tests.stores import fitted_once

BY_HAND = pd.DataFrame({"pd": [0.1, 0.2, 0.3, 0.4], "bad": [0, 0, 1, 0], "weight": 1.0, "profit": [10, 20, -50, 10]})
BY_HAND = BY_HAND.assign(flagged=False, decision=["approve", "approve", "decline", "decline"])


@fitted_once
def run():
    return creditbench.run(portfolio_of(loans(3000)), scorers="logistic")


def test_decisions():
    pds = np.array([0.19, 0.2, 0.31, np.nan, 0.1])
    decisions = Policy(cutoff=0.2, refer_band=0.1).decide(pds, np.arange(5) == 4)
    assert decisions.tolist() == ["approve", "refer", "decline", "refer", "refer"]


def test_the_strategy_table_by_hand():
    table = strategy.strategy_table(BY_HAND).drop_duplicates("approved").set_index("approved")
    assert table["profit"].tolist() == [0, 2.5, 7.5, -5, -2.5]
    assert table["bad_rate"][3] == 1 / 3
    assert table["approval_rate"][3] == 0.75


def test_swap_sets_by_hand():
    approved = np.array([True, True, False, False, False])
    weights = np.array([1, 2, 1, 3, 1.0])
    # The rival has room for a weight of 3, which the third safest applicant would exceed.
    by_rival = swaps.approved_by_rival(np.array([1, 4, 2, 3, 5.0]), approved, weights)
    sets = swaps.swap_sets(approved, by_rival)
    assert sets.tolist() == ["approved by both", "swapped out", "swapped in", *["approved by neither"] * 2]
    table = swaps.swap_table(sets, np.array([0, 1, -1, 1, 0]), weights, pd=np.array([0.1, 0.2, 0.3, 0.4, 0.8]))
    assert table["n"].tolist() == [1, 1, 1, 2]
    assert table["share"].tolist() == [1 / 8, 2 / 8, 1 / 8, 4 / 8]
    assert table["pd"].tolist() == pytest.approx([0.1, 0.2, 0.3, 0.5])
    assert [rate.value for rate in table["bad_rate"]] == [0, 1, None, pytest.approx(0.75)]


def test_against_a_rival_score_those_whom_only_the_model_approves_swap_in(run):
    run.choose_cutoff("logistic", cutoff=0.2)
    model = Model.of_run(study_of(run), "logistic")
    tested = cutoffs.loans(model, model.policy, "test")
    sets, _ = cutoffs.swaps(model, tested, -tested["pd"].to_numpy(), None)
    assert set(tested["decision"][sets == "swapped in"]) == {"approve"}
    assert "approve" not in set(tested["decision"][sets == "swapped out"])


def test_each_goal_is_met_on_the_test_rows_and_is_then_applied(run):
    # With calibrated PDs, the best cut-off is gain / (gain + loss).
    assert run.choose_cutoff("logistic", gain=0.2, loss=0.6)["policy"]["cutoff"] == pytest.approx(0.25, abs=0.06)
    low, high = run.choose_cutoff("logistic", goal="bad-rate", goal_value=0.15)["test"]["bad_rate_ci"]
    assert low < 0.15 < high
    found = run.choose_cutoff("logistic", goal="approval-rate", goal_value=0.4, amount_column="amount")
    assert found["test"]["approval_rate"] == pytest.approx(0.4, abs=0.05)
    assert len(found["groups"]) == 2
    scored = run.score(loans(200, 1), "logistic").query("flags == ''")
    assert ((scored["pd"] < found["policy"]["cutoff"]) == (scored["decision"] == "approve")).all()
    with pytest.raises(InputError, match="needs a value"):
        creditbench.run(portfolio_of(), scorers="logistic").choose_cutoff("logistic", goal="bad-rate")


def test_a_true_default_rate_corrects_pds_and_rates(run):
    policy = Policy(cutoff=1, true_default_rate=0.05)
    scored = cutoffs.loans(Model.of_run(study_of(run), "logistic"), policy, "test")
    assert strategy.outcome(scored)["bad_rate"].value == pytest.approx(0.05, abs=0.002)
    assert np.average(scored["pd"], weights=scored["weight"]) == pytest.approx(0.05, abs=0.01)


@pytest.mark.slow
def test_the_cut_off_monitoring_and_the_report_count_the_approvals_that_scoring_gives():
    table = loans(600)
    tested = book_of(table).test
    table.loc[tested[:30], "housing"] = "boat"
    run = creditbench.run(portfolio_of(table), scorers="logistic")
    chosen = run.choose_cutoff("logistic", cutoff=0.3, refer_band=0.1)["test"]
    shares = run.score(table.iloc[tested], "logistic")["decision"].value_counts(normalize=True)
    assert (chosen["approval_rate"], chosen["referral_rate"]) == pytest.approx((shares["approve"], shares["refer"]))
    assert run.monitor(table.iloc[tested], "logistic")["approvals"][0]["approval_rate"] == shares["approve"]
    assert f"that approves {shares['approve']:.1%}" in report_of(run)


def test_a_model_decides_with_no_store_behind_it(run, home):
    model, expected = credit_model(study_of(run), "logistic"), run.score(loans(20, 1), "logistic")
    shutil.rmtree(home)
    decided = decide(model, Policy(), applicants_of(model.inputs, loans(20, 1))).table()
    pd.testing.assert_frame_equal(decided, expected[list(decided)])
    assert not home.exists()


def test_changing_one_setting_keeps_the_goal_and_a_true_rate_can_be_cleared(run, cli_json):
    chosen = run.choose_cutoff("logistic", goal="approval-rate", goal_value=0.4)["policy"]
    assert run.choose_cutoff("logistic", refer_band=0.05)["policy"] == chosen | {"refer_band": 0.05}
    command = ["cutoff", run.id, "--scorer", "logistic", "--true-default-rate"]
    assert cli_json(*command, "0.05")["policy"] == chosen | {"refer_band": 0.05, "true_default_rate": 0.05}
    assert cli_json(*command, "none")["policy"] == chosen | {"refer_band": 0.05}
