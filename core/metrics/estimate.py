"""A figure with its 95% interval, or the reason why there is none."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Labels = NDArray[np.integer] | NDArray[np.bool_]
# How many loans each row stands for. None means one each.
Weights = Floats | None
Z_95 = 1.959963984540054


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
        """From a standard error, with the interval held within the bounds."""
        if not math.isfinite(error):
            return cls(float(value))
        return cls(float(value), float(max(value - Z_95 * error, lowest)), float(min(value + Z_95 * error, highest)))

    @classmethod
    def percentile(cls, value: float, draws: Floats) -> "Estimate":
        """With the middle 95% of resampled values as its interval."""
        low, high = np.quantile(draws, [0.025, 0.975])
        return cls(float(value), float(low), float(high))

    @property
    def interval(self) -> list[float] | None:
        """Both ends, if it has them."""
        if self.low is None or self.high is None:
            return None
        return [self.low, self.high]

    def above(self, bound: float) -> bool:
        """Whether the whole interval is."""
        return self.low is not None and self.low > bound

    def below(self, bound: float) -> bool:
        """Whether the whole interval is."""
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
    """With Wilson's interval, which holds its coverage for small counts."""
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
    return weights


def weights_at(weights: Weights, rows: NDArray[Any]) -> Weights:
    """The weights of some rows, which are given by position or by a mask."""
    if weights is None:
        return None
    return weights[rows]


def effective_rows(hits: Labels, weights: Weights) -> float:
    """How many unweighted rows would pin the share of hits down as closely as these do."""
    if weights is None or not len(hits):
        return len(hits)
    rate = np.average(hits, weights=weights)
    if hits.all() or not hits.any():
        return float(weights.sum() ** 2 / (weights**2).sum())
    return float(rate * (1 - rate) * weights.sum() ** 2 / ((weights * (hits - rate)) ** 2).sum())


def share(hits: Labels, weights: Weights = None, reason: str = "no rows") -> Estimate:
    """The share of the rows that are marked, with Wilson's interval at their effective number."""
    if weights is None or not len(hits):
        return proportion(hits.sum(), len(hits), reason)
    rows = effective_rows(hits, weights)
    return proportion(rows * min(np.average(hits, weights=weights), 1), rows)


def _parts(estimate: Estimate) -> tuple[float, float, float]:
    assert estimate.value is not None and estimate.low is not None and estimate.high is not None
    return estimate.value, estimate.low, estimate.high


def difference(first: Estimate, second: Estimate) -> Estimate:
    """Of independent estimates; for two proportions this is Newcombe's interval."""
    if first.value is None or second.value is None:
        return Estimate.undefined(first.reason or second.reason)
    if first.interval is None or second.interval is None:
        return Estimate(first.value - second.value)
    (a, a_low, a_high), (b, b_low, b_high) = _parts(first), _parts(second)
    return Estimate(a - b, a - b - math.hypot(a - a_low, b_high - b), a - b + math.hypot(a_high - a, b - b_low))


def ratio(first: Estimate, second: Estimate, reason: str) -> Estimate:
    """Of independent proportions, with the MOVER interval."""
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
    """Empty if both outcomes are present."""
    if not len(outcomes):
        return "no scored rows"
    if (outcomes < 0).any():
        return "no outcomes"
    if not outcomes.any():
        return "no bad loans"
    return "no good loans" if outcomes.all() else ""
