"""What a column's name or values suggest, from `assets/vocabulary.toml`."""

import re
from collections.abc import Iterable
from functools import cache

import pandas as pd

from creditbench.assets import load_toml
from creditbench.portfolio.values.text import BLANK_MARKERS, match_key, words

_USUAL_SHARE, _MOST_LEVELS = 0.8, 1000


@cache
def _pattern(topic: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(load_toml('vocabulary.toml')['names'][topic])})\b")


def name_suggests(name: str, *topics: str) -> bool:
    """Whether a column's name has a word of any of these topics."""
    return any(_pattern(topic).search(words(name)) for topic in topics)


def value_words(topic: str) -> list[str]:
    """The values that mean this, in lower case and without accents."""
    return load_toml("vocabulary.toml")["values"][topic]


def sex_of(value: str) -> str | None:
    """The sex that a value states, alone or beside other facts ("male single"). One that names both states neither."""
    parts = words(value).split()
    if len(parts) == 1:
        named = _sexes_named(parts)
    else:
        # Among other words, a short one such as "man" is too weak to state a sex, yet enough to put it in doubt.
        named = _sexes_named(part for part in parts if len(part) > 3)
        if len(_sexes_named(part for part in parts if len(part) > 1)) > 1:
            return None
    return named[0] if named else None


def _sexes_named(parts: Iterable[str]) -> list[str]:
    present = set(parts)
    return [sex for sex in ("female", "male") if present & set(value_words(sex))]


def has_sex_among_other_words(value: str) -> bool:
    """Whether a value joins a sex to something else, as "male single" and "female or male" do."""
    parts = words(value).split()
    return len(parts) > 1 and bool(_sexes_named(part for part in parts if len(part) > 3))


def usual_levels(values: pd.Series) -> list[str]:
    """The commonest values, at least two, that together fill most of a column. Strays are left out."""
    counts = values.value_counts().head(_MOST_LEVELS)
    stated = [level for level, count in counts.items() if count and match_key(str(level)) not in BLANK_MARKERS]
    counts = counts.loc[stated]
    needed = 1 + int((counts.cumsum() < _USUAL_SHARE * counts.sum()).sum())
    return [str(level) for level in counts.index[: max(2, needed)]]


def column_states_sex(name: str, values: pd.Series) -> bool:
    """Whether a column tells the applicant's sex, by all of its values or by its usual ones."""
    if _states_sex(map(str, values.dropna().unique()[:_MOST_LEVELS])):
        return True
    return _states_sex(usual_levels(values)) and not name_suggests(name, "frequency")


def _states_sex(values: Iterable[str]) -> bool:
    present = [value for value in values if match_key(value) not in BLANK_MARKERS]
    sexes = [sex for value in present if (sex := sex_of(value))]
    if all(len(value) == 1 for value in present):
        # Other pairs of letters, such as W and M, are as likely to be weekly and monthly.
        return {value.lower() for value in present} - {"x", "o", "u"} == {"f", "m"}
    return len(set(sexes)) == 2 and len(sexes) >= len(present) / 2


def values_suggest(values: Iterable[str], topic: str) -> bool:
    """Whether at least two of a column's categories, and half of them, have a word of that topic."""
    present = [value for value in values if match_key(value) not in BLANK_MARKERS]
    matching = [value for value in present if set(words(value).split()) & set(value_words(topic))]
    return len(matching) >= max(2, len(present) / 2)


def has_a_protected_word_inside(name: str) -> bool:
    """Whether a name holds a protected word anywhere, for scripts in which a word need not stand alone."""
    return any(word in name for word in load_toml("vocabulary.toml")["names"]["protected_anywhere"])


def is_familiar(name: str) -> bool:
    """Whether a name has part of a lender's word in one of the languages that the vocabulary covers."""
    return re.search(load_toml("vocabulary.toml")["names"]["familiar"], words(name)) is not None
