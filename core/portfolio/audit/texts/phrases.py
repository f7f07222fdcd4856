"""The phrases that several texts share, and which texts have each."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from creditbench.portfolio.audit.texts.words import Clause, joined, plain
from creditbench.portfolio.rare_values import FEWEST_SHARING

Positions = NDArray[np.intp]
Marks = NDArray[np.bool_]

_MOST_WORDS = 6
_END = ""


@dataclass(frozen=True, eq=False)
class Phrase:
    """Some words, and the positions of the texts that have them."""

    words: str
    holders: Positions


class Phrases:
    """Every run of up to six words within a clause that at least `FEWEST_SHARING` of the texts have.

    Of the phrases that have the very same holders, only the longest is kept.
    """

    def __init__(self, texts: list[list[Clause]]) -> None:
        words_by_text = [[word for clause in text for word in (*clause, _END)] for text in texts]
        self._words = [word for own in words_by_text for word in own]
        owners = np.repeat(np.arange(len(texts)), list(map(len, words_by_text)))
        tables, starts, lengths = [], [], []
        for length, table, first in _shared_runs(self._words, owners, len(texts)):
            tables.append(table)
            starts.append(first)
            lengths.append(np.full(len(first), length))
        held = sparse.vstack(tables[::-1], format="csr")
        # Phrases with the same holders have the same sum of their holders' random numbers.
        signatures = held @ np.random.default_rng(0).integers(2**40, size=len(texts))
        kept = np.unique(signatures, return_index=True)[1]
        self._held = held[kept]
        self._starts = np.concatenate(starts[::-1])[kept]
        self._lengths = np.concatenate(lengths[::-1])[kept]

    def counts(self, marks: Marks) -> NDArray[np.int64]:
        """For each phrase, how many of the marked texts have it."""
        return self._held @ marks.astype(np.int64)

    def __getitem__(self, number: int) -> Phrase:
        start = self._starts[number]
        holders = self._held.indices[self._held.indptr[number] : self._held.indptr[number + 1]]
        return Phrase(joined(self._words[start : start + self._lengths[number]]), holders.astype(np.intp))


def _shared_runs(words: list[str], owners: Positions, texts: int) -> Iterator[tuple[int, sparse.csr_array, Positions]]:
    """For each length: a table of the shared phrases by the texts that have them, and where each first starts.

    Only a shared phrase can begin a longer one, so each round has fewer places to look at.
    """
    codes, _ = pd.factorize(np.array(list(map(plain, words)), dtype=object))
    is_word = np.array([word != _END for word in words], dtype=bool)
    starts = np.flatnonzero(is_word)
    runs = np.zeros(len(starts), dtype=np.int64)
    for length in range(1, _MOST_WORDS + 1):
        goes_on = is_word[starts + length - 1]
        starts = starts[goes_on]
        _, first, runs = np.unique(
            runs[goes_on] * len(words) + codes[starts + length - 1], return_index=True, return_inverse=True
        )
        table = sparse.csr_array((np.ones(len(runs), dtype=bool), (runs, owners[starts])), shape=(len(first), texts))
        is_shared = np.diff(table.indptr) >= FEWEST_SHARING
        yield length, table[np.flatnonzero(is_shared)], starts[first[is_shared]]
        starts, runs = starts[is_shared[runs]], runs[is_shared[runs]]
