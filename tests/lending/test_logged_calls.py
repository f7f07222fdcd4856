"""`Model.decide` is logged, and no call is lost."""

import multiprocessing
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pandas as pd
import pytest

import creditbench
from creditbench import InputError, Model
from creditbench.store import database
from creditbench.store.store import Store
from tests.books import loans, portfolio_of, with_cutoff
from tests.stores import fitted_once

APPLICANT = loans(1).iloc[0].to_dict()


@fitted_once
def run():
    run = with_cutoff(creditbench.run(portfolio_of(), scorers="woe"))
    run.freeze("woe", "card")
    return run


def logged(column):
    lending = Store().lending
    return [cell for batch in lending.batches("card@1") for cell in lending.batch(batch["id"])[column]]


def test_a_call_can_be_overridden_and_written_out_with_its_whole_record(run, cli, tmp_path):
    model = Model("card@1")
    model.decide(APPLICANT | {"reference": "007", "note": "\ud83d"})
    result = model.decide(APPLICANT | {"reference": 12345678901234567891, "tags": [1, 2]})
    other = "decline" if result["decision"] == "approve" else "approve"
    cli("override", result["batch"], "--row", result["row"], "--decision", other, "--reason", "Visited")
    cli("log", "card@1", "--batch", result["batch"], "--out", tmp_path / "calls.csv")
    written = pd.read_csv(tmp_path / "calls.csv", dtype={"reference": str})
    assert written["reference"].tolist() == ["007", "12345678901234567891"]
    assert written["final_decision"].tolist() == [result["decision"], other]
    assert model.score(tmp_path / "calls.csv")["pd"].tolist() == pytest.approx([result["pd"]] * 2)


def test_the_caller_can_say_not_to_log(run):
    assert "batch" not in Model("card@1").decide(APPLICANT, log=False)
    assert Store().lending.batches("card@1") == []


def test_a_call_that_cannot_be_logged_raises_and_the_next_is_logged(run, monkeypatch):
    monkeypatch.setattr(database, "_BUSY_SECONDS", 0.01)
    model = Model("card@1")
    with closing(sqlite3.connect(model.store.database.file)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(InputError, match="locked"):
            model.decide(APPLICANT)
    assert model.decide(APPLICANT)["row"] == 0


def decide_in_threads(model, worker, calls):
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(model.decide, [APPLICANT | {"reference": f"{worker}-{call}"} for call in range(calls)]))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="This system cannot fork")
@pytest.mark.parametrize("calls", [40, pytest.param(2_500, marks=pytest.mark.slow)])
def test_forked_processes_and_their_threads_lose_no_call(run, calls):
    model = Model("card@1")
    model.decide(APPLICANT | {"reference": "before"})
    forking = multiprocessing.get_context("fork")
    workers = [forking.Process(target=decide_in_threads, args=(model, worker, calls)) for worker in range(4)]
    for worker in workers:
        worker.start()
    model.decide(APPLICANT | {"reference": "meanwhile"})
    for worker in workers:
        worker.join()
    expected = ["before", "meanwhile", *(f"{worker}-{call}" for worker in range(4) for call in range(calls))]
    assert sorted(logged("reference")) == sorted(expected)
