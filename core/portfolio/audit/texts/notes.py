"""A text column as the audit reads it."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from creditbench.messages import Message
from creditbench.portfolio.audit.texts.phrases import Marks, Phrase, Phrases
from creditbench.portfolio.audit.texts.words import Terms, clauses
from creditbench.portfolio.rare_values import FEWEST_SHARING
from creditbench.portfolio.values.free_text import MOST_CHARACTERS

_MOST_TEXTS, _MOST_CHARACTERS = 20_000, 5_000_000
_MOST_SHOWN = 6


class Notes:
    """The first texts of a column, as far as the audit reads. Each must be another borrower's, in a random order."""

    def __init__(self, texts: pd.Series) -> None:
        texts = texts.head(_MOST_TEXTS).astype("str").fillna("").str[:MOST_CHARACTERS]
        texts = texts[texts.str.len().cumsum() <= _MOST_CHARACTERS]
        self.rows = texts.index.to_numpy()
        """Their row numbers in the portfolio."""
        self._clauses = [clauses(text) for text in texts]
        self.phrases = Phrases(self._clauses)

    def __len__(self) -> int:
        return len(self.rows)

    def listed(self, terms: Iterable[str], unless: Iterable[str] = ()) -> list[Phrase]:
        """Those of the terms that occur, other than in a clause with one of the words `unless`."""
        found = Terms(terms, unless).holders(self._clauses)
        return [Phrase(term, np.array(holders)) for term, holders in found.items()]

    def having(self, phrases: Iterable[Phrase]) -> Marks:
        """Mark the texts that have any of the phrases."""
        marks = np.zeros(len(self), dtype=bool)
        for phrase in phrases:
            marks[phrase.holders] = True
        return marks


def shown(phrases: Iterable[Phrase]) -> list[Message]:
    """The commonest phrases with their counts. None is so rare that it could point to a borrower."""
    counts = {phrase.words: len(phrase.holders) for phrase in phrases if len(phrase.holders) >= FEWEST_SHARING}
    kept: list[str] = []
    for words in sorted(counts, key=lambda words: (-counts[words], -len(words))):
        is_repeat = any(f" {words} " in f" {longer} " and counts[words] == counts[longer] for longer in kept)
        if not is_repeat and len(kept) < _MOST_SHOWN:
            kept.append(words)
    found = [Message("value-with-count", value=words, count=counts[words]) for words in kept]
    return found or [Message("phrases-withheld", fewest=FEWEST_SHARING)]
