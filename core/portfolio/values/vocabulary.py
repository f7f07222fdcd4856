"""What a column's name or values suggest, from `assets/vocabulary.toml`."""

import re
from collections.abc import Iterable
from functools import cache

from creditbench.assets import load_toml
from creditbench.portfolio.values.text import BLANK_MARKERS, match_key, words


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
    """The sex that a value states, alone or beside other facts ("male single")."""
    parts = words(value).split()
    telling = set(parts if len(parts) == 1 else (part for part in parts if len(part) > 3))
    found = [sex for sex in ("female", "male") if telling & set(value_words(sex))]
    return found[0] if len(found) == 1 else None


def states_sex(values: Iterable[str]) -> bool:
    """Whether a column with these categories tells the applicant's sex."""
    present = [value for value in values if match_key(value) not in BLANK_MARKERS]
    sexes = [sex for value in present if (sex := sex_of(value))]
    if all(len(value) == 1 for value in present):
        # Other pairs of letters, such as W and M, are as likely to be weekly and monthly.
        return {value.lower() for value in present} - {"x", "o", "u"} == {"f", "m"}
    return len(set(sexes)) == 2 and len(sexes) >= len(present) / 2
