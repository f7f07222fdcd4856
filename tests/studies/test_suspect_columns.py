"""A run that scores suspect columns gives its AUC with and without them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import creditbench
from creditbench.studies.kinds.run import tasks
from tests.books import FAULTS, loans, portfolio_of, report_of, study_of

PAID = pd.read_csv(FAULTS / "paid_so_far.csv").set_axis(["v1", "v2", "v3", "v4", "default"], axis=1)


@pytest.mark.slow
def test_the_verdict_gives_both_aucs(cli, cli_json, tmp_path):
    PAID.to_csv(file := tmp_path / "paid.csv", index=False)
    command = ["run", file, "--target", "default", "--bad", 1, "--scorers", "logistic,random"]
    summary = cli_json(*command)
    found = summary["suspects"]
    assert (found["scorer"], found["columns"]) == ("logistic", ["v3", "v4"])
    assert found["auc_with"] == summary["scorers"]["logistic"]["auc"]

    honest = creditbench.run(portfolio_of(PAID.drop(columns=["v3", "v4"])), scorers="logistic")
    study = study_of(honest)
    by_hand = roc_auc_score(study.loans.outcomes(study.loans.test), study.scored("logistic").test)
    assert found["auc_without"] == pytest.approx(by_hand)
    assert found["auc_with"] > by_hand
    assert honest.summary()["suspects"] is None

    assert "'v3', 'v4'" in summary["verdict"]
    assert f"{by_hand:.2f}" in summary["verdict"].split("without")[-1]
    assert summary["verdict"] in cli(*command).stdout
    run = creditbench.Run(summary["run"])
    assert "The audit suspects" in report_of(run, "logistic")
    assert not tasks(study_of(run))


def test_no_llm_is_asked_for_it(endpoint):
    run = creditbench.run(portfolio_of(PAID), scorers="llm", test_rows=20, **endpoint.options)
    assert run.summary()["suspects"]["scorer"] == "logistic"
    assert list(run.summary()["scorers"]) == ["llm"]


def test_a_dropped_column_is_not_suspect():
    run = creditbench.run(portfolio_of(PAID), scorers="woe", drop=["v4"])
    assert run.summary()["suspects"]["columns"] == ["v3"]


def test_without_any_column_the_auc_is_a_half():
    table = PAID[["default"]].assign(v1=PAID["default"] * 2 + np.random.default_rng(0).normal(0, 1.1, len(PAID)))
    assert creditbench.run(portfolio_of(table), scorers="logistic").summary()["suspects"]["auc_without"] == 0.5


@pytest.mark.slow
def test_a_dropped_column_is_not_said_to_be_scored():
    table = loans(400)
    table["signal"] = (1.5 * table["default"] + np.random.default_rng(0).normal(size=400)).round(2)
    kept = creditbench.run(portfolio_of(table), scorers="logistic")
    assert any("'signal'" in warning and "It is scored" in warning for warning in kept.summary()["warnings"])
    dropped = creditbench.run(portfolio_of(table), scorers="logistic", drop=["signal"])
    assert not any("'signal'" in warning for warning in dropped.summary()["warnings"])
    assert "the analyst left it out of this run" in report_of(dropped, "logistic")
