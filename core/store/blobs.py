"""Tables, arrays and models as bytes, in open formats. Nothing is pickled."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from creditbench.errors import InputError

Arrays = dict[str, NDArray[Any]]


@contextmanager
def _reporting_damage() -> Iterator[None]:
    """SQLite has no checksums, so damage inside a blob shows only when it is unpacked."""
    try:
        yield
    except (OSError, ValueError, EOFError, zlib.error, zipfile.BadZipFile) as error:
        raise InputError(
            f"Part of the store is damaged ({error}). Restore it from a backup, or delete this run."
        ) from None


def pack_table(table: pd.DataFrame) -> bytes:
    """As Parquet, without its index."""
    return table.to_parquet(compression="zstd", index=False)


@_reporting_damage()
def unpack_table(blob: bytes) -> pd.DataFrame:
    """The reverse of `pack_table`."""
    return pd.read_parquet(io.BytesIO(blob))


def pack_arrays(arrays: Mapping[str, Any]) -> bytes:
    """As NumPy's `.npz`."""
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


@_reporting_damage()
def unpack_arrays(blob: bytes) -> Arrays:
    """The reverse of `pack_arrays`."""
    return dict(np.load(io.BytesIO(blob), allow_pickle=False))


def pack_model(state: dict[str, Any]) -> bytes:
    """As compressed JSON."""
    return zlib.compress(json.dumps(state).encode(), 3)


@_reporting_damage()
def unpack_model(blob: bytes) -> dict[str, Any]:
    """The reverse of `pack_model`."""
    return json.loads(zlib.decompress(blob))
