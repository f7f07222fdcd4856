"""Unpacking an archive into a store of its own, where it can be checked before anything else is touched.

The tables come from this release's migrations. The file gives only values, so it cannot bring a trigger or a view.
"""

import hashlib
import io
import json
import math
import re
import shutil
import sqlite3
import zipfile
import zlib
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import LargeBinary, select

from creditbench.errors import InputError
from creditbench.lending.version import check_name, name_and_number
from creditbench.messages import listing
from creditbench.portfolio.files.parquet import compact_table
from creditbench.prompts.settings import VARIANTS
from creditbench.store import parts
from creditbench.store.archives.file import (
    MOST_UNPACKED,
    ArchiveFile,
    DamagedArchiveError,
    OversizedArchiveError,
    blaming_the_archive,
)
from creditbench.store.archives.portable import Portable
from creditbench.store.archives.rows import insert_row
from creditbench.store.database import Database, create_in_format
from creditbench.store.store import Store
from creditbench.store.tables import metadata, portfolio_values

# A run's id names its lock file.
_RUN_ID = re.compile("[0-9a-f]{8}")
# Far below the number at which SQLite could give no next one.
_LARGEST_INTEGER = 10**12
_ALWAYS_A_TABLE, _MOST_TABLE_EXPANSION = 1 << 30, 500
_PIECE = 1 << 24
# Its own store, the log of that store's migration, and its rows in the real one with their log.
_COPIES_ON_DISK = 4


def staged(archive: ArchiveFile, folder: Path) -> Store:
    """Return a store in that new folder with the archive's rows, in today's format. Raises for what does not fit."""
    needed = _COPIES_ON_DISK * archive.unpacked
    if needed > shutil.disk_usage(folder.parent).free:
        raise InputError(f"This needs {needed / 1e9:.1f} GB of free space on the store's disk. Make room first.")
    with blaming_the_archive("its rows"):
        _load(archive, create_in_format(folder, archive.store_format))
        store = Store(folder)
        _check_links(store.database)
        _check_blobs(archive, store.database)
    return store


def _load(archive: ArchiveFile, file: Path) -> None:
    portable = Portable(json.loads(row["settings"]) for table, row in archive.rows() if table == "runs")
    with closing(sqlite3.connect(file)) as connection:
        kinds = _column_kinds(connection)
        for table, archived in archive.rows():
            if (row := portable.row(table, archived)) is None:
                continue
            if table not in kinds or row.keys() - kinds[table].keys():
                raise DamagedArchiveError(f"it has a table or a column that the store has not, in {table!r}")
            for name, value in row.items():
                if value is not None and not _is_of_kind(value, kinds[table][name]):
                    raise DamagedArchiveError(f"{table}.{name} holds a value of the wrong kind")
            insert_row(connection, table, row)
        connection.commit()


def _column_kinds(connection: sqlite3.Connection) -> dict[str, dict[str, str]]:
    tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    return {
        table: dict(connection.execute("SELECT name, type FROM pragma_table_info(?)", [table]))
        for table in tables - {"alembic_version", "sqlite_sequence"}
    }


def _is_of_kind(value: Any, kind: str) -> bool:
    """SQLite itself would keep anything in any column."""
    match kind:
        case "BLOB":
            return isinstance(value, bytes)
        case "FLOAT":
            return isinstance(value, int | float) and math.isfinite(value)
        case "INTEGER" | "BOOLEAN":
            return isinstance(value, int) and 0 <= value <= _LARGEST_INTEGER
        case "JSON":
            return isinstance(value, str) and isinstance(json.loads(value), dict | list | None)
    return isinstance(value, str)


