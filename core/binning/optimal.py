"""The best way to join a row of narrow bins, monotone or with one turn, found exactly by dynamic programming."""

import numpy as np
from scipy.special import xlogy

from creditbench.binning.evidence import Tally


def best_cuts(
    narrow: Tally, sign: int, fewest_loans: float, cut_cost: float, may_turn: bool = False
) -> tuple[list[int], float]:
    """The narrow bins at which a new bin starts, and how well the result fits.

    The bad rate rises from bin to bin if `sign` is 1, and falls if it is -1. If it `may_turn`, it can run the other way
    from some bin on. The fit is the log-likelihood of the outcomes, less `cut_cost` for each bin.
    """
    size = len(narrow.bad)
    # Each square array is about the bin that runs from its row's narrow bin up to, but without, its column's.
    bad, good = (
        np.maximum(-np.subtract.outer(ends, ends), 0) for ends in map(_running_total, (narrow.bad, narrow.good))
    )
    loans = bad + good
    rate = bad / np.maximum(loans, 1e-300)
    gain = np.where(loans >= fewest_loans, xlogy(bad, rate) + xlogy(good, 1 - rate * (1 - 1e-15)) - cut_cost, -np.inf)

    # A bin lies on the leg before the turn or on the one after it, and follows a bin of the same leg or an earlier one.
    trends = [sign, -sign] if may_turn else [sign]
    best = np.full((len(trends), *gain.shape), -np.inf)
    best[0, 0] = gain[0]
    earlier = np.zeros(best.shape, dtype=int)
    for start in range(1, size):
        fall = np.subtract.outer(rate[:start, start], rate[start])
        for leg, trend in enumerate(trends):
            before = np.where(trend * fall < -1e-12, best[: leg + 1, :start, [start]], -np.inf).reshape(-1, size + 1)
            best[leg, start] = gain[start] + before.max(axis=0)
            earlier[leg, start] = before.argmax(axis=0)

    leg, start = divmod(int(best[:, :size, size].argmax()), size)
    fit = float(best[leg, start, size])
    cuts = []
    end = size
    while start:
        cuts.append(start)
        leg, previous = divmod(int(earlier[leg, start, end]), start)
        start, end = previous, start
    return cuts[::-1], fit


def _running_total(counts: np.ndarray) -> np.ndarray:
    return np.append(0.0, np.cumsum(counts))
