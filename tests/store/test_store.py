import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import event

import creditbench
from creditbench import InputError
from creditbench.portfolio.portfolio import PortfolioSettings
from creditbench.store import database, parts
from creditbench.store.store import Store
from creditbench.store.tables import metadata
from tests.books import loans, portfolio_of, study_of

RELEASED = sorted((Path(__file__).parents[1] / "fixtures").glob("store-*.zip"))


def test_the_migrations_give_the_tables():
    revisions = [script.revision for script in ScriptDirectory(str(database.MIGRATIONS)).walk_revisions()]
    assert tuple(reversed(revisions)) == database.FORMATS
    with Store().database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"


def test_a_newer_store_is_refused_untouched():
    file = Store().database.file
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    before = file.read_bytes()
    with pytest.raises(InputError, match="newer Creditbench"):
        Store()
    assert file.read_bytes() == before


def test_a_failed_migration_leaves_the_store_whole_and_a_backup(home, tmp_path, monkeypatch):
    run = creditbench.run(portfolio_of(), scorers="logistic")
    shutil.copytree(database.MIGRATIONS, tmp_path / "migrations")
    (tmp_path / "migrations/versions/next.py").write_text(
        f"from alembic import op\nrevision, down_revision = 'next', '{database.FORMATS[-1]}'\n"
        "def upgrade():\n    op.drop_table('results')\n    raise KeyboardInterrupt\n"
    )
    with monkeypatch.context() as later_release:
        later_release.setattr(database, "MIGRATIONS", tmp_path / "migrations")
        later_release.setattr(database, "FORMATS", (*database.FORMATS, "next"))
        with pytest.raises(KeyboardInterrupt):
            Store()
    assert list(home.glob("backup-*.sqlite"))
    assert creditbench.Run(run.id).summary() == run.summary()


# Ends its own process, with no chance to tidy up, after so many statements of the upgrade.
KILLED_WHILE_UPGRADING = """
import itertools, os, sys
from sqlalchemy import Engine, event
from creditbench.store.database import Database

count = itertools.count(1)
event.listen(Engine, "after_cursor_execute", lambda *_: next(count) == int(sys.argv[1]) and os._exit(9))
Database()
"""


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_kill_at_any_point_of_the_upgrade_loses_nothing(home):
    shutil.unpack_archive(RELEASED[0], home)

    def contents():
        with closing(sqlite3.connect(home / "creditbench.sqlite")) as connection:
            return list(connection.iterdump())

    before, kills = contents(), 0
    while subprocess.run([sys.executable, "-c", KILLED_WHILE_UPGRADING, str(3 + 6 * kills)], check=False).returncode:
        kills += 1
        assert contents() == before
    assert kills > 4
    assert len(creditbench.runs()) >= 4
    with closing(sqlite3.connect(home / "backup-0001.sqlite")) as backup:
        assert list(backup.iterdump()) == before


@pytest.mark.slow
def test_deleting_a_portfolio_leaves_no_trace_and_spares_the_others(endpoint, home, cli):
    secret = loans().assign(housing=lambda t: t["housing"].replace("own", "zanzibar"))
    doomed, spared = (
        creditbench.run(portfolio_of(t), scorers="logistic,llm", test_rows=20, **endpoint.options)
        for t in (secret, loans())
    )
    doomed.score(secret.head(5), "logistic")

    def traces():
        return [file.name for file in home.rglob("*") if file.is_file() and b"zanzibar" in file.read_bytes()]

    assert traces()
    with closing(sqlite3.connect(home / "creditbench.sqlite")) as open_elsewhere:
        open_elsewhere.execute("SELECT * FROM runs").fetchall()
        assert cli("delete", doomed.id, "--portfolio", "--yes").returncode == 0
        assert not traces()
        assert open_elsewhere.execute("SELECT count(*) FROM portfolio_cells").fetchone() == (1,)
    assert [listed["run"] for listed in creditbench.runs()] == [spared.id]
    assert (
        creditbench.run(portfolio_of(), scorers="llm", test_rows=20, **endpoint.options).summary()["llm"]["calls"] == 0
    )


