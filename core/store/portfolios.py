"""Stored portfolios: the file's cells, and what the analyst last stated about them."""

import hashlib
import time
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import delete, func, select, update
from sqlalchemy.dialects.sqlite import insert

from creditbench.errors import InputError
from creditbench.portfolio.files.layout import Layout, RawTable
from creditbench.portfolio.portfolio import PortfolioSettings
from creditbench.store import parts
from creditbench.store.blobs import pack_table, unpack_table
from creditbench.store.database import Section
from creditbench.store.tables import call_uses, calls, portfolio_cells, portfolios


@dataclass(frozen=True)
class PortfolioRecord:
    """A stored portfolio, without its cells."""

    id: str
    name: str
    rows: int
    setup: PortfolioSettings


def fingerprint(cells: pd.DataFrame) -> str:
    """The same for the same cells, whatever file they came in."""
    digest = hashlib.sha256()
    for name, column in cells.items():
        text = pa.chunked_array([pa.array(column)]).cast(pa.large_string()).combine_chunks()
        whole = pa.LargeListArray.from_arrays([0, len(text)], text)
        digest.update(f"\0{name}\0".encode())
        digest.update(pc.binary_join(whole, pa.scalar("\x1f", pa.large_string()))[0].as_buffer())
    return digest.hexdigest()[:16]


class Portfolios(Section):
    """A portfolio's key is the fingerprint of its cells."""

    def add(self, name: str, raw: RawTable, setup: PortfolioSettings) -> str:
        """Store a portfolio and return its key. One that is stored already keeps its name and its setup."""
        key = fingerprint(raw.cells)
        if key not in [record.id for record in self.all()]:
            row = {"id": key, "name": name, "created": time.time(), "rows": len(raw.cells), "setup": setup}
            packed = pack_table(raw.cells)
            with self._database.engine.begin() as connection:
                connection.execute(insert(portfolios).on_conflict_do_nothing(), row | {"layout": raw.layout})
                stored = parts.put(connection, packed, f"cells {key}", portfolio_id=key)
                cells = {"portfolio_id": key, "parquet": stored}
                connection.execute(insert(portfolio_cells).on_conflict_do_nothing(), cells)
        return key

    def holding(self, raw: RawTable) -> PortfolioRecord | None:
        """The stored portfolio with these very cells, if there is one."""
        key = fingerprint(raw.cells)
        return next((record for record in self.all() if record.id == key), None)

    def all(self) -> list[PortfolioRecord]:
        """List the portfolios, newest first."""
        columns = portfolios.c
        query = select(columns.id, columns.name, columns.rows, columns.setup).order_by(columns.created.desc())
        rows = self._database.rows(query)
        return [PortfolioRecord(row.id, row.name, row.rows, PortfolioSettings(**row.setup)) for row in rows]

    def get(self, key: str) -> PortfolioRecord:
        """Return the portfolio with that key. Raises if there is none."""
        for record in self.all():
            if record.id == key:
                return record
        raise InputError(f"There is no portfolio {key!r}.")

    def raw(self, key: str) -> RawTable:
        """Its cells and layout."""
        query = select(portfolio_cells.c.parquet, portfolios.c.layout).join(portfolios).where(portfolios.c.id == key)
        (stored,) = self._database.rows(query)
        return RawTable(unpack_table(parts.whole(self._database, stored.parquet)), Layout(**stored.layout))

    def save_setup(self, key: str, setup: PortfolioSettings) -> None:
        """Save the setup for later runs. Earlier ones keep their own."""
        self._database.write(update(portfolios).where(portfolios.c.id == key).values(setup=setup))

    def shared_calls(self, key: str) -> int:
        """How many of its LLM calls another portfolio has used too."""
        others = select(call_uses.c.key).where(call_uses.c.portfolio_id != key)
        shared = select(func.count()).where(call_uses.c.portfolio_id == key, call_uses.c.key.in_(others))
        return self._database.value(shared)

    def erase(self, key: str) -> bool:
        """Erase it with its runs, models, decisions, prompts and replies. It returns what `erase_deleted` does."""
        with self._database.engine.begin() as connection:
            connection.execute(delete(portfolios).where(portfolios.c.id == key))
            connection.execute(delete(calls).where(calls.c.key.not_in(select(call_uses.c.key))))
        return self._database.erase_deleted()
