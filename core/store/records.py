"""Each stored study's settings and state. Listing them imports no numerical library."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

from filelock import BaseFileLock, FileLock, Timeout
from sqlalchemy import Row, delete, select, update

from creditbench.errors import InputError
from creditbench.store.database import Database, Section
from creditbench.store.tables import runs
from creditbench.store.upgrades.calls import upgraded_usage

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


def _record(row: Row[Any]) -> RunRecord:
    record = RunRecord(**row._asdict())
    return replace(record, usage=upgraded_usage(record.usage))


class RunRecords(Section):
    """Studies of every kind, by id."""

    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._locks = database.home / "locks"

    def lock(self, run: str) -> BaseFileLock:
        """A worker holds this while it works. The system frees it when the worker dies, however it dies."""
        self._locks.mkdir(exist_ok=True)
        return FileLock(self._locks / f"{run}.lock", timeout=0)

    def all(self) -> list[RunRecord]:
        """List the studies, newest first."""
        return self._select()

    def id_of(self, name: str) -> str:
        """Return the newest study's id for the word `latest`, and any other name as it is."""
        if name != "latest":
            return name
        if records := self.all():
            return records[0].id
        raise InputError("There is no run yet, so `latest` names none.")

    def get(self, run: str) -> RunRecord:
        """Return the study with that id. Raises if there is none."""
        if found := self._select(runs.c.id == run):
            return found[0]
        raise InputError(f"There is no run {run!r}. `creditbench runs` lists them.")

    def _select(self, *conditions: Any) -> list[RunRecord]:
        rows = self._database.rows(select(runs).where(*conditions).order_by(runs.c.created.desc()))
        return [self._checked(_record(row)) for row in rows]

    def _checked(self, record: RunRecord) -> RunRecord:
        is_starting = record.status == "queued" and time.time() - record.updated < _SECONDS_TO_START
        if not record.is_active or is_starting:
            return record
        try:
            with self.lock(record.id):
                # The worker may have finished between the first read and the lock.
                rows = self._database.rows(select(runs).filter_by(id=record.id))
        except Timeout:
            return record
        record = _record(rows[0]) if rows else record
        if record.is_active:
            return replace(record, status="interrupted", message="Its process ended.")
        return record

    def update(self, run: str, **values: Any) -> bool:
        """Set these fields, and return whether the work should stop: the run was cancelled, or deleted."""
        with self._database.engine.begin() as connection:
            connection.execute(update(runs).filter_by(id=run).values(updated=time.time(), **values))
            return connection.scalar(select(runs.c.cancel_requested).filter_by(id=run)) is not False

    def cancel(self, run: str) -> bool:
        """Ask its worker to stop; False if it has none."""
        return self.get(run).is_active and self.update(run, cancel_requested=True)

    def delete(self, run: str) -> None:
        """Delete a study with its results, models and logged decisions."""
        self._database.write(delete(runs).where(runs.c.id == run))
        self.remove_spare_locks()

    def remove_spare_locks(self) -> None:
        """Remove the lock files of runs that are deleted."""
        # They are listed first, so that a run which starts meanwhile keeps its own.
        files = list(self._locks.glob("*.lock"))
        stored = {row.id for row in self._database.rows(select(runs.c.id))}
        for file in files:
            if file.stem not in stored:
                # Windows refuses while a worker still holds it. It is empty, and goes with the next deletion.
                with suppress(PermissionError):
                    file.unlink(missing_ok=True)
