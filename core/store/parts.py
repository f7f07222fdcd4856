"""Blobs too large for one of SQLite's rows, which hold 1 GB at most. Their own row then holds only a name."""

from sqlalchemy import Connection, delete, insert, select

from creditbench.store.database import Database
from creditbench.store.tables import blob_parts

PART_BYTES = 200_000_000
_IN_PARTS = b"in parts: "


def put(connection: Connection, blob: bytes, name: str, **owner: str | int) -> bytes:
    """What to store in the blob's place. `owner` is the key, such as a `run_id`, that its parts are deleted with."""
    connection.execute(delete(blob_parts).filter_by(name=name))
    if len(blob) <= PART_BYTES:
        return blob
    for number, start in enumerate(range(0, len(blob), PART_BYTES)):
        part = {"name": name, "number": number, "data": blob[start : start + PART_BYTES]}
        connection.execute(insert(blob_parts), part | owner)
    return _IN_PARTS + name.encode()


def whole(database: Database, stored: bytes) -> bytes:
    """The reverse of `put`."""
    if not stored.startswith(_IN_PARTS):
        return stored
    query = select(blob_parts.c.data).filter_by(name=stored.removeprefix(_IN_PARTS).decode())
    return b"".join(part.data for part in database.rows(query.order_by(blob_parts.c.number)))
