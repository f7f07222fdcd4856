"""After a portfolio is erased, nothing holds its name or its rows, or the message says what does."""

import json
import shutil
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

import creditbench
from creditbench import Model
from creditbench.store import database
from creditbench.store.store import Store
from tests.books import ROOT, loans, portfolio_of
from tests.screens import opened_at, press, shown_text

NAME = "zanzibar-book.csv"


def fitted(file):
    run = creditbench.run(creditbench.load(file, target="default", bad="1"), scorers="logistic")
    run.choose_cutoff("logistic", cutoff=0.3)
    return run


def traces(home, name):
    """A version's document is compressed, so it is read too."""
    files = [file.name for file in home.rglob("*") if file.is_file() and name.encode() in file.read_bytes()]
    versions = Store().versions
    return files + [each["model"] for each in versions.all() if name in json.dumps(versions.document(each["model"]))]


@pytest.mark.slow
def test_the_name_and_the_locks_go_and_the_versions_decide_as_before(home, cli, cli_json, tmp_path):
    loans().to_csv(file := tmp_path / NAME, index=False)
    earlier, run, other = fitted(file), fitted(file), creditbench.run(portfolio_of(loans(seed=5)), scorers="logistic")
    model = run.freeze("logistic", "p")
    earlier.freeze("logistic", "p")
    cli("delete", earlier.id, "--yes")
    cli("delete", run.freeze("logistic", "p").name, "--yes")
    model.monitor(file)
    model.export(tmp_path / "before.json", "json")
    before = model.score(loans(20, 1))

    done = cli("delete", run.id, "--portfolio", "--yes")
    assert not traces(home, NAME)
    assert {lock.stem for lock in (home / "locks").iterdir()} <= {other.id}
    assert "p@2 and p@1" in done.stdout
    pd.testing.assert_frame_equal(Model("p@1").score(loans(20, 1)), before)
    Model("p@1").export(tmp_path / "after.json", "json")
    assert [cli_json("import", tmp_path / name)["model"] for name in ("before.json", "after.json")] == ["p@1"] * 2
    assert not traces(home, NAME)


def test_an_upgraded_store_loses_the_name_and_its_backup(home, cli):
    shutil.unpack_archive(ROOT / "tests" / "fixtures" / "store-2.0.0.zip", home)
    for export in home.glob("*.json"):
        export.unlink()
    (record,) = Store().portfolios.all()
    assert "backup-0003.sqlite" in traces(home, record.name)
    cli("delete", record.id, "--portfolio", "--yes")
    assert not traces(home, record.name)
    assert len(Model("personal@1").score(home / "applicants.csv")) == 60


@pytest.mark.slow
def test_the_screen_says_which_log_still_holds_the_rows(tmp_path):
    loans().to_csv(file := tmp_path / NAME, index=False)
    fitted(file).freeze("logistic", "p").score(file, reasons=False)
    press(workbench := opened_at("data"), "Erase it all")
    assert "The log of p@1 keeps the name and the rows" in shown_text(workbench)
    assert not Store().portfolios.all()


def test_a_reader_that_keeps_the_log_from_being_emptied_is_mentioned(home, cli, monkeypatch):
    run = creditbench.run(portfolio_of(), scorers="logistic")
    monkeypatch.setattr(database, "_BUSY_SECONDS", 0.05)
    with closing(sqlite3.connect(home / "creditbench.sqlite")) as other_program:
        other_program.execute("BEGIN")
        other_program.execute("SELECT * FROM runs").fetchall()
        assert "write-ahead log" in cli("delete", run.id, "--portfolio", "--yes").stdout
