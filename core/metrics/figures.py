"""The figures whose intervals come from the bootstrap, and the resampled loans that they are computed from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from creditbench.metrics.calibration import BINS, Binning, bin_index
from creditbench.metrics.estimate import Floats, Weights

_SMALLEST_PD = 1e-15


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


def ks(loans: Resamples) -> Floats:
    """The widest gap between the shares of bad and of good loans above a score."""
    everyone, bad = loans.from_the_top
    good = everyone - bad
    return np.abs(bad / bad[:, -1:] - good / good[:, -1:]).max(axis=1)


def average_precision(loans: Resamples) -> Floats:
    """The share of bad loans above a score, averaged over the bad loans' scores."""
    everyone, bad = loans.from_the_top
    precision = np.nan_to_num(bad / everyone)
    return (np.diff(bad / bad[:, -1:], prepend=0, axis=1) * precision).sum(axis=1)


def brier(loans: Resamples) -> Floats:
    """The mean squared gap between PD and outcome."""
    return loans.mean((loans.scores - loans.outcomes) ** 2)


def log_loss(loans: Resamples) -> Floats:
    """The mean negative log-likelihood."""
    likelihood = np.where(loans.outcomes, loans.scores, 1 - loans.scores)
    return loans.mean(-np.log(np.maximum(likelihood, _SMALLEST_PD)))


def ece(loans: Resamples, binning: Binning) -> Floats:
    """The expected calibration error over ten bins, of equal width or with as many loans each."""
    bins = bin_index(loans.scores, binning, loans.sample_weights)
    gaps = np.eye(BINS)[bins] * (loans.scores - loans.outcomes)[:, None]
    return np.abs(loans.weights @ gaps).sum(axis=1) / loans.weights.sum(axis=1)


def f1(loans: Resamples) -> Floats:
    """The F1 score, with the bad outcome as the positive class."""
    _, fp, fn, tp = loans.confusion
    return 2 * tp / (2 * tp + fp + fn)


def _f1_of_the_good(loans: Resamples) -> Floats:
    tn, fp, fn, _ = loans.confusion
    return 2 * tn / (2 * tn + fp + fn)


def macro_f1(loans: Resamples) -> Floats:
    """The mean of both outcomes' F1."""
    return (f1(loans) + _f1_of_the_good(loans)) / 2


def weighted_f1(loans: Resamples) -> Floats:
    """Both outcomes' F1, weighted by how common they are."""
    rate = loans.mean(loans.outcomes.astype(float))
    return np.nan_to_num(f1(loans)) * rate + np.nan_to_num(_f1_of_the_good(loans)) * (1 - rate)
