"""A file's cells as they lie, before any row is taken for a header."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from creditbench.portfolio.files.refusals import check_limit

_CELLS_AT_A_TIME = 50_000


@dataclass(frozen=True)
class Grid:
    """Rows of cells. `fields` counts each row's, because a row may be shorter than the grid is wide."""

    cells: pd.DataFrame
    """Text, stripped, with "" for a blank."""
    lines: NDArray[np.int64]
    """The line on which each row starts, counted from 1."""
    fields: NDArray[np.int64]

    @classmethod
    def of(cls, numbered_rows: Iterable[tuple[int, Sequence[str]]]) -> "Grid":
        """Build a grid from rows, each with the line that it starts on."""
        # All cells go into one flat array; a list for each row would keep the garbage collector busy.
        chunks, pending, lines, counts = [], list[str](), [], []
        for line, row in numbered_rows:
            lines.append(line)
            counts.append(len(row))
            pending += row
            if len(pending) > _CELLS_AT_A_TIME:
                check_limit("rows", line)
                chunks.append(pa.array(pending, pa.large_string()))
                pending = []
        flat = pa.concat_arrays([*chunks, pa.array(pending, pa.large_string())])
        fields = np.array(counts, dtype=np.int64)
        width, starts = int(fields.max(initial=0)), np.cumsum(fields) - fields
        check_limit("columns", width)
        check_limit("cells", width * len(fields))
        cells = {i: text_column(flat.take(pa.array(starts + i, mask=fields <= i))) for i in range(width)}
        return cls(pd.DataFrame(cells, index=pd.RangeIndex(len(fields))), np.array(lines, dtype=np.int64), fields)


def text_column(strings: pa.Array) -> pd.Series:
    """Stripped cells, with an empty text for a blank."""
    return pd.Series(strings.fill_null(""), dtype="str").str.strip()


def unambiguous(number: str) -> str:
    """Give a stored number such as 1.234 a fourth decimal, which keeps it from being read as a thousand."""
    whole, _, fraction = number.lstrip("-").partition(".")
    could_be_thousands = len(fraction) == 3 and fraction.isdigit() and len(whole) <= 3 and whole != "0"
    return number + "0" if could_be_thousands else number


def number_text(number: float) -> str:
    """A stored number as a cell that can be read in only one way."""
    if number.is_integer():
        return str(int(number))
    return unambiguous(repr(float(number)))
