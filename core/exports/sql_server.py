"""What SQL Server can take: statements and rows of a limited size, and texts that its tools leave alone.

It expands a named query wherever that is used, and only then counts identifiers and constants, so even a small card
would pass its limit (error 8632). Each layer of steps therefore goes into a temporary table, as Microsoft advises.
"""

import re
from collections.abc import Sequence

from creditbench.errors import InputError
from creditbench.exports.program import Step
from creditbench.portfolio.expressions.terms import DATE_PARTS, Term

_MOST_TERMS = 65_535
# The rest is for the columns that a statement passes on, of which a row holds under 1,000.
_MOST_TERMS_OF_STEPS = _MOST_TERMS - 3_000
# More than the SQL that reads a column has.
_TERMS_OF_AN_INPUT = 80
_MOST_BYTES_IN_A_ROW = 8_000
# With the marks for a blank and for a length. A longer text is moved out of the row, and leaves a pointer.
_BYTES = {"number": 9, "text": 27}
# Even inside quotes, sqlcmd takes $(name) for a variable, and a line such as GO for a command.
_READ_BY_SQLCMD = re.compile(r"[\x00-\x1f]|\$(?=\()")
_WAY_OUT = "Export it as python or for another database, or choose a smaller model."


def text_literal(text: str) -> str:
    """Quote a text, and give each character that sqlcmd would act on by its number."""
    quoted = "N'" + text.replace("'", "''") + "'"
    joined, changes = _READ_BY_SQLCMD.subn(lambda found: f"' + NCHAR({ord(found[0])}) + N'", quoted)
    return f"({joined})" if changes else quoted


def check_name(name: str) -> None:
    """Raises for a column's name that sqlcmd would act on. Unlike a text, a name cannot be written in pieces."""
    if _READ_BY_SQLCMD.search(name):
        raise InputError(
            f"The column {name!r} has $( or a control character, which SQL Server's tools act on. Rename it."
        )


def terms_in(term: Term) -> int:
    """No fewer than its identifiers and constants, once SQL Server has spelled out each CASE, IN and COALESCE."""
    if term.operation in ("read_number", "read_text", *DATE_PARTS):
        return _TERMS_OF_AN_INPUT
    # A text may be cast, with a length and a collation.
    of_parts = sum(terms_in(part) + 2 * (part.kind == "text") for part in term.parts)
    match term.operation:
        case "range" | "lookup" | "map" | "in" | "not_in":
            return len(term.value) * (of_parts + 3) + 1
        case "coalesce":
            return 2 * of_parts
        case "like" | "not_like" | "is_plain" | "substring":
            return of_parts + 4
        case "replace":
            return of_parts + 2 * len(term.value) + 1
    return of_parts + 1


def statements(layers: list[list[Step]]) -> list[list[Step]]:
    """The same steps in the same order, with any layer split that is too large for one statement."""
    found: list[list[Step]] = []
    for place, layer in enumerate(layers):
        found.append([])
        used = 0
        for step in layer:
            # With its name and its cast.
            size = terms_in(step.term) + 4
            used += size
            if used > _MOST_TERMS_OF_STEPS:
                # Only the first statement reads the applicants, so the first layer must stay whole.
                if place == 0 or size > _MOST_TERMS_OF_STEPS:
                    where = f" at {step.about!r}" if step.about else ""
                    raise InputError(
                        "This model is too large for SQL Server: a statement would pass its limit of "
                        f"{_MOST_TERMS:,} identifiers and constants{where}. {_WAY_OUT}"
                    )
                found.append([])
                used = size
            found[-1].append(step)
    return found


def check_row(steps: Sequence[Step], keys: int) -> None:
    """Raises unless one row of a temporary table can hold these steps and so many keys."""
    if keys * _BYTES["text"] + sum(_BYTES[step.term.kind] for step in steps) > _MOST_BYTES_IN_A_ROW:
        raise InputError(
            f"This model is too large for SQL Server: it needs {len(steps):,} values at once, and a row there holds "
            f"8,060 bytes. {_WAY_OUT}"
        )
