"""Scored loans under many resamples at once, which is what a figure is computed from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from creditbench.metrics.estimate import Floats, Weights


@dataclass(frozen=True)
class Resamples:
    """Scored loans, riskiest first. A figure computed from them has one value for each row of `weights`."""

    outcomes: NDArray[np.int64]
    scores: Floats
    weights: Floats
    """A row for each resample: how often it holds each loan."""
    threshold: float | None
    """The PD from which a loan is declined; None where the scores are no probabilities."""
    sample_weights: Weights = None
    """Each loan's own weight, which `weights` includes."""

    def mean(self, values: Floats) -> Floats:
        """Average a value for each loan, in each resample."""
        return self.weights @ values / self.weights.sum(axis=1)

    @cached_property
    def from_the_top(self) -> tuple[Floats, Floats]:
        """Down to each distinct score: the number of loans, and of bad ones."""
        last_of_tie = np.append(self.scores[1:] != self.scores[:-1], True)
        loans = np.cumsum(self.weights, axis=1)
        bad = np.cumsum(self.weights * self.outcomes, axis=1)
        return loans[:, last_of_tie], bad[:, last_of_tie]

    @cached_property
    def confusion(self) -> Floats:
        """Four rows: good and approved, good and declined, bad and approved, bad and declined."""
        assert self.threshold is not None
        return (self.weights @ np.eye(4)[2 * self.outcomes + (self.scores >= self.threshold)]).T
