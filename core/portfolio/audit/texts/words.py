"""A text as clauses of words, and the lists in `assets/text_words.toml`."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import Any

from creditbench.assets import load_toml

Clause = list[str]

# Thai, Japanese and Chinese put no space between words, so each of their signs counts as one.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff"
# To `\w`, accents and the vowel signs of Indic scripts are no letters.
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0970-\u0dff])+")
_SPACE_BETWEEN_SIGNS = re.compile(rf"(?<=[{_UNSPACED}]) (?=[{_UNSPACED}])")
_CLAUSE_END = re.compile(r"[.,;!?|<>()\n\u3001\u3002\uff0c\uff1b\u0964]")
_AGES = frozenset(map(str, range(18, 100)))
_ANY_AGE = "N"


def word_lists(topic: str) -> dict[str, Any]:
    """The lists of one table of the file."""
    return load_toml("text_words.toml")[topic]


def clauses(text: str) -> list[Clause]:
    """The words in lower case, parted where the punctuation parts them.

    >>> clauses("Sent to collections; no reply")
    [['sent', 'to', 'collections'], ['no', 'reply']]
    """
    parts = _CLAUSE_END.split(unicodedata.normalize("NFC", text).lower())
    return [found for part in parts if (found := _WORD.findall(part))]


def joined(words: Iterable[str]) -> str:
    """The words as a phrase to show."""
    return _SPACE_BETWEEN_SIGNS.sub("", " ".join(words))


@lru_cache(maxsize=50_000)
def plain(word: str) -> str:
    """A word without its accents, which people often leave out. The shortest keep them, as "él" is not "el"."""
    if word.isascii() or len(word) <= 2:
        return word
    return "".join(sign for sign in unicodedata.normalize("NFD", word) if not unicodedata.combining(sign))


@cache
def _language_words(kind: str) -> frozenset[str]:
    return frozenset(word_lists("language")[kind])


def false_friends(words: Iterable[str]) -> frozenset[str]:
    """The listed words that mean something else in the language of a text with these words, in lower case."""
    present = set(words)
    is_spanish = len(present & _language_words("spanish")) > len(present & _language_words("english"))
    return _language_words("only_english" if is_spanish else "only_spanish")


class Terms:
    """Listed words and phrases to look for. A clause that has one of the words `unless` is passed over."""

    def __init__(self, terms: Iterable[str], unless: Iterable[str] = ()) -> None:
        self._terms = {tuple(map(plain, term.split())): term for term in terms}
        self._first_words = {words[0] for words in self._terms}
        self._longest = max(map(len, self._terms))
        self._unless = set(map(plain, unless))

    def holders(self, texts: list[list[Clause]]) -> dict[str, list[int]]:
        """For each term that occurs, the positions of the texts that have it."""
        found: dict[str, list[int]] = {}
        for position, text in enumerate(texts):
            if terms := {term for clause in text for term in self._in_clause(clause)}:
                for term in sorted(terms - false_friends(word for clause in text for word in clause)):
                    found.setdefault(term, []).append(position)
        return found

    def _in_clause(self, clause: Clause) -> Iterator[str]:
        words = [_ANY_AGE if word in _AGES else plain(word) for word in clause]
        if self._first_words.isdisjoint(words) or not self._unless.isdisjoint(words):
            return
        for start, word in enumerate(words):
            if word in self._first_words:
                runs = (tuple(words[start : start + length]) for length in range(1, self._longest + 1))
                yield from (self._terms[run] for run in runs if run in self._terms)
