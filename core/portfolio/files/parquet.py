"""Parquet files."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from creditbench.errors import InputError
from creditbench.portfolio.files.grid import text_column, unambiguous
from creditbench.portfolio.files.limits import check_limit

SIGNATURE = b"PAR1"


def read_parquet(data: bytes) -> tuple[list[str], list[pd.Series]]:
    """The columns' names, and their cells."""
    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        check_limit("rows", file.metadata.num_rows)
        check_limit("columns", file.metadata.num_columns)
        check_limit("cells", file.metadata.num_rows * file.metadata.num_columns)
        table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"The Parquet file is damaged: {error}") from None
    return table.column_names, [arrow_text(column.combine_chunks()) for column in table.columns]


def arrow_text(values: pa.Array) -> pd.Series:
    """Typed values as cells that read back as the same values."""
    if pa.types.is_nested(values.type) or pa.types.is_binary(values.type):
        values = pa.array([None if value is None else str(value) for value in values.to_pylist()], pa.string())
    text = text_column(pc.cast(values, pa.large_string()))
    if pa.types.is_floating(values.type) or pa.types.is_decimal(values.type):
        touchy = text.str.contains(r"\.[0-9]{3}$|e\+")
        text[touchy] = [f"{float(n):.0f}" if "e+" in n else unambiguous(n) for n in text[touchy]]
    return text


def frame_text(frame: pd.DataFrame) -> list[pd.Series]:
    """A data frame's columns as cells. A column of mixed types is written value by value."""
    return [
        arrow_text(pa.array(column.map(_value_text) if column.dtype == object else column, from_pandas=True))
        for _, column in frame.items()
    ]


def _value_text(value: object) -> str:
    if value is None or value is pd.NA or value != value:
        return ""
    if isinstance(value, float):
        return unambiguous(repr(float(value)))
    return str(value)
