"""Tables, arrays and models as bytes, in open formats. Nothing is pickled."""

import io
import json
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


def pack_table(table: pd.DataFrame) -> bytes:
    """As Parquet, without its index."""
    return table.to_parquet(compression="zstd", index=False)


def unpack_table(blob: bytes) -> pd.DataFrame:
    """The reverse of `pack_table`."""
    return pd.read_parquet(io.BytesIO(blob))


def pack_arrays(arrays: Mapping[str, Any]) -> bytes:
    """As NumPy's `.npz`."""
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def unpack_arrays(blob: bytes) -> Arrays:
    """The reverse of `pack_arrays`."""
    return dict(np.load(io.BytesIO(blob), allow_pickle=False))


def pack_model(state: dict[str, Any]) -> bytes:
    """As compressed JSON."""
    return zlib.compress(json.dumps(state).encode(), 3)


def unpack_model(blob: bytes) -> dict[str, Any]:
    """The reverse of `pack_model`."""
    return json.loads(zlib.decompress(blob))
