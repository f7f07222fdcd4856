"""Stored cut-off policies, and the log of decisions."""

import time
import uuid
from collections.abc import Collection
from typing import Any

import pandas as pd
from sqlalchemy import insert, select, update

from creditbench.errors import InputError
from creditbench.models.scored_columns import with_results
from creditbench.store import parts
from creditbench.store.blobs import pack_table, unpack_table
from creditbench.store.database import Section, upsert
from creditbench.store.tables import decisions, logged_calls, overrides, policies
from creditbench.store.upgrades.batches import upgraded_batch
from creditbench.store.versions import is_version


class Lending(Section):
    """Policies by run, and logged batches with their overrides."""

    def policy(self, run: str, scorer: str) -> dict[str, Any] | None:
        """The saved policy's fields, if there is one."""
        return self._database.value(select(policies.c.policy).filter_by(run_id=run, scorer=scorer))

    def policies(self, run: str) -> dict[str, dict[str, Any]]:
        """The policies that are saved for the run, by scorer."""
        query = select(policies.c.scorer, policies.c.policy).filter_by(run_id=run).order_by(policies.c.scorer)
        return {row.scorer: row.policy for row in self._database.rows(query)}

    def save_policy(self, run: str, scorer: str, policy: Any) -> None:
        """Save a scorer's policy in place of any earlier one."""
        self._database.write(upsert(policies), {"run_id": run, "scorer": scorer, "policy": policy})

    def log(
        self, owner: str, scorer: str, source: str, policy: Any, table: pd.DataFrame, contents: str | None = None
    ) -> int:
        """Keep a scored file with the policy that decided it, and return its number. `owner` is a run or a version."""
        row = {"created": time.time(), "scorer": scorer, "source": source, "policy": policy, "rows": len(table)}
        packed = pack_table(table)
        with self._database.engine.begin() as connection:
            added = insert(decisions).values(**row, **owned_by(owner), contents=contents, parquet=b"")
            key = connection.execute(added).lastrowid
            stored = parts.put(connection, packed, f"decisions {uuid.uuid4()}", decision_id=key)
            connection.execute(update(decisions).filter_by(id=key).values(parquet=stored))
        return key

    def batches(self, owner: str) -> list[dict[str, Any]]:
        """List a run's or a version's batches, newest first, without their rows."""
        return self._listed(**owned_by(owner))

    def counted_batches(self, owner: str) -> list[dict[str, Any]]:
        """As `batches`, without those that a later one has replaced, so that no file counts twice."""
        return [batch for batch in self.batches(owner) if batch["replaced_by"] is None]

    def with_contents(self, contents: str) -> list[dict[str, Any]]:
        """List the batches of any owner that hold the file with this hash, newest first."""
        return self._listed(contents=contents)

    def without_contents(self, rows: int) -> list[int]:
        """List the numbers of the files of so many rows that were logged without a hash."""
        return [batch["id"] for batch in self._listed(contents=None, day=None, rows=rows)]

    def set_contents(self, key: int, contents: str) -> None:
        """Give a batch the hash of its file."""
        self._database.write(update(decisions).filter_by(id=key).values(contents=contents))

    def replacement(self, key: int) -> int | None:
        """Return the number of the batch that counts in this one's place, if there is one."""
        contents = self._database.value(select(decisions.c.contents).filter_by(id=key))
        if contents is None:
            return None
        return next(batch["replaced_by"] for batch in self.with_contents(contents) if batch["id"] == key)

    def _listed(self, **wanted: Any) -> list[dict[str, Any]]:
        """A batch is `replaced_by` the latest in which the same scorer of the same owner decided the same file."""
        query = select(*(column for column in decisions.c if column.name != "parquet")).filter_by(**wanted)
        # A restored batch may be older than one with a lower number.
        query = query.order_by(decisions.c.created.desc(), decisions.c.id.desc())
        batches = [row._asdict() for row in self._database.rows(query)]
        latest: dict[tuple[Any, ...], int] = {}
        for batch in batches:
            file = batch["run_id"], batch["version_id"], batch["scorer"], batch["contents"]
            batch["replaced_by"] = latest.get(file) if batch["contents"] else None
            latest.setdefault(file, batch["id"])
        return batches

    def batch(self, key: int) -> pd.DataFrame:
        """A logged batch's rows: the cells as text, and then the results. A day's calls also have `decided_at`."""
        stored = self._database.value(select(decisions.c.parquet).filter_by(id=key))
        if stored is None:
            raise InputError(f"There is no batch {key}. `creditbench log MODEL` lists them.")
        if not stored:
            return self._calls(key)
        return upgraded_batch(unpack_table(parts.whole(self._database, stored)))

    def _calls(self, key: int) -> pd.DataFrame:
        calls = self._database.rows(select(logged_calls).filter_by(decision_id=key).order_by(logged_calls.c.row))
        cells = pd.DataFrame([call.record for call in calls], dtype="str").fillna("")
        results = pd.DataFrame([call.results for call in calls])
        # JSON has only null for a number that is not defined.
        undefined = results.columns[results.isna().all()]
        results[undefined] = results[undefined].astype(float)
        times = pd.to_datetime([call.created for call in calls], unit="s", utc=True)
        return with_results(cells, results.assign(decided_at=times.strftime("%Y-%m-%d %H:%M:%S")))

    def override(self, key: int, row: int, **fields: str) -> None:
        """Add a person's decision to a batch. Earlier ones stay."""
        self._database.write(insert(overrides), {"decision_id": key, "row": row, "created": time.time(), **fields})

    def overrides(self, keys: Collection[int]) -> pd.DataFrame:
        """The overrides that were made in these batches, oldest first."""
        rows = self._database.rows(select(overrides).order_by(overrides.c.created, overrides.c.id))
        table = pd.DataFrame(rows, columns=overrides.c.keys()).rename(columns={"decision_id": "batch"})
        return table[table["batch"].isin(keys)].drop(columns="id")


def owned_by(owner: str) -> dict[str, str]:
    """The column that ties a batch to that run or version, with its value."""
    return {"version_id" if is_version(owner) else "run_id": owner}
