"""Statistics of weighted values. A whole weight gives the same result as repeating the value that often."""

import math
from dataclasses import dataclass

import numpy as np

from creditbench.metrics.estimate import Floats, each_weight


def as_counts(weights: Floats) -> Floats:
    """Scale the weights up if need be, so that each row counts as one loan at least."""
    return weights / weights.min(initial=1)


@dataclass(frozen=True)
class Weighted:
    """Values in rising order, with no blanks. A statistic that needs more values than there are is NaN."""

    values: Floats
    weights: Floats

    @classmethod
    def of(cls, values: Floats, weights: Floats | None = None) -> "Weighted":
        """Sort the values. Blank ones are left out, and the weights are taken `as_counts`."""
        weights = each_weight(weights, len(values))
        present = np.flatnonzero(~np.isnan(values) & (weights > 0))
        order = present[np.argsort(values[present], kind="stable")]
        return cls(values[order], as_counts(weights[order]))

    def quantile(self, share: float) -> float:
        """The weighted quantile, interpolated between neighbours as NumPy does by default."""
        if not len(self.values):
            return math.nan
        ends = np.cumsum(self.weights)
        place = share * (ends[-1] - 1)
        below, above = self.values[np.searchsorted(ends[:-1], [math.floor(place), math.ceil(place)], side="right")]
        return float(below + (above - below) * (place % 1))

    def quantiles(self, shares: Floats) -> Floats:
        """As `quantile`, for several shares."""
        return np.array([self.quantile(share) for share in shares])

    def mean(self) -> float:
        """The weighted mean."""
        if not len(self.values):
            return math.nan
        return float(np.average(self.values, weights=self.weights))

    def deviation(self) -> float:
        """The sample standard deviation."""
        count = self.weights.sum()
        if count <= 1:
            return math.nan
        return math.sqrt(self._moment(2) * count / (count - 1))

    def skewness(self) -> float:
        """The sample skewness, corrected for bias as pandas does."""
        count = self.weights.sum()
        if count <= 2 or self.values[0] == self.values[-1]:
            return math.nan
        return math.sqrt(count * (count - 1)) / (count - 2) * self._moment(3) / self._moment(2) ** 1.5

    def _moment(self, order: int) -> float:
        return float(np.average((self.values - self.mean()) ** order, weights=self.weights))
