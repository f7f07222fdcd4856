"""A text as it would read for a borrower of the other sex, by the lists in `assets/text_words.toml`."""

import re
from functools import cache

from creditbench.portfolio.audit.texts.words import false_friends, plain, word_lists

_WORDS = re.compile(r"(\w+)")
_WHEN_ALONE = {"her": "him", "his": "hers"}


def swap_gender(text: str) -> str:
    """Exchange pronouns, titles, words for people and common first names. All else stays, and so does letter case.

    >>> swap_gender("Mrs Jane Lee runs her shop; HER husband helps her.")
    'Mr John Lee runs his shop; HIS wife helps him.'
    >>> swap_gender("La señora Ana es vendedora, y el local es de él.")
    'El señor Pedro es vendedor, y el local es de ella.'
    """
    # Words stand at the odd places, and what parts them at the even ones.
    parts = _WORDS.split(text)
    swapped = list(parts)
    passed_over = false_friends(word.lower() for word in parts[1::2])
    for place in range(1, len(parts), 2):
        word, key = parts[place], plain(parts[place].lower())
        if word[0].isupper() and key in _others("names"):
            other = _others("names")[key]
        elif key in _WHEN_ALONE and not _has_a_noun(parts, place):
            other = _WHEN_ALONE[key]
        elif key in _others("pairs", "trades") and key not in passed_over:
            other = _others("pairs", "trades")[key]
        else:
            continue
        swapped[place] = _in_the_case_of(word, other)
        if place > 1 and parts[place - 1].isspace() and (article := _others("articles").get(parts[place - 2].lower())):
            swapped[place - 2] = _in_the_case_of(parts[place - 2], article)
    return "".join(swapped)


@cache
def _others(*kinds: str) -> dict[str, str]:
    """For each word of these lists, the other word of its first pair."""
    others: dict[str, str] = {}
    for kind in kinds:
        for male, female in word_lists("sex")[kind]:
            others.setdefault(plain(male.lower()), female)
            others.setdefault(plain(female.lower()), male)
    return others


def _has_a_noun(parts: list[str], place: int) -> bool:
    """Whether it is as in "her shop", and not as in "helps her" or "lent her the money"."""
    if place + 2 >= len(parts) or not parts[place + 1].isspace():
        return False
    return parts[place + 2].lower() not in word_lists("sex")["after_a_pronoun"]


def _in_the_case_of(model: str, word: str) -> str:
    if model.isupper():
        return word.upper()
    if model[0].isupper():
        return word.capitalize()
    return word
