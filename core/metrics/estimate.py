"""A figure with its 95% interval, or the reason why there is none."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from creditbench.metrics.drawn import DrawnWeights

Floats = NDArray[np.float64]
Labels = NDArray[np.integer] | NDArray[np.bool_]
# How many loans each row stands for. None means one each.
Weights = Floats | DrawnWeights | None
Z_95 = 1.959963984540054


class Benchmark(StrEnum):
    """The codes that say why a row has no difference: it is what the other rows are compared with."""

    GROUP = "reference group"
    PROMPT = "the baseline"


@dataclass(frozen=True)
class Estimate:
    """A value with the ends of its 95% interval. One without a value has a reason."""

    value: float | None
    low: float | None = None
    high: float | None = None
    reason: str = ""

    @classmethod
    def undefined(cls, reason: str) -> "Estimate":
        """A figure that cannot be computed."""
        return cls(None, reason=reason)

    @classmethod
    def normal(cls, value: float, error: float, lowest: float = -math.inf, highest: float = math.inf) -> "Estimate":
        """An estimate whose interval comes from a standard error, and is held within the bounds."""
        if not math.isfinite(error):
            return cls(float(value))
        return cls(float(value), float(max(value - Z_95 * error, lowest)), float(min(value + Z_95 * error, highest)))

    @classmethod
    def percentile(cls, value: float, draws: Floats) -> "Estimate":
        """An estimate whose interval is the middle 95% of the resampled values."""
        low, high = np.quantile(draws, [0.025, 0.975])
        return cls(float(value), float(low), float(high))

    @property
    def is_benchmark(self) -> bool:
        """Whether it has no value only because its row is the one that the others are compared with."""
        return self.reason in list(Benchmark)

    @property
    def interval(self) -> list[float] | None:
        """The interval's two ends, or None if it has no interval."""
        if self.low is None or self.high is None:
            return None
        return [self.low, self.high]

    def above(self, bound: float) -> bool:
        """Whether the whole interval lies above the bound."""
        return self.low is not None and self.low > bound

    def below(self, bound: float) -> bool:
        """Whether the whole interval lies below the bound."""
        return self.high is not None and self.high < bound

    def __str__(self) -> str:
        return format(self, ".3f")

    def __format__(self, spec: str) -> str:
        if self.value is None:
            return f"not defined ({self.reason})"
        spec = spec or ".3f"
        shown = format(self.value, spec)
        if self.interval is None:
            return shown
        return f"{shown} ({self.low:{spec}} to {self.high:{spec}})"


def proportion(count: float, total: float, reason: str = "no rows") -> Estimate:
    """The count's share of the total, with Wilson's interval, which holds its coverage for small counts."""
    if not total:
        return Estimate.undefined(reason)
    centre = (count + Z_95**2 / 2) / (total + Z_95**2)
    half = Z_95 * math.sqrt(count * (total - count) / total + Z_95**2 / 4) / (total + Z_95**2)
    value = float(count / total)
    return Estimate(value, float(np.clip(centre - half, 0, value)), float(np.clip(centre + half, value, 1)))


def each_weight(weights: Weights, rows: int) -> Floats:
    """The weights, or ones where there are none."""
    if weights is None:
        return np.ones(rows)
    return np.asarray(weights)


def weights_at(weights: Weights, rows: NDArray[Any]) -> Weights:
    """The weights of some rows, which are given by position or by a mask."""
    if weights is None:
        return None
    return weights[rows]


def variance(residuals: Floats, weights: Weights) -> float:
    """The variance of the weighted sum of residuals. A row is one observation, however many loans it stands for."""
    pulls = each_weight(weights, len(residuals)) * residuals
    if isinstance(weights, DrawnWeights):
        return weights.variance(pulls)
    return float((pulls**2).sum())


def variance_of_mean(values: Floats, weights: Weights) -> float:
    """The variance of the values' weighted mean."""
    residuals = values - np.average(values, weights=weights)
    return variance(residuals, weights) / float(each_weight(weights, len(values)).sum()) ** 2