def _check_links(database: Database) -> None:
    """Each row must belong to the one portfolio or to its versions, so that none can attach itself to other work."""
    with database.connect() as connection:

        def column(query: str) -> list[Any]:
            return [value for (value,) in connection.execute(query)]

        if len(column("SELECT id FROM portfolios")) != 1:
            raise DamagedArchiveError("it does not hold exactly one portfolio")
        if orphan := connection.execute("PRAGMA foreign_key_check").fetchone():
            raise DamagedArchiveError(f"an entry of {orphan[0]} belongs to nothing in it")
        if column("SELECT key FROM calls WHERE key NOT IN (SELECT key FROM call_uses) LIMIT 1"):
            raise DamagedArchiveError("it holds an LLM call that its portfolio did not use")
        if not all(map(_RUN_ID.fullmatch, column("SELECT id FROM runs"))):
            raise DamagedArchiveError("a run has no valid id")
        if set(column("SELECT name FROM prompt_variants")) & set(VARIANTS):
            raise DamagedArchiveError("a prompt variant has the name of a built-in one")
        versions = {
            model: (name, number) for model, name, number in connection.execute("SELECT id, name, number FROM versions")
        }
        if any(name_and_number(model) != stated for model, stated in versions.items()):
            raise DamagedArchiveError("a version's id is not its name and its number")
        names = {name for name, _ in versions.values()}
        for name, model in connection.execute("SELECT name, version_id FROM promotions"):
            if name not in names or (model and versions[model][0] != name):
                raise DamagedArchiveError("a promotion is not that of one of its versions")


def _check_blobs(archive: ArchiveFile, database: Database) -> None:
    """Blobs are packed themselves, so each is measured before anything unpacks it."""
    for table in metadata.sorted_tables:
        for column in table.c:
            if not isinstance(column.type, LargeBinary) or table.name == "blob_parts":
                continue
            with database.engine.connect() as connection, blaming_the_archive(f"an entry of {table.name}"):
                for stored in filter(None, connection.scalars(select(column))):
                    MEASURES[column.name](archive, parts.whole(database, stored))
    # A later run that reads the cells alike finds its values by this hash.
    with database.engine.connect() as connection:
        for key, stored in connection.execute(select(portfolio_values.c.key, portfolio_values.c.parquet)):
            if hashlib.sha256(parts.whole(database, stored)).hexdigest() != key:
                raise DamagedArchiveError("a run's values are not those that were stored")


def _measure_table(archive: ArchiveFile, blob: bytes) -> None:
    limit = min(MOST_UNPACKED, max(_ALWAYS_A_TABLE, _MOST_TABLE_EXPANSION * archive.size))
    compact_table(blob, partial(_check_table_size, limit=limit))


def _check_table_size(size: int, limit: int) -> None:
    if size > limit:
        raise OversizedArchiveError("one of its tables would unpack to", size, limit)


def _measure_arrays(archive: ArchiveFile, blob: bytes) -> None:
    members = zipfile.ZipFile(io.BytesIO(blob)).infolist()
    if any(member.compress_type != zipfile.ZIP_STORED for member in members):
        raise DamagedArchiveError("it holds compressed arrays, which no release writes")
    # Members may overlap.
    archive.count_unpacked(max(0, sum(member.file_size for member in members) - len(blob)))


def _measure_document(archive: ArchiveFile, blob: bytes) -> None:
    stream = zlib.decompressobj()
    while not stream.eof and (piece := stream.decompress(blob, _PIECE)):
        archive.count_unpacked(len(piece))
        blob = stream.unconsumed_tail
    if not stream.eof:
        raise DamagedArchiveError("a model is cut short")


# By the name of a column of blobs.
MEASURES: dict[str, Callable[[ArchiveFile, bytes], None]] = {
    "parquet": _measure_table,
    "split": _measure_arrays,
    "arrays": _measure_arrays,
    "model": _measure_document,
    "document": _measure_document,
}


def rename_versions(database: Database, names: Mapping[str, str]) -> None:
    """Give the versions of each of these names another, with their numbers, their logs and their promotions."""
    keys = [key for table in metadata.sorted_tables for key in table.foreign_keys]
    links = [key.parent for key in keys if key.column.table.name == "versions"]
    with database.connect() as connection:
        for old, new in names.items():
            held = sorted({name for (name,) in connection.execute("SELECT name FROM versions")})
            if old not in held:
                raise InputError(f"The archive has no version named {old!r}. Its names: {listing(held) or 'none'}.")
            if check_name(new) in held:
                raise InputError(f"The archive has versions named {new!r} already. Choose another name.")
            for model, number in connection.execute("SELECT id, number FROM versions WHERE name = ?", [old]).fetchall():
                for column in (metadata.tables["versions"].c.id, *links):
                    change = f"UPDATE {column.table.name} SET {column.name} = ? WHERE {column.name} = ?"
                    connection.execute(change, [f"{new}@{number}", model])
            for table in ("versions", "promotions"):
                connection.execute(f"UPDATE {table} SET name = ? WHERE name = ?", [new, old])
