"""An endpoint that fails part of the time. A failed call is counted, can be resumed, and is never a result."""

import zlib

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import creditbench
from tests.books import loans, portfolio_of, study_of
from tests.fake_endpoint import error
from tests.wording import says


@pytest.fixture
def flaky(endpoint):
    """While `is_failing`, about a quarter of the records fail, the same ones each time."""

    def behave(body, tries):
        if endpoint.is_failing and zlib.crc32(body["messages"][-1]["content"].encode()) % 4 == 0:
            endpoint.failures += 1
            return error(500, "oops")
        return None

    endpoint.is_failing, endpoint.failures, endpoint.behave = True, 0, behave
    endpoint.options |= {"retries": 0}
    return endpoint


def resumed(run, flaky):
    """The summary after the count was shown, and a resume made the failed calls and no others."""
    failed = flaky.failures
    assert failed
    assert f"{failed} LLM calls failed" in " ".join(run.summary()["warnings"])
    flaky.is_failing = False
    summary = run.resume().summary()
    assert summary["llm"]["calls"] == failed
    assert "failed" not in " ".join(summary["warnings"])
    return summary


@pytest.mark.slow
def test_an_ablation(flaky):
    run = creditbench.ablate(
        portfolio_of(), prompts="neutral,expert", test_rows=30, validation_rows=12, **flaky.options
    )
    cells = run.summary()["cells"]
    assert sum(cell["failed"] for cell in cells) == flaky.failures
    assert all(cell["n"] < 30 for cell in cells)
    assert [cell["n"] for cell in resumed(run, flaky)["cells"]] == [30, 30]


@pytest.mark.slow
def test_a_curve(flaky):
    run = creditbench.curve(portfolio_of(), scorers="llm", budgets="0", **flaky.options)
    (point,), study = run.summary()["curve"], study_of(run)
    (pds,), y = study.results["point/llm/0"].arrays["test"], study.loans.outcomes(study.loans.test)
    assert point["failed"] == flaky.failures == np.isnan(pds).sum()
    assert point["auc"] == pytest.approx(roc_auc_score(y[~np.isnan(pds)], pds[~np.isnan(pds)]))
    assert point["auc_ci"][0] < point["auc"] < point["auc_ci"][1]
    assert resumed(run, flaky)["curve"][0]["failed"] == 0


@pytest.mark.slow
def test_a_sensitivity_check(flaky):
    flaky.is_failing = False
    run = creditbench.run(portfolio_of(), scorers="llm", test_rows=30, **flaky.options)
    flaky.is_failing = True
    assert run.resume(sensitivity=["term"]).summary()["sensitivity"][0]["n"] == 30 - flaky.failures
    assert resumed(run, flaky)["sensitivity"][0]["n"] == 30


@pytest.mark.slow
def test_nobody_is_declined_without_a_score_or_whole_reasons(flaky, cli_json, tmp_path):
    flaky.is_failing = False
    run = creditbench.run(portfolio_of(), scorers="llm", test_rows=8, **flaky.options)
    run.choose_cutoff("llm", cutoff=0.2)
    flaky.is_failing = True
    loans(30, seed=1).to_csv(file := tmp_path / "new.csv", index=False)
    decided = run.score(file, "llm")
    unscored, unexplained = decided["pd"].isna(), decided["flags"].str.contains("no reasons")
    assert unscored.any()
    assert unexplained.any()
    assert set(decided["decision"][unscored | unexplained]) == {"refer"}
    assert (decided["reason_1"][unexplained] == "").all()
    warnings = cli_json("score", run.id, file, "--scorer", "llm", "--out", tmp_path / "out.csv")["warnings"]
    assert says(warnings, "batch-calls-failed", unscored=unscored.sum(), unexplained=unexplained.sum())
    flaky.is_failing = False
    assert "decline" in set(run.score(file, "llm")["decision"][unexplained])


@pytest.mark.slow
def test_failed_calls_are_no_drift_and_no_refusals(flaky):
    flaky.is_failing = False
    run, later = creditbench.run(portfolio_of(loans(1000)), scorers="llm", **flaky.options), loans(72, seed=1)
    run.choose_cutoff("llm", cutoff=0.5)
    flaky.is_failing = True
    partial = run.monitor(later, "llm")
    assert partial["failed"] == flaky.failures > 10
    assert f"failed for {flaky.failures} of 72" in partial["warnings"][0]
    answered = later[run.score(later, "llm", reasons=False)["pd"].notna()]
    expected = run.monitor(answered, "llm")
    assert (partial["score_psi"], partial["approvals"]) == (expected["score_psi"], expected["approvals"])
    assert partial["score_light"] in ("green", "unclear")
    flaky.behave = lambda body, tries: error(500, "oops")
    with pytest.raises(creditbench.StoppedError, match="Every LLM call failed"):
        run.monitor(loans(5, seed=2), "llm")
