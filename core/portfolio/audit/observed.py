"""A column on a sample of training rows, and the measures by which two such columns are compared."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.sample.target import Outcomes

Numbers = NDArray[np.float64]

FEWEST_ROWS = 20
_MOST_GROUPS = 60
# Beyond this, squares and ratios would overflow.
_LARGEST = 1e30


@dataclass(frozen=True, eq=False)
class Observed:
    """`numbers` holds a date as its day, a category as its code, and a blank as NaN."""

    column: Column
    numbers: Numbers
    whole: str | None = None
    """For a share: the name of the column that it is a share of."""

    @classmethod
    def of(cls, column: Column, values: pd.Series) -> Self:
        """Turn a column's typed values into numbers."""
        if column.kind == "number":
            return cls(column, values.to_numpy(float).clip(-_LARGEST, _LARGEST))
        if column.kind == "date":
            days = values.to_numpy("datetime64[D]") - np.datetime64(0, "D")
            return cls(column, days / np.timedelta64(1, "D"))
        codes = pd.factorize(values)[0]
        return cls(column, np.where(codes < 0, np.nan, codes))

    @property
    def name(self) -> str:
        """The column's name."""
        return self.column.name

    @property
    def is_ordered(self) -> bool:
        """Whether it holds numbers or dates."""
        return self.column.kind != "category"

    @cached_property
    def is_filled(self) -> NDArray[np.bool_]:
        """Marks the rows that are not blank."""
        return ~np.isnan(self.numbers)

    @cached_property
    def filled(self) -> Numbers:
        """The values that are not blank."""
        return self.numbers[self.is_filled]

    @cached_property
    def _tally(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Each filled row's place among the distinct values, and how often each of those occurs."""
        _, places, counts = np.unique(self.filled, return_inverse=True, return_counts=True)
        return places, counts

    @property
    def distinct(self) -> int:
        """The number of different values."""
        return len(self._tally[1])

    @property
    def varies(self) -> bool:
        """Whether enough rows differ from the commonest value for a likeness to be more than chance."""
        return bool(len(self.filled) - self._tally[1].max(initial=0) >= FEWEST_ROWS)

    @property
    def is_continuous(self) -> bool:
        """Whether it has too many numbers for each to be a group."""
        return self.is_ordered and self.distinct > _MOST_GROUPS

    @cached_property
    def ranks(self) -> Numbers:
        """From 0 to 1. Equal values share their middle rank, and a blank has none."""
        places, counts = self._tally
        ranks = np.full(len(self.numbers), np.nan)
        ranks[self.is_filled] = (np.cumsum(counts) - counts / 2)[places] / len(places)
        return ranks

    @cached_property
    def groups(self) -> NDArray[np.intp]:
        """Each row's value or band, numbered from 1, and 0 for a blank. The rarest categories share one group."""
        places, counts = self._tally
        groups = np.zeros(len(self.numbers), dtype=np.intp)
        if self.is_continuous:
            groups[self.is_filled] = 1 + self.ranks[self.is_filled] * _MOST_GROUPS
        else:
            by_frequency = np.argsort(np.argsort(-counts, kind="stable"))
            groups[self.is_filled] = 1 + np.minimum(by_frequency, _MOST_GROUPS)[places]
        return groups

    def over(self, whole: "Observed") -> "Observed":
        """As a share of another column. It is blank where that one is not positive."""
        divisors = np.where(whole.numbers > 1 / _LARGEST, whole.numbers, np.nan)
        return Observed(self.column, self.numbers / divisors, whole.name)


def rank_correlation(first: Observed, second: Observed) -> float:
    """The correlation of two columns' ranks on the rows that have both, or 0 if those are too few or all alike."""
    rows = first.is_filled & second.is_filled
    if np.count_nonzero(rows) < 2 * FEWEST_ROWS:
        return 0.0
    a, b = first.ranks[rows], second.ranks[rows]
    if not np.ptp(a) or not np.ptp(b):
        return 0.0
    a, b = a - a.mean(), b - b.mean()
    return float(a @ b / np.sqrt((a @ a) * (b @ b)))


def variance_explained(ordered: Observed, by: Observed) -> float:
    """The share of the variance of one column's ranks that lies between the other's groups, adjusted for chance."""
    rows = ordered.is_filled & by.is_filled
    ranks, groups = ordered.ranks[rows], by.groups[rows]
    sizes = np.bincount(groups)
    spare_rows = len(ranks) - np.count_nonzero(sizes)
    if spare_rows < 2 * FEWEST_ROWS or not np.ptp(ranks):
        return 0.0
    means = np.bincount(groups, ranks) / np.maximum(sizes, 1)
    within = np.sum((ranks - means[groups]) ** 2) / spare_rows
    return float(1 - within / ranks.var(ddof=1))


def errors_saved(counts: NDArray[np.intp]) -> float:
    """Goodman and Kruskal's lambda: the share of wrong guesses at a table's column that knowing the row saves.

    Each loan is guessed from the other loans, so a row of the table that holds one loan saves nothing.
    """
    wrong_without = counts.sum() - counts.sum(axis=0).max()
    if wrong_without < FEWEST_ROWS:
        return 0.0
    second, first = np.sort(counts, axis=1)[:, -2:].T
    wrong_with = counts.sum() - first[first > second + 1].sum()
    return float(1 - wrong_with / wrong_without)


def auc(scores: Numbers, outcomes: Outcomes) -> float:
    """The AUC of scores without blanks. Both outcomes must occur."""
    ranks = pd.Series(scores).rank().to_numpy()
    return float(0.5 + (ranks[outcomes == 1].mean() - ranks[outcomes == 0].mean()) / len(scores))


def auc_by_chance(outcomes: Outcomes) -> float:
    """How far from 0.5 chance can carry an AUC on these loans: four standard errors."""
    good, bad = np.bincount(outcomes, minlength=2)
    if not good or not bad:
        return np.inf
    return float(4 * np.sqrt((1 / good + 1 / bad) / 12))
