"""Whether a text is in another language than the training texts, or in none. `docs/text.md` has the method.

The encoder reads many languages, so its vectors cannot tell. This goes by runs of three bytes that many training texts
share, which hold no borrower's words.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache

import chardet
import numpy as np
from numpy.typing import NDArray

from creditbench.options import Options
from creditbench.portfolio.rare_values import FEWEST_SHARING

_MOST_TEXTS, _MOST_REMEMBERED = 3_000, 50_000
# So many bytes of a text are looked at. The encoder reads fewer.
_MOST_BYTES = 1_500
# A trigram is common if this share of the texts has it.
_COMMON = 0.005
# A passage grows stranger while its share of uncommon trigrams lies this far above the usual share.
_MARGIN = 0.15
# The share of training texts that may be flagged. New texts are flagged a little more often.
_SHARE_FLAGGED = 0.005
# No limit is lower, or a book of stock phrases would flag any single new word.
_LOWEST_LIMIT = 6.0
# A passage with more than this share of uncommon trigrams is in no known language, whatever it is taken for.
_GIBBERISH = 0.9
# The language of a shorter text is a guess.
_BYTES_OF_A_SENTENCE = 40
_SENTENCES_TRIED, _SHARE_OF_A_LANGUAGE = 150, 0.1
_DIGIT = re.compile(r"\d")


class Familiarity(Options):
    """What the training texts of one column were like."""

    trigrams: tuple[int, ...]
    """The common runs of three bytes, each as a number."""
    uncommon: float
    """The share of a held-out text's trigrams that are not among them."""
    languages: tuple[str, ...]
    limit: float = _LOWEST_LIMIT
    """A text is unfamiliar if a passage in none of the `languages` is stranger than this."""
    flagged: float = 0
    """The share of held-out training texts that are unfamiliar."""

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Familiarity":
        """Learn from training texts, none of which is blank."""
        return _learned(tuple(texts[:: len(texts) // _MOST_TEXTS + 1]))

    @cached_property
    def is_unfamiliar(self) -> Callable[[str], bool]:
        """A test of whether a passage of a text is in another language, or in none."""
        common = frozenset(self.trigrams)

        # Each cut-off that is tried asks about the same texts.
        @lru_cache(maxsize=_MOST_REMEMBERED)
        def test(text: str) -> bool:
            plain = _plain(text)
            is_uncommon = np.array([trigram not in common for trigram in _trigrams(plain).tolist()], bool)
            return self._strangeness(plain, is_uncommon) > self.limit

        return test

    def _strangeness(self, plain: bytes, is_uncommon: NDArray[np.bool_]) -> float:
        """The most uncommon trigrams that a passage has beyond its allowance; or 0, if that passage raises no doubt."""
        totals = np.cumsum(np.append(0, is_uncommon - (self.uncommon + _MARGIN)))
        rises = totals - np.minimum.accumulate(totals)
        end = int(rises.argmax())
        if rises[end] <= self.limit:
            return 0
        start = int(totals[:end].argmin())
        if is_uncommon[start:end].mean() <= _GIBBERISH and _language(plain[start : end + 2]) in self.languages:
            return 0
        return float(rises[end])


@lru_cache(maxsize=4)
def _learned(texts: tuple[str, ...]) -> Familiarity:
    """Each scorer of a run asks this of the same texts."""
    plain = list(map(_plain, texts))
    by_text = list(map(_trigrams, plain))
    trigrams, counts = np.unique(np.concatenate(list(map(np.unique, by_text))), return_counts=True)
    fewest = max(FEWEST_SHARING, _COMMON * len(texts))
    # Each text is held out in turn, by taking it off the counts of its own trigrams.
    uncommon = [counts[np.searchsorted(trigrams, own)] - 1 < fewest for own in by_text]
    draft = Familiarity(
        trigrams=trigrams[counts >= fewest].tolist(),
        uncommon=round(float(np.concatenate(uncommon).mean()), 3),
        languages=_languages(plain),
    )
    strangeness = np.array(list(map(draft._strangeness, plain, uncommon)))
    limit = max(_LOWEST_LIMIT, float(np.quantile(strangeness, 1 - _SHARE_FLAGGED, method="higher")))
    return draft.replace(limit=limit, flagged=float((strangeness > limit).mean()))


def _plain(text: str) -> bytes:
    return f" {_DIGIT.sub('0', text[:_MOST_BYTES].lower())} ".encode(errors="replace")[:_MOST_BYTES]


def _trigrams(plain: bytes) -> NDArray[np.int64]:
    codes = np.frombuffer(plain, np.uint8).astype(np.int64)
    return codes[:-2] << 16 | codes[1:-1] << 8 | codes[2:]


def _languages(plain: list[bytes]) -> list[str]:
    """That of all texts together, and any that many of the longer ones are in."""
    sentences = [text for text in plain if len(text) >= _BYTES_OF_A_SENTENCE]
    tried = sentences[:: len(sentences) // _SENTENCES_TRIED + 1]
    fewest = max(FEWEST_SHARING, _SHARE_OF_A_LANGUAGE * len(tried))
    common = {language for language, count in Counter(map(_language, tried)).items() if count >= fewest}
    return sorted(filter(None, {*common, _language(b"".join(dict.fromkeys(plain)))}))


def _language(passage: bytes) -> str | None:
    # A passage may begin or end in the middle of a character.
    return chardet.detect(passage.decode(errors="ignore").encode())["language"]
