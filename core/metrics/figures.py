"""The figures whose intervals come from the bootstrap."""

import numpy as np

from creditbench.metrics.calibration import bin_index, ece
from creditbench.metrics.estimate import Floats
from creditbench.metrics.resamples import Resamples

_SMALLEST_PD = 1e-15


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


def ece_equal_width(loans: Resamples) -> Floats:
    """The expected calibration error over ten bins of equal width."""
    return ece(loans.outcomes, loans.scores, bin_index(loans.scores, "width"), loans.weights)


def ece_equal_count(loans: Resamples) -> Floats:
    """The expected calibration error over ten bins with as many loans each."""
    return ece(loans.outcomes, loans.scores, bin_index(loans.scores, "count", loans.sample_weights), loans.weights)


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
