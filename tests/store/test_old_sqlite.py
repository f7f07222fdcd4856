"""The store works on SQLite 3.34, and an older one is named as the cause."""

import re
import shutil
import sqlite3

import pytest
from sqlalchemy import Engine, event

import creditbench
from creditbench import InputError
from creditbench.store.store import Store
from tests.books import loans, portfolio_of, with_cutoff
from tests.stores import IN_OLDER_FORMATS

# What SQLite's change log lists as new since 3.35, where a store might use it.
TOO_NEW = re.compile(
    r"\b(RETURNING|DROP COLUMN|MATERIALIZED|STRICT|(RIGHT|FULL)( OUTER)? JOIN|IS( NOT)? DISTINCT FROM)\b"
    r"|->|\b(unixepoch|format|concat|string_agg|jsonb\w*|ceil|floor|ln|exp|pow|sqrt)\(",
    re.IGNORECASE,
)


@pytest.fixture
def statements():
    sent = []

    def note(connection, cursor, statement, *rest):
        sent.append(statement)

    event.listen(Engine, "before_cursor_execute", note)
    yield sent
    event.remove(Engine, "before_cursor_execute", note)


def too_new(statements):
    return [statement for statement in statements if TOO_NEW.search(statement)]


@pytest.mark.slow
def test_no_statement_of_a_models_life_needs_a_later_sqlite(statements, endpoint):
    run = with_cutoff(creditbench.run(portfolio_of(), scorers="logistic,llm", test_rows=4, **endpoint.options))
    run.freeze("logistic", "card")
    model = run.freeze("logistic", "card")
    model.score(loans(3))
    assert model.monitor(loans(60, seed=1))["pack"] == 1
    store = Store()
    assert [version["model"] for version in store.versions.all()] == ["card@2", "card@1"]
    assert [batch["id"] for batch in store.lending.batches("card@2")] == [1]
    store.versions.delete("card@1")
    store.portfolios.erase(store.portfolios.all()[0].id)
    assert any(statement.startswith("INSERT INTO monitoring_packs") for statement in statements)
    assert too_new(statements) == []


@pytest.mark.parametrize("archive", IN_OLDER_FORMATS, ids=lambda f: f.stem)
def test_no_migration_needs_a_later_sqlite(statements, archive, home):
    shutil.unpack_archive(archive, home)
    Store()
    assert any("_alembic_tmp" in statement for statement in statements)
    assert too_new(statements) == []


def test_an_older_sqlite_is_named_and_no_store_is_made(monkeypatch, home):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 26, 0))
    with pytest.raises(InputError, match=r"needs SQLite 3\.34 or later, and this Python has 3\.26\."):
        Store()
    assert not home.exists()


@pytest.mark.slow
def test_a_sql_export_says_that_it_needs_a_later_one(monkeypatch, cli, tmp_path):
    with_cutoff(creditbench.run(portfolio_of(), scorers="logistic")).freeze("logistic", "card")
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    done = cli("export", "card@1", "--format", "sql", "--dialect", "postgres", "--out", tmp_path / "card.sql")
    assert "needs SQLite 3.35 or later, and this Python has 3.34" in done.stderr
