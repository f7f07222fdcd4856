"""The best monotone way to join a row of narrow bins, found exactly by dynamic programming."""

import numpy as np
from scipy.special import xlogy

from creditbench.binning.evidence import Tally


def best_cuts(narrow: Tally, sign: int, fewest_loans: float, cut_cost: float) -> tuple[list[int], float]:
    """The narrow bins at which a new bin starts, and how well the result fits.

    The bad rate rises from bin to bin if `sign` is 1, and falls if it is -1. The fit is the log-likelihood of the
    outcomes, less `cut_cost` for each bin.
    """
    size = len(narrow.bad)
    # Each square array is about the bin that runs from its row's narrow bin up to, but without, its column's.
    bad, good = (
        np.maximum(-np.subtract.outer(ends, ends), 0) for ends in map(_running_total, (narrow.bad, narrow.good))
    )
    loans = bad + good
    rate = bad / np.maximum(loans, 1e-300)
    gain = np.where(loans >= fewest_loans, xlogy(bad, rate) + xlogy(good, 1 - rate * (1 - 1e-15)) - cut_cost, -np.inf)

    best, earlier = gain.copy(), np.zeros(gain.shape, dtype=int)
    for start in range(1, size):
        keeps_the_trend = sign * np.subtract.outer(rate[:start, start], rate[start]) < -1e-12
        before = np.where(keeps_the_trend, best[:start, [start]], -np.inf)
        best[start], earlier[start] = gain[start] + before.max(axis=0), before.argmax(axis=0)

    start, end = int(best[:size, size].argmax()), size
    fit, cuts = float(best[start, end]), []
    while start:
        cuts.append(start)
        start, end = int(earlier[start, end]), start
    return cuts[::-1], fit


def _running_total(counts: np.ndarray) -> np.ndarray:
    return np.append(0.0, np.cumsum(counts))
