"""Parquet files, and any other typed columns that Arrow can hold."""

from collections.abc import Callable
from decimal import Decimal
from functools import partial
from uuid import UUID

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from creditbench.portfolio.files.grid import number_text, text_column, unambiguous
from creditbench.portfolio.files.refusals import check_limit, check_unpacked, refused_if_damaged

SIGNATURE = b"PAR1"
_BYTES_A_VALUE = 8


def read_parquet(data: bytes) -> tuple[list[str], list[pd.Series]]:
    """The columns' names, and their cells."""
    with refused_if_damaged("The Parquet file is damaged: {}"):
        file = pq.ParquetFile(pa.BufferReader(data))
        check_limit("rows", file.metadata.num_rows)
        check_limit("columns", file.metadata.num_columns)
        table = compact_table(data, partial(check_unpacked, packed=len(data)))
        return table.column_names, [_arrow_text(column.combine_chunks()) for column in table.columns]


def compact_table(data: bytes, check_size: Callable[[int], None]) -> pa.Table:
    """Read a table. `check_size` is given the bytes that it would take, before they are taken, and may raise."""
    file = pq.ParquetFile(pa.BufferReader(data))
    check_size(_declared_bytes(file.metadata))
    # A text is stored once however often it occurs, and is kept so until its full size is known.
    leaves = [column.path for column in file.schema]
    table = pq.ParquetFile(pa.BufferReader(data), read_dictionary=leaves).read()
    check_size(sum(_spelled_out_bytes(chunk) for column in table.columns for chunk in column.chunks))
    table.validate(full=True)
    return table


def _declared_bytes(metadata: pq.FileMetaData) -> int:
    total = 0
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for position, chunk in enumerate(map(group.column, range(group.num_columns))):
            value_bytes = max(_BYTES_A_VALUE, metadata.schema.column(position).length)
            total += chunk.total_uncompressed_size + chunk.num_values * value_bytes
    return total


def _spelled_out_bytes(values: pa.Array) -> int:
    if pa.types.is_dictionary(values.type) and not pa.types.is_primitive(values.type.value_type):
        return pc.sum(pc.binary_length(values.dictionary).take(values.indices)).as_py() or 0
    if pa.types.is_struct(values.type):
        return sum(map(_spelled_out_bytes, values.flatten()))
    if pa.types.is_nested(values.type):
        return _spelled_out_bytes(values.values)
    return values.nbytes


def _arrow_text(values: pa.Array) -> pd.Series:
    """Typed values as cells that read back as the same values."""
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    kind = values.type
    is_plain = pa.types.is_primitive(kind) or pa.types.is_string(kind) or pa.types.is_large_string(kind)
    if not is_plain or pa.types.is_fixed_size_binary(kind):
        return text_column(pa.array(map(value_text, values.to_pylist()), pa.large_string()))
    text = text_column(pc.cast(values, pa.large_string()))
    if pa.types.is_floating(kind):
        touchy = text.str.contains(r"\.[0-9]{3}$|e\+")
        text[touchy] = [number_text(float(number)) for number in text[touchy]]
    return text


def frame_text(frame: pd.DataFrame) -> list[pd.Series]:
    """A data frame's columns as cells. A column of Python objects is written value by value."""
    cells = []
    for _, column in frame.items():
        if column.dtype == object:
            column = column.map(value_text, na_action="ignore").astype("str")
        cells.append(_arrow_text(pa.chunked_array([pa.array(column, from_pandas=True)]).combine_chunks()))
    return cells


def value_text(value: object) -> str:
    """One typed value as a cell."""
    if value is None:
        return ""
    if isinstance(value, float):
        return number_text(value)
    if isinstance(value, Decimal):
        return unambiguous(format(value, "f"))
    if isinstance(value, bytes):
        # Parquet holds a UUID as 16 bytes, and some writers hold text as bytes too.
        if len(value) == 16 and not value.isascii():
            return str(UUID(bytes=value))
        return value.decode(errors="backslashreplace")
    return str(value)
