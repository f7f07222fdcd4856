"""Why a value is not valid, in plain words. No text of pydantic's own reaches a user."""

import re
import reprlib
from typing import TYPE_CHECKING

from pydantic import ValidationError

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

# What a value must be, by pydantic's type of error, or else by that type's first word.
_WANTED = {
    "greater_than": "above {gt}",
    "greater_than_equal": "at least {ge}",
    "less_than": "below {lt}",
    "less_than_equal": "at most {le}",
    "literal_error": "{expected}",
    "string_too_short": "longer",
    "string_too_long": "no longer than {max_length} characters",
    "string_pattern_mismatch": "written in another form",
    "too_short": "a list of at least {min_length}",
    "too_long": "a list of at most {max_length}",
    "int": "a whole number",
    "float": "a number",
    "finite": "a number",
    "bool": "true or false",
    "string": "a text",
    "date": "a date, such as 2024-12-31",
    "list": "a list",
    "tuple": "a list",
    "dict": "names with their values",
    "model": "names with their values",
}
# Where a value may be of several types, pydantic adds the type that it tried to the error's place.
_TYPE_TRIED = re.compile(r"(constrained-)?(int|float|str|bool)\Z|[a-z-]+\[")


def plain_message(error: ValidationError) -> str:
    """Say in a plain sentence what is wrong with the first value that is at fault."""
    faults = error.errors()
    first, place = faults[0], _place(faults[0])
    setting = " ".join(part.replace("_", " ") for part in place if isinstance(part, str))
    match first["type"]:
        case "value_error":
            return str(first["ctx"]["error"])
        case "json_invalid":
            return "It is not JSON."
        case "extra_forbidden":
            return f"There is no setting called {first['loc'][-1]!r}."
        case "missing":
            return f"The setting '{setting}' is required."
    wanted = " or ".join(dict.fromkeys(_wanted(fault) for fault in faults if _place(fault) == place))
    value = reprlib.repr(first["input"])
    if not setting:
        return f"{value} is not valid: it must be {wanted}."
    if setting.endswith("s"):
        return f"{value} is not valid for the {setting}: it must be {wanted}."
    return f"{value} is not a valid {setting}: it must be {wanted}."


def _place(fault: "ErrorDetails") -> list[str | int]:
    return [part for part in fault["loc"] if not _TYPE_TRIED.match(str(part))]


def _wanted(fault: "ErrorDetails") -> str:
    kind = fault["type"]
    wording = _WANTED.get(kind) or _WANTED.get(kind.partition("_")[0], "of another kind")
    limits = {name: f"{own:g}" if isinstance(own, float) else own for name, own in fault.get("ctx", {}).items()}
    return wording.format(**limits)
