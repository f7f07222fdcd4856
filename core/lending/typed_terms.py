"""A policy's figures as people type them, such as `A=9%, B=0,12`. A value that is no text is left to the policy."""

import math
import re
from collections.abc import Mapping
from numbers import Real
from typing import Any

from creditbench.errors import InputError
from creditbench.options import as_texts
from creditbench.portfolio.values.numbers import Spelled, is_currency, spell


def is_none(value: object) -> bool:
    """Whether the value clears a setting."""
    return value is None or ",".join(as_texts(value)).strip(" ,;").lower() == "none"


def by_grade(value: Any, what: str, example: str) -> Mapping[str, Any]:
    """From a mapping, or from texts such as `A=5%, B=0,15`. An error says `what` each grade has, with the example."""
    if isinstance(value, Mapping):
        return value
    found = {}
    # Only a comma before a name parts two grades. Any other belongs to a number.
    for grade in re.split(r"[,;](?=[^,;=]*=)", ",".join(as_texts(value)).strip(" ,;")):
        name, sign, written = map(str.strip, grade.partition("="))
        if not sign:
            raise InputError(f"{name!r} is no grade. Write each with its {what}, as in {example}.")
        if name in found:
            raise InputError(f"The grade {name!r} is named twice.")
        found[name] = written
    return found


def typed_share(value: Any, what: str) -> Any:
    """From 0.09, 0,09 or 9%. A bare 9 is refused, because it may have been meant as 9%."""
    if isinstance(value, str):
        spelled = spell(value)
        if spelled is None or spelled.unit not in ("", "%"):
            raise InputError(f"{what} is {value[:40]!r}. Write it as 0.09 or 9%.")
        # No share runs into thousands, so a mark is the decimal one.
        value = min(_readings(spelled), key=abs)
        if spelled.unit:
            return round(value / 100, 12)
    if isinstance(value, Real) and float(value) > 1:
        raise InputError(f"{what} is {value:g}, which is over 100%. If you mean a percentage, write it with its sign.")
    return value


def typed_amount(value: Any, what: str) -> Any:
    """From 20000, 20 000, 20k or €1.250,50. Raises where a mark may part either thousands or decimals."""
    if not isinstance(value, str):
        return value
    spelled = spell(value)
    if spelled is None or (spelled.unit and not is_currency(spelled.unit)):
        raise InputError(f"{what} is {value[:40]!r}. Write it as a number, such as 20000.")
    low, high = min(_readings(spelled)), max(_readings(spelled))
    if low != high:
        raise InputError(f"{what} is {value!r}, which may be {high:.15g} or {low:.15g}. Write it without a separator.")
    return low


def _readings(spelled: Spelled) -> list[float]:
    return [number for number in (spelled.point, spelled.comma) if not math.isnan(number)]
