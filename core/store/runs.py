"""Stored runs of every kind: their settings, their state and their results."""

import secrets
import time
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from filelock import BaseFileLock, FileLock, Timeout
from sqlalchemy import delete, insert, select, update

from creditbench.errors import InputError
from creditbench.portfolio.book import Book
from creditbench.portfolio.portfolio import Schema
from creditbench.store import parts
from creditbench.store.blobs import Arrays, pack_arrays, pack_model, unpack_arrays, unpack_model
from creditbench.store.books import add_book
from creditbench.store.database import Database, upsert
from creditbench.store.tables import results, run_books, runs

Status = Literal["queued", "running", "finished", "stopped", "cancelled", "interrupted", "failed"]
_SECONDS_TO_START = 60


@dataclass(frozen=True)
class RunRecord:
    """A stored study's settings and state. Times are seconds since 1970."""

    id: str
    portfolio_id: str
    kind: str
    name: str
    created: float
    updated: float
    status: Status
    message: str
    cancel_requested: bool
    progress: dict[str, Any]
    usage: dict[str, Any]
    settings: dict[str, Any]
    versions: dict[str, Any]

    @property
    def is_active(self) -> bool:
        """Whether a worker has it, or is about to."""
        return self.status in ("queued", "running")


@dataclass(frozen=True)
class Result:
    """Predictions, and the few facts that cannot be derived from them."""

    arrays: Arrays
    facts: dict[str, Any] = field(default_factory=dict)


class Runs:
    """Studies of every kind, by id."""

    def __init__(self, database: Database) -> None:
        self._engine = database.engine
        self._locks = database.home / "locks"

    def lock(self, run: str) -> BaseFileLock:
        """A worker holds this while it works. The system frees it when the worker dies, however it dies."""
        self._locks.mkdir(exist_ok=True)
        return FileLock(self._locks / f"{run}.lock", timeout=0)

    def add(self, portfolio_id: str, book: Book, kind: str, name: str, settings: Any, versions: Any) -> str:
        """Store a queued study, and return its id."""
        run, now = secrets.choice("abcdf") + secrets.token_hex(4)[1:], time.time()
        record = RunRecord(run, portfolio_id, kind, name, now, now, "queued", "", False, {}, {}, settings, versions)
        with self._engine.begin() as connection:
            connection.execute(insert(runs), vars(record))
            add_book(connection, run, portfolio_id, book)
        return run

    def all(self) -> list[RunRecord]:
        """Newest first."""
        return self._select()

    def get(self, run: str) -> RunRecord:
        """Raises if there is none with that id."""
        if found := self._select(runs.c.id == run):
            return found[0]
        raise InputError(f"There is no run {run!r}. `creditbench runs` lists them.")

    def _select(self, *conditions: Any) -> list[RunRecord]:
        with self._engine.connect() as connection:
            rows = connection.execute(select(runs).where(*conditions).order_by(runs.c.created.desc())).mappings().all()
        return [self._checked(RunRecord(**row)) for row in rows]

    def _checked(self, record: RunRecord) -> RunRecord:
        is_starting = record.status == "queued" and time.time() - record.updated < _SECONDS_TO_START
        if not record.is_active or is_starting:
            return record
        try:
            with self.lock(record.id), self._engine.connect() as connection:
                # The worker may have finished between the first read and the lock.
                row = connection.execute(select(runs).where(runs.c.id == record.id)).mappings().first()
        except Timeout:
            return record
        record = RunRecord(**row) if row else record
        if record.is_active:
            return replace(record, status="interrupted", message="Its process ended.")
        return record

    def update(self, run: str, **values: Any) -> bool:
        """Return whether the work should stop: the run was cancelled, or deleted."""
        statement = update(runs).where(runs.c.id == run).values(updated=time.time(), **values)
        with self._engine.begin() as connection:
            return connection.execute(statement.returning(runs.c.cancel_requested)).scalar() is not False

    def cancel(self, run: str) -> bool:
        """Ask its worker to stop; False if it has none."""
        return self.get(run).is_active and self.update(run, cancel_requested=True)

    def delete(self, run: str) -> None:
        """With its results, models and logged decisions."""
        with self._engine.begin() as connection:
            connection.execute(delete(runs).where(runs.c.id == run))

    def schema(self, run: str) -> Schema:
        """The columns and the target, as they were settled for this run."""
        query = select(run_books.c["schema"]).where(run_books.c.run_id == run)
        with self._engine.connect() as connection:
            return Schema(**connection.execute(query).scalar_one())

    def save_result(self, run: str, key: str, result: Result, model: dict[str, Any] | None = None) -> None:
        """In place of any earlier one under that key."""
        row = {"run_id": run, "key": key, "saved": time.time(), "facts": result.facts}
        blobs = {"arrays": pack_arrays(result.arrays), "model": pack_model(model) if model else None}
        with self._engine.begin() as connection:
            for column, blob in blobs.items():
                row[column] = blob and parts.put(connection, blob, f"{column} {run} {key}", run_id=run)
            connection.execute(upsert(results), row)

    def results(self, run: str) -> dict[str, Result]:
        """By key."""
        query = select(results.c.key, results.c.arrays, results.c.facts).where(results.c.run_id == run)
        with self._engine.connect() as connection:
            rows = connection.execute(query).all()
            return {key: Result(unpack_arrays(parts.whole(connection, arrays)), facts) for key, arrays, facts in rows}

    def last_saved(self, run: str) -> float:
        """Changes whenever a result does."""
        with self._engine.connect() as connection:
            return max(connection.scalars(select(results.c.saved).where(results.c.run_id == run)), default=0.0)

    def model(self, run: str, key: str) -> dict[str, Any] | None:
        """The fitted state that was stored with a result."""
        with self._engine.connect() as connection:
            blob = connection.scalar(select(results.c.model).where(results.c.run_id == run, results.c.key == key))
            return unpack_model(parts.whole(connection, blob)) if blob else None
