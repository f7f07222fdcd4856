"""Which of thousands of phrases go with a mark, such as a bad outcome, more closely than chance can explain."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtrc, softmax, xlog1py, xlogy

from creditbench.portfolio.audit.texts.phrases import Marks, Phrase, Phrases

Counts = NDArray[np.int64]

_RATES_TRIED, _ROUNDS = 12, 50
_MOST_POOLED, _MOST_CANDIDATES = 12, 2000
_MOSTLY, _UNLIKELY = 0.7, 0.25
_LETTERS_TO_BE_CLEAR = 24


@dataclass(frozen=True)
class Bar:
    """What share of a phrase's holders may be marked by nature, and from what share the phrase gives the mark away."""

    harmless: float
    telling: float
    false_alarms: float = 0.01
    """How often phrases that are all harmless may pass it."""


def with_odds_times(share: float, times: float) -> float:
    """The share whose odds are so many times this one's.

    >>> with_odds_times(0.2, 4)
    0.5
    """
    return share * times / (1 - share + share * times)


def chance_of(marked: int, holders: int, share: float) -> float:
    """How likely so many marks or more are, if each holder has this chance of one."""
    return float(bdtrc(marked - 1, holders, share))


def telling_phrases(phrases: Phrases, marks: Marks, known: Marks, bar: Bar) -> list[Phrase]:
    """The phrases that pass the bar, if harmless ones would seldom do so by luck. Only `known` texts are counted.

    Rare phrases prove together what none proves alone: where luck is expected to bring E such phrases, the chance of k
    of them with different holders is at most E^k / k!.
    """
    sizes, marked = phrases.counts(known), phrases.counts(marks & known)
    candidates = np.flatnonzero((marked >= bar.telling * sizes) & (sizes > 0))
    if not len(candidates):
        return []
    surprise = bdtrc(marked[candidates] - 1, sizes[candidates], bar.harmless)
    order = np.lexsort((-sizes[candidates], surprise))[:_MOST_CANDIDATES]
    found = {phrases[candidates[place]]: surprise[place] for place in order}
    pooled = _with_own_holders(found, len(marks))
    luck = _Luck(sizes, marked, bar)
    expected = [luck.expected(found[phrase]) for phrase in pooled]
    chances = [each**count / math.factorial(count) for count, each in enumerate(expected, start=1)]
    if min(chances) > bar.false_alarms:
        return []
    # One sure phrase must not bring in others that luck explains.
    proven = pooled[: 1 + int(np.argmin(chances))]
    proven += [phrase for phrase, each in zip(pooled, expected, strict=True) if each < _UNLIKELY]
    return _clearest(list(found), proven, len(marks))


def _with_own_holders(phrases: Iterable[Phrase], texts: int) -> list[Phrase]:
    """In their order, the first few phrases whose holders mostly have none of those before."""
    taken, is_covered = [], np.zeros(texts, dtype=bool)
    for phrase in phrases:
        if np.mean(~is_covered[phrase.holders]) >= _MOSTLY:
            taken.append(phrase)
            is_covered[phrase.holders] = True
    return taken[:_MOST_POOLED]


def _clearest(candidates: list[Phrase], proven: list[Phrase], texts: int) -> list[Phrase]:
    """The same texts by their fullest phrases, since "sent to collections" says more than "to"."""
    is_proven = np.zeros(texts, dtype=bool)
    for phrase in proven:
        is_proven[phrase.holders] = True
    within = [phrase for phrase in candidates if is_proven[phrase.holders].all()]
    within.sort(key=lambda phrase: -len(phrase.holders) * min(len(phrase.words), _LETTERS_TO_BE_CLEAR))
    return _with_own_holders(within, texts)


class _Luck:
    """What these phrases would show if none were more than harmless.

    The spread of their true shares is estimated from them all, by expectation-maximisation. So a text with many honest
    risk factors needs stronger proof than one with none.
    """

    def __init__(self, sizes: Counts, marked: Counts, bar: Bar) -> None:
        pairs, self._phrases = np.unique(np.column_stack([sizes, marked]), axis=0, return_counts=True)
        self._sizes, hits = pairs[:, :1], pairs[:, 1:]
        self._bar = bar
        self._shares = np.linspace(bar.harmless / 100, bar.harmless, _RATES_TRIED)
        fit = softmax(xlogy(hits, self._shares) + xlog1py(self._sizes - hits, -self._shares), axis=1)
        spread = np.ones(_RATES_TRIED)
        for _ in range(_ROUNDS):
            self._beliefs = fit * spread / (fit @ spread)[:, None]
            spread = self._phrases @ self._beliefs + 1e-9

    def expected(self, surprise: float) -> float:
        """How many phrases would pass the bar with counts that are at least so unlikely at the harmless share."""
        # For each size, a binary search for the fewest marks that would do. One more than the size means never.
        low, high = np.ceil(self._bar.telling * self._sizes - 1e-9).astype(np.int64), self._sizes + 1
        while (low < high).any():
            middle = (low + high) // 2
            is_enough = bdtrc(middle - 1, self._sizes, self._bar.harmless) <= surprise
            low, high = np.where(is_enough, low, middle + 1), np.where(is_enough, middle, high)
        chances = bdtrc(high - 1, self._sizes, self._shares)
        return float(self._phrases @ (self._beliefs * chances).sum(axis=1))
