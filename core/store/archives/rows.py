"""Rows exactly as SQLite holds them, one at a time. JSON stays text, so a copy changes nothing."""

from collections.abc import Iterator, Mapping
from sqlite3 import Connection
from typing import Any

Row = dict[str, Any]


def read_rows(connection: Connection, query: str, parameters: Mapping[str, Any] | None = None) -> Iterator[Row]:
    """Yield what the query finds."""
    cursor = connection.execute(query, parameters or {})
    names = [name for name, *_ in cursor.description]
    for values in cursor:
        yield dict(zip(names, values, strict=True))


def insert_row(connection: Connection, table: str, row: Row) -> None:
    """Add a row. The caller answers for the names of the table and the columns, which become part of the statement."""
    names = ", ".join(f'"{name}"' for name in row)
    marks = ", ".join("?" * len(row))
    connection.execute(f'INSERT INTO "{table}" ({names}) VALUES ({marks})', list(row.values()))
