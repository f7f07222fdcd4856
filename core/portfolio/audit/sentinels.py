"""Numbers that stand for "not known", such as 99999999 or -9."""

import re

import numpy as np
from numpy.typing import NDArray

_NINES = re.compile(r"9{2,}[6-9]|9[6-9]")
_NEGATIVE_CODE = re.compile(r"-(9+[6-9]|[1789])")
# Any other value is suspected only if it recurs this often, and stands apart from this many others.
_FEWEST_REPEATS, _SMALLEST_SHARE, _FEWEST_OTHERS = 5, 0.01, 10
_MOST_CODES_AT_AN_END = 3


def sentinels(values: NDArray[np.float64]) -> list[str]:
    """The suspected ones among a column's values, as a dictionary would list them."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    found = {*_usual_codes(distinct), *_lone_spikes(distinct, counts), *-_lone_spikes(-distinct[::-1], counts[::-1])}
    return [np.format_float_positional(value, trim="-") for value in sorted(found)]


def _usual_codes(distinct: NDArray[np.float64]) -> list[float]:
    whole = [value for value in {*distinct[:4], *distinct[-4:]} if value % 1 == 0]
    high = [value for value in whole if _NINES.fullmatch(f"{value:.0f}")]
    low = [value for value in whole if _NEGATIVE_CODE.fullmatch(f"{value:.0f}")]
    rest = distinct[~np.isin(distinct, high + low)]
    if len(rest) < 2:
        return []
    low = [code for code in low if rest[0] >= 0 or code < 5 * rest[0]]
    return low + [code for code in high if code > _times_the_rest(code) * rest[-1]]


def _times_the_rest(nines: float) -> float:
    """How far above the other values a run of nines must be. The longer it is, the less it can be chance."""
    if nines < 100:
        return 3
    return 1.2 if nines < 1e6 else 1


def _lone_spikes(distinct: NDArray[np.float64], counts: NDArray[np.intp]) -> NDArray[np.float64]:
    """The lowest few values, if they recur and lie farther below the rest than the rest's own range is wide."""
    is_common = counts >= max(_FEWEST_REPEATS, _SMALLEST_SHARE * counts.sum())
    for size in range(min(_MOST_CODES_AT_AN_END, len(distinct) - _FEWEST_OTHERS), 0, -1):
        spikes, rest = distinct[:size], distinct[size:]
        # A zero apart from the rest is a true zero.
        if is_common[:size].all() and spikes.all() and rest[0] - spikes[-1] > np.ptp(rest):
            return spikes
    return distinct[:0]
