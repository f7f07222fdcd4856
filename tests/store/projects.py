"""A project with something in every table, and ways to look at a store and to alter an archive."""

import sqlite3
from contextlib import closing

import pandas as pd

import creditbench
from creditbench.lending.commentary import Commentary
from creditbench.store import parts
from creditbench.store.archives.file import ArchiveFile, write_archive
from creditbench.store.store import Store
from creditbench.workbench.decision_log import override
from tests.books import loans, portfolio_of


def lending_project(seed=0, name="personal"):
    """Return a run with a live version that has decided, been overridden and been monitored."""
    refused = loans(60, seed + 200).drop(columns="default")
    run = creditbench.run(
        portfolio_of(loans(200, seed)), scorers="logistic", calibrate="platt", rejects=refused, reject_odds=2
    )
    run.choose_cutoff("logistic", cutoff=0.3)
    model, store = run.freeze("logistic", name), Store()
    store.promotions.promote(model.name, "Risk", "Approved")
    applicants = loans(60, seed + 100)
    decided = model.score(applicants, reasons=False)["decision"]
    (batch,) = store.lending.batches(model.name)
    override(store, batch["id"], int((decided == "decline").argmax()), "approve", f"Known to us {seed}", "Risk")
    model.decide(applicants.iloc[0].to_dict())
    model.monitor(applicants, period="2025-06")
    store.outcomes.add({model.name: pd.DataFrame({"id": applicants["loan_id"], "bad": 0})}, "later.csv", "loan_id", "x")
    store.commentaries.add(model.name, "logistic", Commentary(text="It ranks well.", person="Risk", created=seed))
    return run


def in_small_parts(monkeypatch):
    monkeypatch.setattr(parts, "PART_BYTES", 2_000)


def contents(home):
    """Every row of a store, by table."""
    with closing(sqlite3.connect(home / "creditbench.sqlite")) as connection:
        connection.row_factory = sqlite3.Row
        tables = [row["name"] for row in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {table: sorted(map(dict, connection.execute(f"SELECT * FROM {table}")), key=repr) for table in tables}


def archived_rows(file):
    with file.open("rb") as source:
        return list(ArchiveFile(source).rows())


def altered(file, table, change):
    """Write a copy whose checksum fits, in which `change` has given each row of the table new values."""
    rows = [(own, row | change(row) if own == table else row) for own, row in archived_rows(file)]
    return rewritten(file, rows)


def rewritten(file, rows):
    write_archive(copy := file.with_name("altered.zip"), rows, "")
    return copy
