"""Tables and arrays as bytes, in open formats. Nothing is pickled."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from creditbench.store.documents import reporting_damage

Arrays = dict[str, NDArray[Any]]


def pack_table(table: pd.DataFrame) -> bytes:
    """Write a table as Parquet, without its index."""
    return table.to_parquet(compression="zstd", index=False)


@reporting_damage()
def unpack_table(blob: bytes) -> pd.DataFrame:
    """The reverse of `pack_table`."""
    return pd.read_parquet(io.BytesIO(blob))


def pack_arrays(arrays: Mapping[str, Any]) -> bytes:
    """Write arrays as NumPy's `.npz`."""
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


@reporting_damage()
def unpack_arrays(blob: bytes) -> Arrays:
    """The reverse of `pack_arrays`."""
    return dict(np.load(io.BytesIO(blob), allow_pickle=False))
