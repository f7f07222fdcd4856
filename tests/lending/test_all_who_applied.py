"""Approval rates, cut-offs, drift and reports of a run that has refused applicants."""

import numpy as np
import pandas as pd
import pytest

import creditbench
from creditbench.lending.review import calibration_check
from creditbench.metrics.grades import default_test
from tests.books import portfolio_of, report_of, study_of
from tests.old_policy import applicants
from tests.screens import control, enter, opened_at, press, shown_text, upload
from tests.stores import fitted_once

LOANS, REFUSED, _ = applicants()
ASSUMPTION = "3 times the odds of default"


@fitted_once
def inferred():
    return creditbench.run(portfolio_of(LOANS), scorers="woe", rejects=REFUSED, reject_odds=3)


def test_approval_rates_count_the_refused_and_bad_rates_do_not(inferred):
    found = inferred.choose_cutoff("woe", cutoff=0.2)
    book = study_of(inferred).loans
    tested = pd.concat([LOANS.iloc[book.test], REFUSED.iloc[book.refused.test]], ignore_index=True)
    approved = inferred.score(tested, "woe", reasons=False)["decision"] == "approve"
    is_loan = tested["default"].notna()
    share = len(REFUSED) / (len(REFUSED) + len(LOANS))
    weights = pd.Series(np.where(is_loan, (1 - share) / is_loan.sum(), share / (~is_loan).sum()))
    women = tested["sex"] == "female"
    assert found["test"]["approval_rate"] == pytest.approx(weights @ approved)
    assert found["test"]["bad_rate"] == pytest.approx(tested["default"][approved].mean())
    assert found["groups"][0]["approval_rate"] == pytest.approx(np.average(approved[women], weights=weights[women]))
    assert found["groups"][0]["n"] == (women & is_loan).sum()
    assert sum(grade["bad"] for grade in found["grades"]) == tested["default"].sum()


def test_a_goal_is_met_among_all_who_applied(inferred):
    inferred.choose_cutoff("woe", goal="approval-rate", goal_value=0.5)
    decided = inferred.score(pd.concat([LOANS, REFUSED]), "woe", reasons=False)
    assert (decided["decision"] == "approve").mean() == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("policy", [{"goal": "bad-rate", "goal_value": 0.12}, {"cutoff": 0.25}])
def test_the_cutoff_falls_as_the_refused_are_taken_to_be_worse(inferred, policy):
    found = inferred.choose_cutoff("woe", **policy)
    table = pd.DataFrame(found["reject_odds"]["table"]).set_index("odds")
    assert table.loc[3, "cutoff"] == found["policy"]["cutoff"]
    assert table.loc[1, "cutoff"] > table.loc[3, "cutoff"] > table.loc[6, "cutoff"]
    assert table["bad_rate_if_kept"].is_monotonic_increasing
    assert ASSUMPTION in " ".join(found["warnings"])


def test_a_rule_on_a_column_that_the_refused_lack_stops_none_of_them():
    run = creditbench.run(portfolio_of(LOANS), scorers="logistic", rejects=REFUSED.drop(columns="sex"))
    before = run.choose_cutoff("logistic", cutoff=0.3)["test"]
    assert run.choose_cutoff("logistic", refer_when={"Unknown": "sex IS NULL"})["test"] == before


@pytest.mark.slow
def test_a_version_says_the_assumption_and_expects_all_who_apply(inferred):
    inferred.choose_cutoff("woe", cutoff=0.2)
    version = inferred.freeze("woe", "personal")
    everyone, granted = (
        {row["name"]: row["psi"] for row in version.monitor(table, period=period)["features"]}
        for period, table in (("2025-01", pd.concat([LOANS, REFUSED])), ("2025-02", LOANS))
    )
    assert everyone["bureau_score"] < 0.01 < granted["bureau_score"]
    assert sum(version.baseline.score.counts) == pytest.approx(0.8 * (len(LOANS) + len(REFUSED)), abs=2)
    assert ASSUMPTION in " ".join(version.cautions())
    assert "The cut-off under other assumptions" in report_of(inferred, "woe")


@pytest.mark.slow
def test_a_restored_project_has_its_refused_applicants(inferred, tmp_path, monkeypatch):
    before = inferred.choose_cutoff("woe", cutoff=0.2, lgd=0.5, amount_column="burden", limits="C=0.3")
    creditbench.archive(inferred, tmp_path / "project.zip")
    monkeypatch.setenv("CREDITBENCH_HOME", str(tmp_path / "elsewhere"))
    creditbench.restore(tmp_path / "project.zip")
    assert creditbench.Run(inferred.id).choose_cutoff("woe") == before


@pytest.mark.parametrize(("odds", "result"), [(None, "condition"), (3, "passed"), (1.1, "condition")])
def test_pds_for_all_applicants_may_exceed_the_loans_bad_rate_by_what_is_assumed(odds, result):
    overall = default_test(np.repeat([1, 0], [100, 900]), np.full(1000, 0.16), None)
    assert calibration_check(overall, pd.DataFrame(columns=["grade", "jeffreys_p"]), odds).result == result


@pytest.mark.slow
def test_the_samples_refused_applicants_from_the_command_line(cli, cli_json, tmp_path):
    cli("sample", "cooperative", "--out", tmp_path / "loans.csv", "--rejects-out", tmp_path / "refused.csv")
    flags = ["--rejects", tmp_path / "refused.csv", "--reject-method", "parcel", "--reject-odds", 3]
    found = cli_json("run", "sample:cooperative", "--scorers", "logistic", *flags)
    assert (found["reject_inference"]["method"], found["reject_inference"]["rejects"]) == ("parcel", 1000)
    assert ASSUMPTION in found["verdict"]


@pytest.mark.slow
def test_from_an_upload_to_the_chart_of_the_cutoff(work_at_once):
    creditbench.run(portfolio_of(LOANS), scorers="logistic")
    workbench = opened_at("runs", "New run")
    enter(workbench, "Scorers", ["logistic"])
    upload(workbench, REFUSED)
    control(workbench, "Their odds of default, as a multiple of like approved applicants'").set_value(3.0)
    press(workbench, "Start the run")
    run = creditbench.Run("latest")
    rate = run.summary()["reject_inference"]["inferred_bad_rate"]
    assert f"a bad rate of {rate:.1%}" in shown_text(opened_at("compare", "The refused", run=run.id))
    run.choose_cutoff("logistic", cutoff=0.2)
    assert "If the refused had other odds" in shown_text(opened_at("lend", "Policy", run=run.id))
