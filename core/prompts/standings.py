"""Where a value stands among the training rows, in words. No outcome is used.

A small model cannot know whether an income of 135 is a lot. It does know what a very low income means.
"""

from bisect import bisect_right
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from creditbench.options import Options
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.values.bands import band_starts
from creditbench.prompts.serializations import NOT_PROVIDED, code_text

ORDINARY = "average"
WORDS = ("very low", "low", ORDINARY, "high", "very high")
# The shares of training rows at which one word gives way to the next.
_SHARES = (0.1, 0.3, 0.7, 0.9)
NONE = "none"


class Standing(Options):
    """What one column's training rows say about any value of it."""

    edges: tuple[float, ...] = ()
    """For numbers: the value from which each word after the first applies."""
    zero_means_none: bool = False
    special_codes: tuple[float, ...] = ()
    levels: dict[str, str] = Field(default_factory=dict)
    """For categories: the word for each level that is a band of numbers."""

    @classmethod
    def of(cls, column: Column, values: pd.Series) -> "Standing":
        """Learned from the column's training values."""
        present, codes = column.quantities(values).dropna(), column.special_codes
        if present.empty or column.kind == "text":
            return cls(special_codes=codes)
        if column.kind == "number":
            edges = _edges(present.to_numpy(float))
            return cls(edges=edges, zero_means_none=bool(present.min() >= 0), special_codes=codes)
        levels = present.astype(str)
        if not (starts := band_starts(levels.unique().tolist())):
            return cls()
        edges = _edges(levels.map(starts).dropna().to_numpy(float))
        return cls(levels={level: WORDS[bisect_right(edges, start)] for level, start in starts.items()})

    def word(self, value: Any) -> str:
        """One of `WORDS` for a number or a band of numbers. Any other category keeps its own text.

        >>> income = Standing.of(Column(name="i", label="i", kind="number"), pd.Series(range(100), dtype=float))
        >>> [income.word(value) for value in (0, 5, 20, 50, 80, 1000, None)]
        ['none', 'very low', 'low', 'average', 'high', 'very high', 'not provided']
        """
        if pd.isna(value):
            return NOT_PROVIDED
        if value in self.special_codes:
            return code_text(value)
        if not self.edges:
            return self.levels.get(str(value), str(value))
        if value == 0 and self.zero_means_none:
            return NONE
        return WORDS[bisect_right(self.edges, value)]


def _edges(numbers: np.ndarray) -> list[float]:
    """Equal values stand together at their middle rank, so a value that most rows have is never called high or low."""
    distinct, counts = np.unique(numbers, return_counts=True)
    middle_ranks = (np.cumsum(counts) - counts / 2) / len(numbers)
    between = [distinct[0], *((distinct[:-1] + distinct[1:]) / 2), np.nextafter(distinct[-1], np.inf)]
    return [float(between[place]) for place in np.searchsorted(middle_ranks, _SHARES)]
