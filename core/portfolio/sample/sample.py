"""The rows that a scorer learns from, and their folds, which keep each borrower whole and never look ahead."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from creditbench.portfolio.sample.target import UNLABELLED, Outcomes
from creditbench.portfolio.split import Rows

# The positions to fit on, and the positions to hold out.
Fold = tuple[Rows, Rows]


@dataclass(frozen=True, eq=False)
class Sample:
    """Loans with their outcome, weight, borrower and date. Each array has a value for every row of `X`."""

    X: pd.DataFrame
    y: Outcomes
    weights: NDArray[np.float64] | None = None
    """How many loans each row stands for. None means one each."""
    borrowers: Rows | None = None
    """Rows that share a number stay together in any fold."""
    periods: Rows | None = None
    """The rank of each row's date. Where it is given, folds run forward in time."""
    example_groups: pd.Series | None = None
    """The groups that an LLM's examples are spread over, by the labels of `X`'s rows."""
    special_codes: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    """By column: the numbers that are codes, and no amounts."""
    public_levels: Mapping[str, Collection[str]] = field(default_factory=dict)
    """By column: the categories that point to no borrower, however few of these rows have them."""
    inferred: NDArray[np.bool_] | None = None
    """Marks refused applicants, whose outcomes were inferred. A model learns from them, but no count includes them."""
    texts: tuple[str, ...] = ()
    """The columns of `X` that are scored as text. They hold cleaned strings, and NaN for a blank."""

    def __len__(self) -> int:
        return len(self.y)

    def take(self, positions: Rows | NDArray[np.bool_]) -> "Sample":
        """The rows at these positions."""
        arrays = {name: getattr(self, name) for name in ("y", "weights", "borrowers", "periods", "inferred")}
        taken: dict[str, Any] = {name: values[positions] for name, values in arrays.items() if values is not None}
        return replace(self, X=self.X.iloc[positions], **taken)

    def labelled(self) -> "Sample":
        """The rows that have an outcome."""
        return self.take(self.y != UNLABELLED)

    def observed(self) -> "Sample":
        """The rows whose outcome, if they have one, was not inferred."""
        return self if self.inferred is None else self.take(~self.inferred)

    @property
    def is_observed(self) -> NDArray[np.bool_]:
        """Marks the `observed` rows."""
        return np.ones(len(self), dtype=bool) if self.inferred is None else ~self.inferred

    @property
    def is_judged(self) -> NDArray[np.bool_]:
        """The rows by which a blank counts as rare or a value as extreme: the labelled ones, or all if none is."""
        is_labelled = (self.y != UNLABELLED) & self.is_observed
        return is_labelled if is_labelled.any() else ~is_labelled

    @property
    def scarcer_outcomes(self) -> int:
        """The number of bad loans or of good ones, whichever is smaller."""
        outcomes = self.y[self.is_observed]
        return int(min((outcomes == 0).sum(), (outcomes == 1).sum()))

    @property
    def evidence_weights(self) -> NDArray[np.float64]:
        """The weights, scaled to average one. Against a prior, a row is one observation however many it stands for."""
        if self.weights is None:
            return np.ones(len(self))
        return self.weights / self.weights[self.is_observed].mean()

    @property
    def counts(self) -> NDArray[np.float64]:
        """The weights, scaled up if need be so that each observed row counts as one loan at least."""
        if self.weights is None:
            return np.ones(len(self))
        return self.weights / self.weights[self.is_observed].min(initial=1)

    def folds(self, count: int, seed: int) -> list[Fold]:
        """Positions to fit on and to hold out. A fold that would leave one outcome to fit on is left out."""
        borrowers = np.arange(len(self)) if self.borrowers is None else self.borrowers
        if self.periods is None:
            folds = _shuffled_folds(self.y, borrowers, count, seed)
        else:
            folds = _forward_folds(self.y, borrowers, self.periods, count)
        known = np.where(self.is_observed, self.y, UNLABELLED)
        return [(fit, held) for fit, held in folds if len(held) and {0, 1} <= set(np.unique(known[fit]))]


def _shuffled_folds(outcomes: Outcomes, groups: Rows, count: int, seed: int) -> list[Fold]:
    """Stratified by outcome, with every group whole. Unlabelled rows are fitted on, and never held out."""
    members = pd.Series(outcomes).groupby(groups, sort=False)
    worst = members.max().to_numpy()
    shuffled = np.random.default_rng(seed).permutation(len(worst))
    fold_of_group = np.empty(len(worst), dtype=np.int64)
    fold_of_group[shuffled[np.argsort(worst[shuffled], kind="stable")]] = np.arange(len(worst)) % count
    fold = np.where(outcomes == UNLABELLED, -1, fold_of_group[members.ngroup().to_numpy()])
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(count)]


def _forward_folds(outcomes: Outcomes, groups: Rows, periods: Rows, count: int) -> list[Fold]:
    """The latest first. The earliest loans are never held out, because nothing comes before them."""
    is_labelled = outcomes != UNLABELLED
    if not is_labelled.any():
        return []
    starts = np.unique(np.quantile(periods[is_labelled], np.arange(1, count + 1) / (count + 1), method="higher"))
    folds = []
    for start, end in zip(starts, [*starts[1:], np.inf], strict=True):
        is_earlier = periods < start
        is_new_borrower = ~np.isin(groups, groups[is_earlier])
        is_held = is_labelled & is_new_borrower & (periods >= start) & (periods < end)
        folds.append((np.flatnonzero(is_earlier), np.flatnonzero(is_held)))
    return folds[::-1]
