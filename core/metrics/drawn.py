"""Rows that were drawn by outcome from a larger set, weighted back to that set."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
_Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class DrawnWeights:
    """How many loans each drawn row stands for. NumPy reads it as that array.

    It also remembers the draw, because the whole set's default rate is known, and intervals must not doubt it as
    though only the drawn rows had shown it.
    """

    values: _Floats
    is_bad: Mask
    drawn_share: _Floats
    """For each row: the share of the set's rows with its outcome that were drawn."""
    settled: _Floats
    """For each row: its part in the variance that the known default rate removes."""
    usual: tuple[float, float]
    """The mean weight of a drawn good row, and of a bad one."""

    @classmethod
    def of(cls, values: _Floats, is_bad: Mask, drawn_share: _Floats) -> "DrawnWeights":
        """Describe a draw, given the weights of all rows. A row that was not drawn weighs nothing."""
        settled = np.zeros(len(values))
        usual = [1.0, 1.0]
        for outcome in (0, 1):
            side = (is_bad == outcome) & (values > 0)
            if side.any():
                shares = values[side] / values[side].sum()
                settled[side] = (1 - drawn_share[side]) * (2 * shares - shares @ shares)
                usual[outcome] = float(values[side].mean())
        return cls(values, is_bad, drawn_share, settled, (usual[0], usual[1]))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> _Floats:
        return np.array(self.values, dtype=dtype, copy=copy)

    def __getitem__(self, rows: NDArray[Any]) -> "DrawnWeights":
        parts = {name: getattr(self, name)[rows] for name in ("values", "is_bad", "drawn_share", "settled")}
        return replace(self, **parts)

    def variance(self, pulls: _Floats) -> float:
        """The variance of a sum of weighted residuals, over both the set and the draw from it (two-phase sampling)."""
        removed = sum(pulls[side].sum() * (pulls[side] @ self.settled[side]) for side in (self.is_bad, ~self.is_bad))
        return max(float(pulls @ pulls - removed), 0.0)

    def resampled(self, random: np.random.Generator, count: int) -> _Floats:
        """A row of weights for each of so many resamples. An outcome's total varies only as the whole set's would."""
        weights = random.poisson(1, (count, len(self.values))) * self.values
        for side in (self.is_bad, ~self.is_bad):
            if side.any():
                swing = weights[:, side].sum(axis=1, keepdims=True) / self.values[side].sum()
                weights[:, side] *= (1 + np.sqrt(self.drawn_share[side]) * (swing - 1)) / swing
        return weights


def weighted_back(
    outcomes: NDArray[Any], weights: _Floats | None, *draws: Mask | None
) -> _Floats | DrawnWeights | None:
    """The weights with which the rows that are in every draw stand for the whole set. A draw of None holds all rows.

    Each outcome's drawn rows share its whole weight, in proportion to their own `weights`.

    >>> np.asarray(weighted_back(np.array([1, 0, 0, 0]), None, np.array([True, True, False, False])))
    array([1., 3., 0., 0.])
    """
    drawn = np.ones(len(outcomes), bool)
    for draw in draws:
        if draw is not None:
            drawn &= draw
    if drawn.all():
        return weights
    own = np.ones(len(outcomes)) if weights is None else weights
    is_bad = outcomes == 1
    values = own * drawn
    drawn_share = np.zeros(len(outcomes))
    for side in (is_bad, ~is_bad):
        if values[side].any():
            values[side] *= own[side].sum() / values[side].sum()
            drawn_share[side] = drawn[side].mean()
    return DrawnWeights.of(values, is_bad, drawn_share)
