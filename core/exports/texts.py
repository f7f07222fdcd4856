"""Steps that compare texts as the app does, out of what every target can do: trim, replace, and the case of A to Z.

That is exact for a model's own categories, and for a text of `PLAIN` characters. Of any other a target cannot be sure.
"""

import string
from collections.abc import Callable, Iterable

from creditbench.exports.program import Steps
from creditbench.portfolio.expressions.terms import Term, all_of, truth
from creditbench.portfolio.values.text import folded

# The first and last of each range: ASCII, and the common Latin, Greek and Cyrillic letters.
_RANGES = [
    (0x20, 0x7E),
    (0xC0, 0xD6),
    (0xD8, 0xF6),
    (0xF8, 0x12F),
    (0x134, 0x13E),
    (0x141, 0x148),
    (0x14A, 0x17E),
    (0x391, 0x3A1),
    (0x3A3, 0x3AF),
    (0x3B1, 0x3CE),
    (0x400, 0x45F),
]
PLAIN = "".join(chr(code) for first, last in _RANGES for code in range(first, last + 1))
# Any other character, as a regular expression, GLOB and SQL Server's LIKE all write it.
NOT_PLAIN = f"[^{''.join(f'{chr(first)}-{chr(last)}' for first, last in _RANGES)}]"
# These make one space of up to ten.
_SQUEEZE = (("    ", " "), ("  ", " "), ("  ", " "))
# Every target limits how deep one expression may be.
_PAIRS_A_STEP = 10
_CHANGES: dict[str, Callable[[str], str]] = {"fold": folded, "lower": str.lower, "upper": str.upper}
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


def tidied(text: Term) -> Term:
    """The text with single spaces, and none at its ends."""
    return Term("trim", "text", (Term("replace", "text", (text,), _SQUEEZE),))


def is_plain(text: Term) -> Term:
    """Whether every target reads a `tidied` text as the app does. It is false for a blank."""
    return all_of(truth("is_plain", text), truth("not_like", text, value="%  %"))


class LetterCase:
    """Changes the case of the plain letters, and of those in the model's `categories`."""

    def __init__(self, steps: Steps, categories: Iterable[str]) -> None:
        self._steps = steps
        written = "".join(categories)
        self._letters = {letter for letter in PLAIN + written + written.upper() if not letter.isascii()}

    def changed(self, operation: str, text: Term, compared_with: Iterable[str] | None = None) -> Term:
        """Apply `fold`, `lower` or `upper`, but not to a letter that cannot matter to what it is compared with."""
        wanted = None if compared_with is None else set("".join(compared_with))
        pairs = []
        for letter in sorted(self._letters):
            other = _CHANGES[operation](letter)
            if other != letter and (wanted is None or other in wanted or len(other) != 1):
                pairs.append((letter, other))
        for start in range(0, len(pairs), _PAIRS_A_STEP):
            some = tuple(pairs[start : start + _PAIRS_A_STEP])
            text = self._steps.named("text", Term("replace", "text", (text,), some))
        if operation == "fold":
            return Term("lower", "text", (Term("trim", "text", (text,)),))
        return Term(operation, "text", (text,))

    def folds(self, text: str) -> set[str]:
        """What targets make of a text by `fold`. Some put only the letters A to Z in lower case."""
        for old, new in _SQUEEZE:
            text = text.replace(old, new)
        replaced = "".join(folded(letter) if letter in self._letters else letter for letter in text).strip(" ")
        return {replaced.lower(), replaced.translate(_ASCII_LOWER)}
