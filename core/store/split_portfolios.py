"""What a run was made on: its typed values, its outcomes, its partition and any refused applicants."""

import hashlib

import numpy as np
import pandas as pd
from sqlalchemy import Connection, insert, select
from sqlalchemy.dialects import sqlite

from creditbench.portfolio.files.layout import RawTable
from creditbench.portfolio.portfolio import Portfolio, Schema
from creditbench.portfolio.refused import Refused
from creditbench.portfolio.sample.partition import Partition, Status
from creditbench.portfolio.split_portfolio import SplitPortfolio
from creditbench.store import parts
from creditbench.store.blobs import Arrays, pack_arrays, pack_table, unpack_arrays, unpack_table
from creditbench.store.database import Database
from creditbench.store.tables import portfolio_values, run_books, runs
from creditbench.store.upgrades.loans import loans_of_release_1

_ARRAYS_OF_THE_REFUSED = ("is_tested", "per_loan", "periods")


def add_loans(connection: Connection, run: str, portfolio_id: str, loans: SplitPortfolio) -> None:
    """Store a run's loans, within the transaction that adds the run."""
    key = _add_values(connection, portfolio_id, loans.portfolio.table)
    partition = loans.partition
    arrays: Arrays = {"status": partition.status, "groups": partition.groups.astype("int32")}
    if partition.periods is not None:
        arrays["periods"] = partition.periods.astype("int32")
    if (refused := loans.refused) is not None:
        arrays["refused_key"] = np.array(_add_values(connection, portfolio_id, refused.table))
        arrays |= {f"refused_{name}": getattr(refused, name) for name in _ARRAYS_OF_THE_REFUSED}
    split = pack_arrays(arrays | {"outcomes": loans.portfolio.outcomes})
    connection.execute(insert(run_books), {"run_id": run, "schema": loans.schema, "split": split, "values_key": key})


def _add_values(connection: Connection, portfolio_id: str, table: pd.DataFrame) -> str:
    """Store typed values with the portfolio, once however many runs use them, and return their key."""
    values = pack_table(table)
    key = hashlib.sha256(values).hexdigest()
    values = parts.put(connection, values, f"values {portfolio_id} {key}", portfolio_id=portfolio_id)
    shared = {"portfolio_id": portfolio_id, "key": key, "parquet": values}
    connection.execute(sqlite.insert(portfolio_values).on_conflict_do_nothing(), shared)
    return key


def read_loans(database: Database, run: str, name: str, raw: RawTable) -> SplitPortfolio:
    """Read a run's loans back. `name` and `raw` are those of the run's portfolio."""
    query = select(run_books, runs.c.settings, runs.c.portfolio_id).join(runs).where(runs.c.id == run)
    stored = database.rows(query)[0]._asdict()
    schema, arrays = Schema(**stored["schema"]), unpack_arrays(stored["split"])
    if stored["values_key"] is None:
        return loans_of_release_1(name, raw, schema, arrays, stored["settings"]["split"]["seed"])
    table = _values(database, stored["portfolio_id"], stored["values_key"], schema)
    excluded = arrays["status"] == Status.EXCLUDED
    portfolio = Portfolio(name, raw.layout, schema, raw.cells, table, arrays["outcomes"], excluded)
    periods = arrays["periods"].astype("int64") if "periods" in arrays else None
    refused = None
    if "refused_key" in arrays:
        theirs = _values(database, stored["portfolio_id"], str(arrays["refused_key"]), schema)
        refused = Refused(theirs, **{name: arrays[f"refused_{name}"] for name in _ARRAYS_OF_THE_REFUSED})
    return SplitPortfolio(portfolio, Partition(arrays["status"], arrays["groups"].astype("int64"), periods), refused)


def _values(database: Database, portfolio_id: str, key: str, schema: Schema) -> pd.DataFrame:
    query = select(portfolio_values.c.parquet).filter_by(portfolio_id=portfolio_id, key=key)
    table = unpack_table(parts.whole(database, database.value(query)))
    # Parquet has no dates in seconds, and forgets the type of a column without categories.
    for column in map(schema.column, table):
        if column.kind == "date":
            table[column.name] = table[column.name].astype("datetime64[s]")
        elif column.kind == "category" and table[column.name].cat.categories.empty:
            table[column.name] = table[column.name].cat.set_categories(pd.Index([], dtype="str"))
    return table