def effective_rows(hits: Labels, weights: Weights) -> float:
    """How many unweighted rows would pin the share of hits down as closely as these do."""
    if weights is None or not len(hits):
        return len(hits)
    if hits.all() or not hits.any():
        loans = np.asarray(weights)
        return float(loans.sum() ** 2 / (loans**2).sum())
    rate = np.average(hits, weights=weights)
    return float(rate * (1 - rate) / variance_of_mean(hits.astype(float), weights))


def effective_loans(outcomes: Labels, weights: Weights, pds: Floats | float = 0.0) -> float:
    """As `effective_rows`, for the default rate, or for its gap to the mean of `pds`."""
    if not isinstance(weights, DrawnWeights) or not len(outcomes):
        return effective_rows(outcomes, weights)
    if outcomes.all() or not outcomes.any():
        # One row of the outcome that is missing here would weigh as much as those that were drawn elsewhere.
        missing = 0 if outcomes.all() else 1
        return float(weights.values.sum() / weights.usual[missing])
    rate = np.average(outcomes, weights=weights)
    rows_in_the_set = (1 / weights.drawn_share).sum()
    # Drawn rows may show the mean PD less surely than the default rate, but never more surely than all rows would.
    doubt = max(variance_of_mean(outcomes.astype(float) - pds, weights), rate * (1 - rate) / rows_in_the_set)
    return float(rate * (1 - rate) / doubt)


def share(hits: Labels, weights: Weights = None, reason: str = "no rows") -> Estimate:
    """The share of the rows that are marked, with Wilson's interval at their effective number."""
    return _share_of(hits, weights, effective_rows(hits, weights), reason)


def bad_rate(outcomes: Labels, weights: Weights = None, reason: str = "no rows", pds: Floats | float = 0.0) -> Estimate:
    """The `share` of bad loans. With `pds`, its interval is one to compare their mean with."""
    return _share_of(outcomes, weights, effective_loans(outcomes, weights, pds), reason)


def _share_of(hits: Labels, weights: Weights, rows: float, reason: str) -> Estimate:
    if weights is None or not len(hits):
        return proportion(hits.sum(), len(hits), reason)
    return proportion(rows * min(np.average(hits, weights=weights), 1), rows)


def _parts(estimate: Estimate) -> tuple[float, float, float]:
    assert estimate.value is not None
    assert estimate.low is not None
    assert estimate.high is not None
    return estimate.value, estimate.low, estimate.high


def difference(first: Estimate, second: Estimate) -> Estimate:
    """The first of two independent estimates minus the second. For two proportions, the interval is Newcombe's."""
    if first.value is None or second.value is None:
        return Estimate.undefined(first.reason or second.reason)
    if first.interval is None or second.interval is None:
        return Estimate(first.value - second.value)
    (a, a_low, a_high), (b, b_low, b_high) = _parts(first), _parts(second)
    return Estimate(a - b, a - b - math.hypot(a - a_low, b_high - b), a - b + math.hypot(a_high - a, b - b_low))


def ratio(first: Estimate, second: Estimate, reason: str) -> Estimate:
    """The first of two independent proportions over the second, with the MOVER interval."""
    if first.value is None or not second.value:
        return Estimate.undefined(first.reason or second.reason or reason)
    (a, a_low, a_high), (b, b_low, b_high) = _parts(first), _parts(second)
    lower_term, upper_term = a_low * (2 * a - a_low), a_high * (2 * a - a_high)
    low = 0.0
    if a:
        low = lower_term / (a * b + math.sqrt((a * b) ** 2 - lower_term * b_high * (2 * b - b_high)))
    spread = b_low * (2 * b - b_low)
    return Estimate(a / b, low, (a * b + math.sqrt(max((a * b) ** 2 - upper_term * spread, 0))) / spread)


def why_no_ranking(outcomes: Labels) -> str:
    """Say why these outcomes cannot test a ranking. The text is empty if they can."""
    if not len(outcomes):
        return "no scored rows"
    if (outcomes < 0).any():
        return "no outcomes"
    if not outcomes.any():
        return "no bad loans"
    return "no good loans" if outcomes.all() else ""
