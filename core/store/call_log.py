"""The log of single decisions. One model's calls of one day, in UTC, are the rows of one batch."""

import json
import os
import threading
import time
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, insert, select

from creditbench.errors import InputError
from creditbench.jsonable import jsonable
from creditbench.store.database import Database
from creditbench.store.lending import owned_by
from creditbench.store.promotions import live_version
from creditbench.store.tables import decisions, runs, versions
from creditbench.store.versions import is_version

SOURCE = "Model.decide"

# Plain SQL is the quickest, and every other process waits while these run.
_COUNT_ROWS = 'SELECT "rows" FROM decisions WHERE id = ?'
_ADD_A_ROW = 'UPDATE decisions SET "rows" = "rows" + 1 WHERE id = ?'
_ADD_A_CALL = 'INSERT INTO logged_calls (decision_id, "row", created, record, results) VALUES (?, ?, ?, ?, ?)'

# SQLite has one writer at a time, so threads lose nothing by taking turns here.
_writing = threading.Lock()
_logs: "weakref.WeakSet[CallLog]" = weakref.WeakSet()


class CallLog:
    """It writes one model's calls. It keeps its connection, because opening one takes longer than a call."""

    def __init__(self, database: Database, owner: str, scorer: str, policy: Any) -> None:
        self._database = database
        self._owner = owner
        self._labels = owned_by(owner) | {"scorer": scorer}
        self._policy = jsonable(policy)
        self._connection: Connection | None = None
        self._file: os.stat_result | None = None
        self._batch_by_day: dict[str, int] = {}

    def add(self, record: dict[str, str], results: Mapping[str, Any]) -> tuple[int, int]:
        """Commit a call, and return its batch and its row. Raises if it cannot be stored."""
        record_json, results_json = json.dumps(record), json.dumps(jsonable(results))
        with self._in_turn() as connection:
            return self._add(connection, record_json, results_json)

    def is_live(self) -> bool:
        """Whether the owner is the live version of its name."""
        with self._in_turn() as connection, connection.begin():
            return live_version(connection, self._owner.partition("@")[0]) == self._owner

    @contextmanager
    def _in_turn(self) -> Iterator[Connection]:
        with _writing:
            try:
                yield self._connect()
            except BaseException:
                self._disconnect()
                raise

    def _add(self, connection: Connection, record_json: str, results_json: str) -> tuple[int, int]:
        # Otherwise two processes could both find the same next row.
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        now = time.time()
        day = datetime.fromtimestamp(now, UTC).date().isoformat()
        batch = self._batch_by_day.get(day) or self._batch_of(connection, day, now)
        row = connection.exec_driver_sql(_COUNT_ROWS, (batch,)).scalar()
        if row is None:
            raise self._deleted()
        connection.exec_driver_sql(_ADD_A_ROW, (batch,))
        connection.exec_driver_sql(_ADD_A_CALL, (batch, row, now, record_json, results_json))
        connection.commit()
        self._batch_by_day = {day: batch}
        return batch, row

    def _batch_of(self, connection: Connection, day: str, now: float) -> int:
        """Find the day's batch, or start it."""
        days = select(decisions.c.id, decisions.c.policy).filter_by(**self._labels, day=day)
        for batch, policy in connection.execute(days).all():
            if policy == self._policy:
                return batch
        if is_version(self._owner):
            owner = select(versions.c.id).filter_by(id=self._owner).where(versions.c.document.is_not(None))
        else:
            owner = select(runs.c.id).filter_by(id=self._owner)
        if connection.scalar(owner) is None:
            raise self._deleted()
        empty = {"created": now, "day": day, "source": SOURCE, "policy": self._policy, "rows": 0, "parquet": b""}
        return connection.execute(insert(decisions).values(**self._labels, **empty)).lastrowid

    def _deleted(self) -> InputError:
        return InputError(f"{self._owner} has been deleted, so its decisions can no longer be logged.")

    def _connect(self) -> Connection:
        try:
            file = self._database.file.stat()
        except OSError as error:
            raise InputError(f"The store {self._database.file} cannot be used: {error.strerror}.") from None
        # A connection would go on writing to a file that has been replaced, where nobody would find the calls.
        if self._file and not os.path.samestat(self._file, file):
            self._disconnect()
        if self._connection is None:
            self._connection = self._database.engine.connect()
            self._file = file
            _logs.add(self)
        return self._connection

    def _disconnect(self) -> None:
        connection = self._connection
        self._connection = None
        self._batch_by_day = {}
        if connection is not None:
            connection.close()


def _before_a_fork() -> None:
    """An open connection that is carried into a child process can corrupt the file, even if it is never used."""
    _writing.acquire()
    for log in _logs:
        log._disconnect()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_a_fork, after_in_parent=_writing.release, after_in_child=_writing.release)