@pytest.mark.parametrize("damage", ["drifts", "breaks"])
def test_a_stale_model_is_told_and_can_be_refitted(damage, cli_json):
    run = creditbench.run(portfolio_of(), scorers="logistic")
    study = study_of(run)
    state = study.store.runs.model(run.id, "logistic")
    state["arrays"]["intercept"] = [5] if damage == "drifts" else "?"
    study.store.runs.save_result(run.id, "logistic", study.results["logistic"], state)
    with pytest.raises(InputError, match=r"no longer.*refit"):
        creditbench.Run(run.id).score(loans(5), "logistic")
    assert cli_json("refit", run.id)["scorers"] == run.summary()["scorers"]


def test_a_run_keeps_its_typed_values_whatever_a_later_reader_makes_of_the_cells(monkeypatch):
    table = loans().assign(opened="2024-01-31", nothing="", rare=["b", "a"] + [""] * 298)
    run = creditbench.run(portfolio := portfolio_of(table), scorers="logistic")
    monkeypatch.setattr("creditbench.portfolio.values.cells.Cells.read", None)
    stored = study_of(run).loans.portfolio
    pd.testing.assert_frame_equal(stored.table, portfolio.table)
    assert stored.outcomes.tolist() == table["default"].tolist()


@pytest.mark.parametrize("start", [0, 4096, -40_000])
def test_a_damaged_store_gives_a_message(start, cli, home):
    run, file = creditbench.run(portfolio_of(), scorers="logistic"), home / "creditbench.sqlite"
    data = bytearray(file.read_bytes())
    data[start : start + 30_000] = b"\x07" * 30_000
    file.write_bytes(data)
    done = cli("show", run.id)
    assert done.returncode == 2
    assert "damaged" in done.stderr


@pytest.mark.slow
def test_a_locked_store_gives_a_message(cli, monkeypatch):
    monkeypatch.setattr(database, "_BUSY_SECONDS", 0.05)
    with closing(sqlite3.connect(Store().database.file)) as other_program:
        other_program.execute("BEGIN EXCLUSIVE")
        assert "Close the other program" in cli("run", "sample:german", "--scorers", "logistic").stderr


def test_a_full_store_gives_a_message():
    store = Store()
    event.listen(
        store.database.engine, "connect", lambda connection, _: connection.execute("PRAGMA max_page_count = 1")
    )
    with pytest.raises(InputError, match="Free some space"):
        store.portfolios.add("loans", portfolio_of(loans(3000)).raw, PortfolioSettings())


@pytest.mark.slow
def test_blobs_beyond_a_rows_limit_are_stored_in_parts_and_deleted_with_their_owner(monkeypatch):
    expected = creditbench.run(portfolio_of(loans(301)), scorers="logistic").predictions()
    Store().portfolios.erase(Store().portfolios.all()[0].id)
    monkeypatch.setattr(parts, "PART_BYTES", 500)
    run, store = creditbench.run(portfolio_of(loans(301)), scorers="logistic"), Store()
    scored = creditbench.Run(run.id).score(loans(30, 1), "logistic")
    pd.testing.assert_frame_equal(creditbench.Run(run.id).predictions(), expected)
    pd.testing.assert_frame_equal(store.lending.batch(store.lending.batches(run.id)[0]["id"]), scored)
    with closing(sqlite3.connect(store.database.file)) as connection:
        assert connection.execute("SELECT count(DISTINCT name) FROM blob_parts").fetchone() == (5,)
        store.portfolios.erase(store.portfolios.all()[0].id)
        assert not connection.execute("SELECT * FROM blob_parts").fetchall()


def test_a_portfolio_can_be_erased_after_its_last_run(cli, cli_json):
    cli("delete", creditbench.run(portfolio_of(), scorers="logistic").id, "--yes")
    (left,) = cli_json("runs")["portfolios"]
    assert left["portfolio"] in cli("runs").stdout
    assert cli("delete", left["portfolio"], "--portfolio", "--yes").returncode == 0
    assert not Store().portfolios.all()
