"""A text's score as a factor on a card, and its ranges in words."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.groups import band_labels

# In log-odds against the average text: a fifth more or less than its odds, and twice or half of them.
_ABOUT_AVERAGE, _FAR_FROM_AVERAGE = 0.2, 0.7


class ScoredText(Column):
    """A text column whose texts have given way to their scores, so that it is a number with which risk rises."""


def text_labels(edges: Sequence[float]) -> list[str]:
    """Each range of a text's score in words.

    >>> text_labels([-1, 0.3])
    ['reads much safer (score up to -1)', 'reads about average (score over -1, up to 0.3)', \
'reads riskier (score over 0.3)']
    """
    if not edges:
        return ["any text"]
    ranges = zip(pairwise([-math.inf, *edges, math.inf]), band_labels(np.array(edges), exactly=True), strict=True)
    return [f"reads {_against_average(low, high)} (score {band})" for (low, high), band in ranges]


def _against_average(low: float, high: float) -> str:
    if high <= 0 and low < -_ABOUT_AVERAGE:
        return "much safer" if high <= -_FAR_FROM_AVERAGE else "safer"
    if low >= 0 and high > _ABOUT_AVERAGE:
        return "much riskier" if low >= _FAR_FROM_AVERAGE else "riskier"
    if math.isinf(low):
        return "average or safer"
    if math.isinf(high):
        return "average or riskier"
    return "about average"
