"""The numbers of batches, overrides and monitoring packs, in a new store and in an upgraded one."""

import shutil
import sqlite3
from contextlib import closing

import pytest

import creditbench
from creditbench.store.store import Store
from tests.books import loans, portfolio_of
from tests.stores import IN_OLDER_FORMATS

NUMBERED = ("decisions", "overrides", "monitoring_packs")


def query(home, statement):
    with closing(sqlite3.connect(home / "creditbench.sqlite")) as connection:
        return connection.execute(statement).fetchall()


@pytest.mark.parametrize("archive", [None, *IN_OLDER_FORMATS], ids=lambda path: path.stem if path else "new")
@pytest.mark.slow
def test_a_number_is_never_given_again_after_a_deletion(archive, home, cli, cli_json):
    if archive:
        shutil.unpack_archive(archive, home)
    run = creditbench.run(portfolio_of(), scorers="logistic")
    run.choose_cutoff("logistic", cutoff=0.001)
    given = []
    for _ in range(2):
        model = run.freeze("logistic", "p")
        model.score(loans(5, 1), reasons=False)
        model.monitor(loans(50, 1))
        (batch,) = cli_json("log", model.name)["batches"]
        cli_json("override", batch["batch"], "--row", 0, "--decision", "approve", "--reason", "A guarantor")
        given.append([query(home, f"SELECT max(id) FROM {table}")[0][0] for table in NUMBERED])
        cli("delete", model.name, "--yes")
    assert given[1] == [number + 1 for number in given[0]]
    late = cli("override", given[0][0], "--row", 0, "--decision", "approve", "--reason", "A guarantor")
    assert f"There is no batch {given[0][0]}" in late.stderr


@pytest.mark.parametrize("archive", IN_OLDER_FORMATS, ids=lambda path: path.stem)
def test_the_upgrade_keeps_every_cell_and_link_and_counts_on_from_the_last_batch(archive, home):
    shutil.unpack_archive(archive, home)
    tables = query(home, "SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'alembic_version'")
    statements = []
    for (table,) in tables:
        columns = ", ".join(f'"{column[1]}"' for column in query(home, f"PRAGMA table_info({table})"))
        statements.append(f"SELECT {columns} FROM {table} ORDER BY 1, 2")
    before = [query(home, statement) for statement in statements]
    store = Store()
    assert [query(home, statement) for statement in statements] == before
    assert not query(home, "PRAGMA foreign_key_check")

    ((last,),) = query(home, "SELECT max(id) FROM decisions")
    for version in store.versions.all():
        store.versions.delete(version["model"])
    for record in store.runs.all():
        store.runs.delete(record.id)
    assert not any(query(home, f"SELECT * FROM {table}") for table in NUMBERED)
    run = creditbench.run(portfolio_of(), scorers="logistic")
    run.score(loans(5, 1), "logistic", reasons=False)
    assert query(home, "SELECT id FROM decisions") == [(last + 1,)]
