"""Files of later outcomes, as they were joined to the log. One can be undone, and is deleted only with its owner."""

import time
from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd
from sqlalchemy import insert, select, update

from creditbench.store.blobs import pack_table, unpack_table
from creditbench.store.database import Section
from creditbench.store.lending import owned_by
from creditbench.store.tables import outcome_files


class OutcomeFiles(Section):
    """A file has an entry for each version or run whose decisions it matched. Those entries share their `created`."""

    def add(self, tables: Mapping[str, pd.DataFrame], source: str, key: str, contents: str) -> int:
        """Keep each owner's `id` and `bad` columns, all or none of them, and return the first entry's number."""
        shared = {"created": time.time(), "source": source, "key": key, "contents": contents}
        numbers = []
        with self._database.engine.begin() as connection:
            for owner, table in tables.items():
                entry = shared | owned_by(owner) | {"rows": len(table), "parquet": pack_table(table)}
                numbers.append(connection.execute(insert(outcome_files).values(entry)).lastrowid)
        return numbers[0]

    def of(self, owner: str) -> list[dict[str, Any]]:
        """List a run's or a version's entries, oldest first and without their rows, the undone ones among them."""
        query = select(*(column for column in outcome_files.c if column.name != "parquet")).filter_by(**owned_by(owner))
        query = query.order_by(outcome_files.c.created, outcome_files.c.id)
        return [row._asdict() for row in self._database.rows(query)]

    def table(self, number: int) -> pd.DataFrame:
        """An entry's rows: each applicant's `id` as the log has it, and `bad`, which is 1 or 0."""
        return unpack_table(self._database.value(select(outcome_files.c.parquet).filter_by(id=number)))

    def undo(self, numbers: Collection[int], person: str) -> None:
        """Mark these entries as undone by that person."""
        self._database.write(update(outcome_files).where(outcome_files.c.id.in_(numbers)).values(undone_by=person))
