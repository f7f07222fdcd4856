"""Stored runs of every kind: what they were made on, and their results."""

import secrets
import time
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import delete, func, insert, select

from creditbench.portfolio.portfolio import Schema
from creditbench.portfolio.split_portfolio import SplitPortfolio
from creditbench.store import parts
from creditbench.store.blobs import Arrays, pack_arrays, unpack_arrays
from creditbench.store.database import upsert
from creditbench.store.documents import pack_model, unpack_model
from creditbench.store.records import RunRecord, RunRecords
from creditbench.store.split_portfolios import add_loans
from creditbench.store.tables import results, run_books, runs
from creditbench.store.upgrades.results import RESULT_VERSION, upgraded_result
from creditbench.store.upgrades.scorers import upgraded_run_state

# The key of the result that holds the path to which a command was to write its scores.
OUTPUT = "output"


@dataclass(frozen=True)
class Result:
    """Predictions, and the few facts that cannot be derived from them."""

    arrays: Arrays
    facts: dict[str, Any] = field(default_factory=dict)


class Runs(RunRecords):
    """The records, with each study's book and results."""

    def add(self, portfolio_id: str, loans: SplitPortfolio, kind: str, name: str, settings: Any, versions: Any) -> str:
        """Store a queued study, and return its id."""
        run, now = secrets.choice("abcdf") + secrets.token_hex(4)[1:], time.time()
        record = RunRecord(run, portfolio_id, kind, name, now, now, "queued", "", False, {}, {}, settings, versions)
        with self._database.engine.begin() as connection:
            connection.execute(insert(runs), vars(record))
            add_loans(connection, run, portfolio_id, loans)
        return run

    def replace_loans(self, run: str, portfolio_id: str, loans: SplitPortfolio) -> None:
        """Store a study's loans again, once its columns of answers are filled in and before anything is fitted."""
        with self._database.engine.begin() as connection:
            connection.execute(delete(run_books).filter_by(run_id=run))
            add_loans(connection, run, portfolio_id, loans)

    def schema(self, run: str) -> Schema:
        """The columns and the target, as they were settled for this run."""
        return Schema(**self._database.value(select(run_books.c["schema"]).filter_by(run_id=run)))

    def save_result(self, run: str, key: str, result: Result, model: dict[str, Any] | None = None) -> None:
        """Save a result in place of any earlier one under that key."""
        row = {"run_id": run, "key": key, "saved": time.time(), "facts": result.facts | {"version": RESULT_VERSION}}
        blobs = {"arrays": pack_arrays(result.arrays), "model": pack_model(model) if model else None}
        with self._database.engine.begin() as connection:
            for column, blob in blobs.items():
                row[column] = blob and parts.put(connection, blob, f"{column} {run} {key}", run_id=run)
            connection.execute(upsert(results), row)

    def results(self, record: RunRecord, loans: SplitPortfolio) -> dict[str, Result]:
        """A study's results, by key. `loans` are its own."""
        query = select(results.c.key, results.c.arrays, results.c.facts).where(results.c.run_id == record.id)
        found = {}
        for key, blob, facts in self._database.rows(query):
            arrays = unpack_arrays(parts.whole(self._database, blob))
            found[key] = Result(*upgraded_result(arrays, facts, record, loans))
        return found

    def last_saved(self, run: str) -> float:
        """Return the time at which the study last saved a result, or 0."""
        return self._database.value(select(func.max(results.c.saved)).filter_by(run_id=run)) or 0.0

    def model(self, run: str, key: str) -> dict[str, Any] | None:
        """The fitted state that was stored with a result."""
        blob = self._database.value(select(results.c.model).filter_by(run_id=run, key=key))
        if not blob:
            return None
        state = unpack_model(parts.whole(self._database, blob))
        settings = self._database.value(select(runs.c.settings).filter_by(id=run))
        return upgraded_run_state(key, state, self.schema(run), settings)
