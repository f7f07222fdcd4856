"""Stored cut-off policies, and the log of decisions."""

import time
import uuid
from typing import Any

import pandas as pd
from sqlalchemy import insert, select

from creditbench.store import parts
from creditbench.store.blobs import pack_table, unpack_table
from creditbench.store.database import Database, upsert
from creditbench.store.tables import decisions, policies


class Lending:
    """Policies and logged batches, by run."""

    def __init__(self, database: Database) -> None:
        self._engine = database.engine

    def policy(self, run: str, scorer: str) -> dict[str, Any] | None:
        """The saved policy's fields, if there is one."""
        with self._engine.connect() as connection:
            return connection.scalar(select(policies.c.policy).filter_by(run_id=run, scorer=scorer))

    def save_policy(self, run: str, scorer: str, policy: Any) -> None:
        """In place of any earlier one."""
        with self._engine.begin() as connection:
            connection.execute(upsert(policies), {"run_id": run, "scorer": scorer, "policy": policy})

    def log(self, run: str, scorer: str, source: str, policy: Any, table: pd.DataFrame) -> None:
        """Keep a scored file with the policy that decided it."""
        row = {"run_id": run, "created": time.time(), "scorer": scorer, "source": source, "policy": policy}
        packed = pack_table(table)
        with self._engine.begin() as connection:
            stored = parts.put(connection, packed, f"decisions {uuid.uuid4()}", run_id=run)
            connection.execute(insert(decisions), row | {"rows": len(table), "parquet": stored})

    def batches(self, run: str) -> list[dict[str, Any]]:
        """Newest first, without their rows."""
        query = select(*(column for column in decisions.c if column.name != "parquet")).filter_by(run_id=run)
        with self._engine.connect() as connection:
            return [dict(row) for row in connection.execute(query.order_by(decisions.c.id.desc())).mappings()]

    def batch(self, key: int) -> pd.DataFrame:
        """A logged batch's rows."""
        with self._engine.connect() as connection:
            stored = connection.execute(select(decisions.c.parquet).filter_by(id=key)).scalar_one()
            return unpack_table(parts.whole(connection, stored))
