"""Keeping single borrowers out of a report, which travels in a model's file."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from creditbench.metrics.estimate import Estimate, Floats
from creditbench.portfolio.rare_values import FEWEST_SHARING

WITHHELD = Estimate.undefined(f"under {FEWEST_SHARING} loans")


def without_small_figures(table: pd.DataFrame, count: str, *figures: str) -> pd.DataFrame:
    """Blank these figures in each row that counts a few loans, where they would tell what became of one."""
    if table.empty:
        return table
    is_small = table[count].between(1, FEWEST_SHARING - 1)
    blanked = {}
    for name in table.columns.intersection(figures):
        blank = WITHHELD if isinstance(table[name].iloc[0], Estimate) else None
        cells = [blank if small else cell for cell, small in zip(table[name].astype(object), is_small, strict=True)]
        blanked[name] = pd.Series(cells, table.index, dtype=object)
    return table.assign(**blanked)


def pooled(values: Floats, fewest: int = FEWEST_SHARING) -> NDArray[np.intp]:
    """Number each value's band, from the lowest. A band ends once it has `fewest`, and equal values stay together.

    >>> pooled(np.array([1, 2, 2, 3, 4, 5]), fewest=2).tolist()
    [0, 0, 0, 1, 1, 1]
    """
    _, levels, counts = np.unique(values, return_inverse=True, return_counts=True)
    totals = np.cumsum(counts)
    ends = []
    end = np.searchsorted(totals, fewest)
    while end < len(totals) and len(values) - totals[end] >= fewest:
        ends.append(end)
        end = np.searchsorted(totals, totals[end] + fewest)
    return np.searchsorted(ends, levels)
