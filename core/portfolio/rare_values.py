"""Values that so few loans share that they could point to a borrower. A model that is handed on keeps none."""

import math
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.values.text import match_key, yes_no_keys

FEWEST_SHARING = 5
_DIGITS_OF_A_BOUND, _DIGITS_WITHIN = 2, 3


def shared_texts(values: pd.Series) -> set[str]:
    """The values that enough rows hold to point to no borrower."""
    counts = values.value_counts()
    return set(counts.index[counts >= FEWEST_SHARING])


def stock_levels(column: Column, levels: Iterable[str]) -> set[str]:
    """The levels that are no borrower's own, however rare: what the dictionary lists, and a plain yes or no."""
    levels = set(levels)
    if yes_no_keys(map(match_key, levels)):
        return levels
    return levels & set(column.codes.values())


def outward(low: float, high: float) -> tuple[float, float]:
    """The bounds, widened to two digits. Where they lie close together, the digits are those of their distance.

    >>> outward(20.37, 848), outward(2015.25, 2021)
    ((20.0, 850.0), (2015.2, 2021.0))
    """
    spread = high - low
    return _rounded(low, spread, _DIGITS_OF_A_BOUND, math.floor), _rounded(high, spread, _DIGITS_OF_A_BOUND, math.ceil)


def outer_bounds(values: ArrayLike) -> tuple[float, float]:
    """The lowest and the highest of some numbers. One that is rare gives way to the next round number beyond it.

    >>> outer_bounds([12] * 5 + [30, 48])
    (12.0, 49.0)
    """
    numbers = np.asarray(values, dtype=float)
    low, high = float(numbers.min()), float(numbers.max())
    # A hair further out, so that an extreme which is round already moves as well. Zero stays.
    hair = 1e-7 * (high - low or abs(high))
    round_low, round_high = outward(low - min(hair, 1e-7 * abs(low)), high + min(hair, 1e-7 * abs(high)))
    return low if _is_shared(low, numbers) else round_low, high if _is_shared(high, numbers) else round_high


def rounded_up(numbers: Iterable[float], spread: float) -> list[float]:
    """To three digits, of each number or of the column's `spread` if that is smaller. Their order is kept.

    >>> rounded_up([0.123456, 24, 28731.5], spread=50_000)
    [0.124, 24.0, 28800.0]
    """
    return [_rounded(number, spread, _DIGITS_WITHIN, math.ceil) for number in numbers]


def coarse(marks: Iterable[float], values: ArrayLike) -> list[float]:
    """Rising marks among the values, such as their percentiles. Each is `rounded_up` unless enough values share it."""
    numbers, marks = np.asarray(values, dtype=float), list(marks)
    rounded = rounded_up(marks, float(np.ptp(numbers)) if marks else 0)
    return sorted(float(mark) if _is_shared(mark, numbers) else own for mark, own in zip(marks, rounded, strict=True))


def _is_shared(number: float, numbers: np.ndarray) -> bool:
    return int(np.count_nonzero(numbers == number)) >= FEWEST_SHARING


def _rounded(number: float, spread: float, digits: int, to_whole: Callable[[float], int]) -> float:
    size = min(abs(number), spread or abs(number))
    if not 1e-290 < size < 1e290:
        return float(number)
    exponent = math.floor(math.log10(size)) + 1 - digits
    # Without the inner rounding, 0.3 / 0.01 would count as less than 30.
    return float(f"{to_whole(round(number / 10.0**exponent, 8))}e{exponent}")
