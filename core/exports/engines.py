"""Running an export on the engines that are at hand, and checking what it gives."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from importlib.util import find_spec
from typing import Any

from creditbench.errors import InputError
from creditbench.exports.cases import Case
from creditbench.exports.program import Program
from creditbench.exports.sql import quoted_name
from creditbench.exports.sql_tables import TABLE
from creditbench.lending.policy import APPROVALS
from creditbench.lending.version import PD_TOLERANCE
from creditbench.models.synthetic import Record
from creditbench.sqlite_version import require_sqlite

_SQL_TYPES = {"number": "DOUBLE PRECISION", "date": "DATE"}
# The query needs MATERIALIZED, and the mathematical functions.
_OLDEST_SQLITE = (3, 35)


def has_engine(dialect: str) -> bool:
    """Whether the dialect can be run here. SQLite comes with Python, and DuckDB may be installed."""
    return dialect == "sqlite" or (dialect == "duckdb" and find_spec("duckdb") is not None)


def run_query(query: str, dialect: str, program: Program, keys: Sequence[str], records: list[Record]) -> list[Record]:
    """Run it on these records, in a database in memory. The results are under the program's own names for them."""
    types = dict.fromkeys(keys, "TEXT") | {c.name: _SQL_TYPES.get(c.kind, "TEXT") for c in program.inputs}
    columns = ", ".join(f"{quoted_name(name, dialect)} {kind}" for name, kind in types.items())
    connect: Any = sqlite3.connect
    if dialect == "duckdb":
        import duckdb

        connect = duckdb.connect
    else:
        require_sqlite(_OLDEST_SQLITE, "Checking a SQL export")
    try:
        with closing(connect(":memory:")) as connection:
            connection.execute(f"CREATE TABLE {TABLE} ({columns})")
            insert = f"INSERT INTO {TABLE} VALUES ({', '.join('?' * len(types))})"
            connection.executemany(insert, [[record.get(name) for name in types] for record in records])
            rows = connection.execute(query).fetchall()
    except Exception as error:
        raise InputError(f"This model cannot be exported as SQL. The database says: {str(error)[:300]}") from error
    return [dict(zip(program.outputs, row[len(keys) :], strict=False)) for row in rows]


def largest_gap(cases: list[Case], results: list[Record], engine: str) -> float:
    """The largest difference in PD. Raises unless every result is the expected one."""
    for case, result in zip(cases, results, strict=True):
        for name, expected in case.expected.items():
            if not _agrees(expected, result[name], _tolerance(name, case)):
                raise _unequal(case, name, result[name], engine)
    return max(abs(case.expected["pd"] - result["pd"]) for case, result in zip(cases, results, strict=True))


def check_awkward(cases: list[Case], results: list[Record], engine: str) -> None:
    """Raises if one of these applicants is approved whom the app does not approve, or declined whom it does."""
    for case, result in zip(cases, results, strict=True):
        expected, found = case.expected["decision"], result["decision"]
        if found not in (expected, "refer") and (expected in APPROVALS or found in APPROVALS):
            raise _unequal(case, "decision", found, engine)


def _unequal(case: Case, name: str, found: Any, engine: str) -> InputError:
    return InputError(
        f"Nothing was written, because the export does not equal the model: {engine} gives the {name} "
        f"{found!r} and not {case.expected[name]!r} for the synthetic applicant {case.applicant}."
    )


def _tolerance(name: str, case: Case) -> float:
    if name == "expected_loss":
        return PD_TOLERANCE * (case.expected["amount_offered"] or 0)
    return PD_TOLERANCE if name in ("pd", "rate") else 0.001


def _agrees(expected: float | str | None, found: Any, tolerance: float) -> bool:
    if expected is None or isinstance(expected, str) or found is None:
        return expected == found
    return abs(expected - found) <= tolerance
