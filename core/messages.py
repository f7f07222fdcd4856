"""What Creditbench tells the analyst. Code passes a `Message` around, and `assets/messages/` words it."""

import string
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

from babel import Locale
from babel.lists import format_list
from babel.numbers import format_decimal

from creditbench.assets import FOLDER, load_toml

# The language of the wordings. Babel reads its rules on first use.
_LOCALE = Locale("en", "GB")


@dataclass(frozen=True, init=False)
class Message:
    """A finding, flag, reason or verdict. Logic may depend on its code and parameters, and never on its words.

    >>> print(Message("duplicate-rows", rows=1200))
    1,200 duplicate rows. Each stays on the same side of the split as its twin.
    """

    code: str
    params: dict[str, Any]

    def __init__(self, code: str, /, **params: Any) -> None:
        object.__setattr__(self, "code", code)
        object.__setattr__(self, "params", params)

    def __str__(self) -> str:
        return _Formatter().format(wordings()[self.code], **self.params)


def paragraph(sentences: Iterable[Message]) -> Message:
    """Several messages, to be read one after the other."""
    return Message("paragraph", sentences=list(sentences))


@cache
def wordings() -> dict[str, str]:
    """The template for each code."""
    templates: dict[str, str] = {}
    for file in sorted((FOLDER / "messages").glob("*.toml")):
        templates |= load_toml(f"messages/{file.name}")
    return templates


class _Formatter(string.Formatter):
    """Python's format specifications, and the few more that `assets/messages/README.md` lists."""

    def format_field(self, value: Any, format_spec: str) -> str:
        match format_spec.split(" ", 1):
            case ["count", noun]:
                return counted(value, noun)
            case ["plural", forms]:
                return _plural_form(value, *forms.split("|"))
            case ["quoted"]:
                return listing(value)
            case ["quoted", most]:
                return listing(value, int(most))
            case ["join", separator]:
                return separator.join(map(str, value))
            case ["and"]:
                return with_and(value)
            case ["capital"]:
                return capitalized(str(value))
        return format(value, format_spec)


def with_and(items: Iterable[object]) -> str:
    """Join the items as a sentence would.

    >>> with_and("abc")
    'a, b and c'
    """
    return format_list([str(item) for item in items], locale=_LOCALE)


def listing(values: Iterable[object], most: int = 5) -> str:
    """The first few values, quoted, and how many more there are.

    >>> listing("abc", most=2)
    "'a', 'b' and 1 more"
    """
    quoted = [_shortened(value) for value in values]
    if len(quoted) <= most:
        return ", ".join(quoted)
    return f"{', '.join(quoted[:most])} and {len(quoted) - most:,} more"


def _shortened(value: object) -> str:
    if isinstance(value, str):
        return repr(value[:60])
    return repr(value)


def counted(count: int, noun: str) -> str:
    """Write a count with its noun, which must form its plural with an s.

    >>> counted(1, "loan"), counted(1200, "loan")
    ('1 loan', '1,200 loans')
    """
    return f"{format_decimal(count, locale=_LOCALE)} {_plural_form(count, noun, f'{noun}s')}"


def _plural_form(count: int, one: str, other: str) -> str:
    """Pick the words that agree with the count. The parameters are named after Unicode's plural categories."""
    return {"one": one, "other": other}[_LOCALE.plural_form(count)]


def capitalized(sentence: str) -> str:
    """Give the sentence a capital first letter. Unlike `str.capitalize`, it leaves the others alone."""
    return sentence[:1].upper() + sentence[1:]


def duration(seconds: float) -> str:
    """Write a duration in seconds, minutes or hours, whichever reads best."""
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 5400:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"
