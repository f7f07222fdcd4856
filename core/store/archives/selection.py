"""Which rows of the store belong to one portfolio."""

import json
from collections.abc import Collection, Iterator
from sqlite3 import Connection

from sqlalchemy import Table

from creditbench.store.archives.portable import Portable
from creditbench.store.archives.rows import Row, read_rows
from creditbench.store.database import Database
from creditbench.store.tables import metadata

_OWN_VERSIONS = "id IN (SELECT value FROM json_each(:versions))"
# A table that is not named here belongs to whatever its foreign keys point at.
_CONDITIONS = {
    "portfolios": "id = :portfolio",
    "versions": _OWN_VERSIONS,
    "promotions": f"name IN (SELECT name FROM versions WHERE {_OWN_VERSIONS}) ORDER BY id",
    "calls": "key IN (SELECT key FROM call_uses WHERE portfolio_id = :portfolio)",
    "prompt_variants": "name IN (SELECT value FROM json_each(:variants))",
    # They can be worked out again.
    "text_vectors": "FALSE",
}
_SUCCEEDED = "A version of another portfolio took its place."


def condition(table: Table) -> str:
    """Return the SQL that picks a portfolio's rows of the table. It is empty if nothing ties the two."""
    if table.name in _CONDITIONS:
        return _CONDITIONS[table.name]
    links = []
    for key in table.foreign_keys:
        owner = key.column.table
        links.append(f'"{key.parent.name}" IN (SELECT "{key.column.name}" FROM {owner.name} WHERE {condition(owner)})')
    return " OR ".join(sorted(links))


def rows_of(database: Database, portfolio: str, versions: Collection[str]) -> Iterator[tuple[str, Row]]:
    """Yield the rows of a portfolio and of these versions as they are at one moment, each with its table's name."""
    with database.connect() as connection:
        connection.execute("BEGIN")
        settings = _settings(connection, portfolio)
        portable = Portable(settings)
        variants = [name for each in settings for name in [each["prompt"]["variant"], *each.get("prompts", ())]]
        wanted = {"portfolio": portfolio, "versions": json.dumps(list(versions)), "variants": json.dumps(variants)}
        for table in metadata.sorted_tables:
            rows = read_rows(connection, f"SELECT * FROM {table.name} WHERE {condition(table)}", wanted)
            if table.name == "promotions":
                rows = _own_promotions(rows, versions)
            for row in rows:
                if travelling := portable.row(table.name, row):
                    yield table.name, travelling


def _settings(connection: Connection, portfolio: str) -> list[Row]:
    found = connection.execute("SELECT settings FROM runs WHERE portfolio_id = ? ORDER BY created", [portfolio])
    return [json.loads(text) for (text,) in found]


def _own_promotions(entries: Iterator[Row], versions: Collection[str]) -> Iterator[Row]:
    """A name may pass to a version of another portfolio. The one that it left must not come back as live."""
    live_names = set()
    for entry in entries:
        if entry["version_id"] in versions:
            live_names.add(entry["name"])
            yield entry
        elif entry["name"] in live_names:
            live_names.remove(entry["name"])
            if entry["version_id"]:
                yield entry | {"action": "undo", "version_id": None, "reason": _SUCCEEDED}
            else:
                yield entry
