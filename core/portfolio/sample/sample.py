"""The rows that a scorer learns from."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from creditbench.portfolio.sample.folds import Fold, forward_folds, shuffled_folds
from creditbench.portfolio.sample.target import UNLABELLED, Outcomes
from creditbench.portfolio.split import Rows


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

    def __len__(self) -> int:
        return len(self.y)

    def take(self, positions: Rows | NDArray[np.bool_]) -> "Sample":
        """The rows at these positions."""
        arrays = {"y": self.y, "weights": self.weights, "borrowers": self.borrowers, "periods": self.periods}
        taken: dict[str, Any] = {name: values[positions] for name, values in arrays.items() if values is not None}
        return replace(self, X=self.X.iloc[positions], **taken)

    def labelled(self) -> "Sample":
        """The rows that have an outcome."""
        return self.take(self.y != UNLABELLED)

    @property
    def is_judged(self) -> NDArray[np.bool_]:
        """The rows by which a blank counts as rare or a value as extreme: the labelled ones, or all if none is."""
        is_labelled = self.y != UNLABELLED
        return is_labelled if is_labelled.any() else ~is_labelled

    @property
    def scarcer_outcomes(self) -> int:
        """The number of bad loans or of good ones, whichever is smaller."""
        return int(min((self.y == 0).sum(), (self.y == 1).sum()))

    @property
    def evidence_weights(self) -> NDArray[np.float64]:
        """The weights, scaled to average one. Against a prior, a row is one observation however many it stands for."""
        if self.weights is None:
            return np.ones(len(self))
        return self.weights / self.weights.mean()

    def folds(self, count: int, seed: int) -> list[Fold]:
        """Positions to fit on and to hold out. A fold that would leave one outcome to fit on is left out."""
        if self.borrowers is None:
            borrowers = np.arange(len(self))
        else:
            borrowers = self.borrowers
        if self.periods is None:
            return shuffled_folds(self.y, borrowers, count, seed)
        return forward_folds(self.y, borrowers, self.periods, count)
