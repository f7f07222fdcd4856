import json
import subprocess
import sys
import threading
from collections import Counter

import numpy as np
import pytest
import tenacity
from sklearn.metrics import roc_auc_score

import creditbench
from creditbench import InputError
from creditbench.estimators.registry import SCORERS
from creditbench.portfolio.split_portfolio import split_and_audit
from creditbench.store.store import Store
from creditbench.studies import jobs
from creditbench.studies.models import stored_llm
from creditbench.studies.requests import settings_from
from creditbench.studies.results.scores import Scores, compare_runs
from creditbench.studies.settings import RunSettings
from tests.books import COMMAND, ML, book_of, loans, portfolio_of, study_of


def wait_until(condition):
    tenacity.Retrying(
        retry=tenacity.retry_if_result(lambda met: not met),
        stop=tenacity.stop_after_delay(120),
        wait=tenacity.wait_fixed(0.1),
    )(condition)


@pytest.mark.slow
def test_test_labels_teach_nothing(endpoint, tmp_path):
    table, book = loans(), book_of()
    options = {
        "scorers": list(SCORERS),
        "prompt": "shap",
        "shots": 4,
        "calibrate": "platt",
        "threshold": "best-f1",
        "training_rows": 30,
    }
    settings, seen = settings_from(RunSettings, options | endpoint.options), []
    for attempt in range(2):
        store = Store(tmp_path / str(attempt))
        study = jobs.create_study(store, split_and_audit(portfolio_of(table), settings.split, book.partition), settings)
        jobs.execute(study)
        seen.append(
            {
                "prompts": sorted(json.dumps(request["messages"]) for request in endpoint.requests),
                "models": [store.runs.model(study.id, name) for name in SCORERS],
                "scores": [study.results[name].arrays["test"].tolist() for name in SCORERS],
                "thresholds": [study.results[name].facts["threshold"] for name in SCORERS],
            }
        )
        endpoint.requests.clear()
        table.loc[book.test, "default"] ^= 1
    assert seen[0] == seen[1]
    assert seen[0]["prompts"]


@pytest.mark.slow
def test_the_llm_is_calibrated_on_training_rows_that_are_no_examples(endpoint):
    run = creditbench.run(portfolio_of(), scorers="llm", shots=40, calibrate="isotonic", **endpoint.options)
    study = study_of(run)
    rows, prompt = study.results["llm"].arrays["train_rows"], stored_llm(study).prompt_
    names = [column.name for column in prompt.columns]
    assert set(rows) <= set(study.loans.train)
    assert len(rows) == 80
    assert not set(study.loans.features(rows)[names].itertuples(index=False, name=None)) & set(prompt.examples)
    assert not run.predictions()["llm"].equals(run.predictions()["llm_raw"])


@pytest.mark.slow
def test_a_killed_worker_resumes_to_the_same_scores(endpoint, cli_json, tmp_path, monkeypatch):
    hold = threading.Event()
    endpoint.behave = lambda body, tries: len(endpoint.requests) > 10 and not hold.wait(120)
    arguments = [
        "run",
        "sample:german",
        "--scorers",
        "logistic,llm",
        "--test-rows",
        "30",
        "--concurrency",
        "1",
        *endpoint.flags,
    ]
    worker = subprocess.Popen([sys.executable, *COMMAND, *arguments, "--out", tmp_path / "p.csv"])
    wait_until(lambda: len(endpoint.requests) > 10)
    (listed,) = creditbench.runs()
    assert listed["status"] == "running"
    assert list(creditbench.Run(listed["run"]).summary()["scorers"]) == ["logistic"]
    with pytest.raises(InputError, match="another process"):
        creditbench.Run(listed["run"]).resume()
    worker.kill()
    worker.wait()
    hold.set()
    assert creditbench.runs()[0]["status"] == "interrupted"
    resumed = cli_json("resume", listed["run"])
    assert (resumed["llm"]["cached"], resumed["llm"]["calls"]) == (10, 20)
    assert sorted(Counter(map(json.dumps, endpoint.requests)).values()) == [1] * 29 + [2]
    assert len((tmp_path / "p.csv").read_text().splitlines()) == 31
    monkeypatch.setenv("CREDITBENCH_HOME", str(tmp_path / "fresh"))
    assert cli_json(*arguments)["scorers"] == resumed["scorers"]


@pytest.mark.slow
@pytest.mark.exhaustive
def test_background_runs_work_side_by_side_and_can_be_cancelled(endpoint, cli, cli_json):
    endpoint.delay = 0.1
    common = ["run", "sample:german", "--scorers", "logistic,llm", "--background", *endpoint.flags]
    slow, quick = (
        cli_json(*common, "--concurrency", 1)["run"],
        cli_json(*common, "--shots", 2, "--test-rows", 80)["run"],
    )
    runs = Store().runs
    wait_until(lambda: runs.get(slow).progress.get("seconds_left"))
    cli("cancel", slow)
    wait_until(lambda: not runs.get(slow).is_active and not runs.get(quick).is_active)
    assert (runs.get(slow).status, runs.get(quick).status) == ("cancelled", "finished")
    assert cli_json("resume", slow, "--concurrency", 32)["scorers"]["llm"]["n"] == 200


