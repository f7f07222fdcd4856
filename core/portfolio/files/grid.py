"""A file's cells as they lie, before any row is taken for a header."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from creditbench.portfolio.files.limits import check_limit

_ROWS_AT_A_TIME = 2_000


@dataclass(frozen=True)
class Grid:
    cells: pd.DataFrame
    """Text, stripped, with "" for a blank."""
    lines: NDArray[np.int64]
    """The line on which each row starts, counted from 1."""
    fields: NDArray[np.int64]

    @classmethod
    def of(cls, numbered_rows: Iterable[tuple[int, Sequence[str]]]) -> "Grid":
        source = iter(numbered_rows)
        tables, lines, fields = [], [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
        while chunk := list(islice(source, _ROWS_AT_A_TIME)):
            numbers, rows = zip(*chunk, strict=True)
            lines.append(np.array(numbers))
            fields.append(np.fromiter(map(len, rows), np.int64))
            check_limit("rows", numbers[-1])
            check_limit("columns", int(fields[-1].max()))
            columns = list(zip_longest(*rows, fillvalue="")) or [("",) * len(rows)]
            tables.append(pa.table({str(i): pa.array(c, pa.large_string()) for i, c in enumerate(columns)}))
        table = pa.concat_tables(tables, promote_options="default") if tables else pa.table({})
        cells = {i: text_column(column.combine_chunks()) for i, column in enumerate(table.columns)}
        return cls(pd.DataFrame(cells), np.concatenate(lines), np.concatenate(fields))


def text_column(strings: pa.Array) -> pd.Series:
    return pd.Series(strings.fill_null(""), dtype="str").str.strip()


def unambiguous(number: str) -> str:
    """A stored 1.234 is no thousand. A fourth decimal keeps it from reading as one."""
    whole, _, fraction = number.lstrip("-").partition(".")
    could_be_thousands = len(fraction) == 3 and fraction.isdigit() and len(whole) <= 3 and whole != "0"
    return number + "0" if could_be_thousands else number
