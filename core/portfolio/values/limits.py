"""The ends of a column's valid range, as a dictionary writes them."""

import math

import numpy as np

from creditbench.errors import InputError
from creditbench.portfolio.values.numbers import spell


def read_limit(field: str, text: str) -> float:
    """The number in a limit's text. Raises for anything but one clear number. `field` names it in the error."""
    readings = _readings(text)
    if not readings:
        raise InputError(f"{field} must be one number, and {text!r} is not.")
    if len(readings) > 1:
        raise InputError(
            f"the {field} {text!r} can be read in two ways. Leave out a thousands mark, or end decimals with a 0."
        )
    return readings.pop()


def limit_text(limit: float | None) -> str:
    """What `read_limit` reads as this number.

    >>> limit_text(850.0), limit_text(1.125), limit_text(None)
    ('850', '1.1250', '')
    """
    if limit is None:
        return ""
    text = _digits(limit)
    return f"{text}0" if len(_readings(text)) > 1 else text


def range_words(lowest: float | None, highest: float | None) -> str:
    """A range in words. Either end may be open.

    >>> range_words(300, 850), range_words(0, None)
    ('300 to 850', '0 or more')
    """
    if lowest is None:
        return "any number" if highest is None else f"{_digits(highest)} or less"
    if highest is None:
        return f"{_digits(lowest)} or more"
    return f"{_digits(lowest)} to {_digits(highest)}"


def _digits(number: float) -> str:
    return np.format_float_positional(float(number), trim="-")


def _readings(text: str) -> set[float]:
    """With a point as the decimal mark, and with a comma. A letter after it, as in 5k, could be a magnitude."""
    spelled = spell(text)
    if spelled is None or spelled.unit.isalpha():
        return set()
    return {number for number in (spelled.point, spelled.comma) if math.isfinite(number)}