@pytest.mark.slow
@pytest.mark.exhaustive
def test_tuning_is_seeded():
    first, second = (
        study_of(creditbench.run(portfolio_of(), scorers=ML[:1] + ML[2:], tune=True, trials=2)) for _ in range(2)
    )
    assert [result.facts for result in first.results.values()] == [result.facts for result in second.results.values()]
    assert all(result.facts["tuned"] for result in first.results.values())


@pytest.mark.slow
def test_the_papers_protocol():
    run = creditbench.run(portfolio_of(loans(600)), scorers="logistic,lightgbm", protocol="paper", trials=2)
    scores = run.predictions()
    assert len(scores) == 30
    assert "lightgbm-fixed" in scores
    assert scores["logistic"].mean() > scores["bad"].mean() + 0.05


def test_cross_validation_and_sensitivity_can_be_added_later():
    table = loans(400).assign(recoveries=lambda t: t["default"] * 50)
    summary = (
        creditbench.run(portfolio_of(table), scorers="logistic")
        .resume(cross_validate=True, sensitivity="outcome-adjacent")
        .summary()
    )
    (folds,), (refit,) = summary["cross_validation"], summary["sensitivity"]
    assert folds["folds"] == 25
    assert 0.7 < folds["auc_mean"] < 0.9
    assert folds["auc_sd"] > 0
    assert refit["auc_with"] == 1
    assert refit["auc_without"] == summary["scorers"]["logistic"]["auc"]


def test_verdicts_follow_the_tests():
    pairs = creditbench.run(portfolio_of(loans(600)), scorers="random,logistic,lightgbm").summary()["pairs"]
    assert [pair["verdict"] for pair in pairs[1:]] == [
        "LightGBM ranks better than random.",
        "With 120 applicants, the test cannot tell logistic regression and LightGBM apart.",
    ]


@pytest.mark.slow
def test_runs_are_paired_only_on_the_same_test_rows():
    first, same, other = (
        study_of(creditbench.run(portfolio_of(), scorers="logistic", seed=seed)) for seed in (1, 1, 2)
    )
    assert compare_runs(Scores.of(first), "logistic", Scores.of(same), "logistic")["shared"] == 60
    assert compare_runs(Scores.of(first), "logistic", Scores.of(other), "logistic")["shared"] < 30


def test_scores_made_elsewhere():
    table = loans().assign(rating=lambda t: (t["income"] / 10).round(), old_pd=lambda t: t["previous_late"] / 10)
    summary = creditbench.evaluate(
        portfolio_of(table), scores="rating,old_pd", higher_is_safer="rating", group="housing"
    ).summary()
    known = table.dropna(subset="rating")
    assert summary["scorers"]["rating"]["auc"] == pytest.approx(roc_auc_score(known["default"], -known["rating"]))
    assert summary["scorers"]["old_pd"]["brier"] == pytest.approx(np.mean((table["old_pd"] - table["default"]) ** 2))
    assert summary["pairs"][0]["n"] == len(known)
    assert len(summary["groups"]) == 8
    assert "ranks backwards" in creditbench.evaluate(portfolio_of(table), scores="rating").summary()["warnings"][-1]


@pytest.mark.parametrize("scorers", ["scorecard", "hybrid,llm"])
@pytest.mark.parametrize(
    "addition", [["--sensitivity", "sex"], ["--cross-validate"], ["--score-training"]], ids=lambda flags: flags[0]
)
@pytest.mark.slow
def test_the_plan_shows_every_call_that_is_then_made(endpoint, cli_json, tmp_path, scorers, addition):
    # Only a fit on more than the training rows meets this category twice, and asks about it.
    table = loans(60)
    table.loc[book_of(table).test[:2], "housing"] = "boat"
    table.to_csv(file := tmp_path / "loans.csv", index=False)
    command = ["run", file, "--target", "default", "--bad", "1", "--scorers", scorers, *endpoint.flags]
    if scorers != "scorecard" and addition == ["--cross-validate"]:
        addition = ["--probe-rows", 3]
    planned, run = cli_json(*command, "--dry-run")["plan"]["calls"], cli_json(*command)["run"]
    assert planned == len(endpoint.requests)
    planned += cli_json("resume", run, *addition, "--dry-run")["plan"]["calls"]
    cli_json("resume", run, *addition)
    assert planned == len(endpoint.requests)
