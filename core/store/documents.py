"""Models and versions as compressed JSON."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from creditbench.errors import InputError


@contextmanager
def reporting_damage() -> Iterator[None]:
    """SQLite has no checksums, so damage inside a blob shows only when it is unpacked."""
    try:
        yield
    except (OSError, ValueError, EOFError, zlib.error, zipfile.BadZipFile) as error:
        raise InputError(
            f"Part of the store is damaged ({error}). Restore it from a backup, or delete this run."
        ) from None


def pack_model(state: dict[str, Any]) -> bytes:
    """Write a model's state as compressed JSON."""
    return zlib.compress(json.dumps(state).encode(), 3)


@reporting_damage()
def unpack_model(blob: bytes) -> dict[str, Any]:
    """The reverse of `pack_model`."""
    return json.loads(zlib.decompress(blob))
