"""Made-up applicants that a model can score. They are drawn from its input rules, and from no borrower's row."""

from typing import Any

import numpy as np

from creditbench.models.inputs import InputRules, Seen
from creditbench.portfolio.dictionary import Column

# Typed values by column name: a number, a text, a date as YYYY-MM-DD, or None for a blank.
Record = dict[str, Any]
_NOTES = (
    "Has worked for one employer for nine years.",
    "The shop closed in spring, and the rent is overdue.",
    "Wants to replace a delivery van.",
    "Ahorra cada mes y lleva bien sus cuentas.",
    "Debe dinero a varios prestamistas.",
)


def made_up_applicants(rules: InputRules, count: int) -> list[Record]:
    """Make up the same applicants each time. Each value is an ordinary one, drawn apart from the others."""
    random = np.random.default_rng(0)
    drawn = {column.name: _values(column, rules.seen[column.name], count, random) for column in rules.asked}
    return [{name: values[row] for name, values in drawn.items()} for row in range(count)]


def _values(column: Column, seen: Seen, count: int, random: np.random.Generator) -> list[Any]:
    if column.kind == "date":
        return (np.datetime64("2015-01-01") + random.integers(3650, size=count)).astype(str).tolist()
    if seen.texts:
        return [_NOTES[number % len(_NOTES)] for number in range(count)]
    if column.kind == "text":
        return [f"text {number}" for number in range(count)]
    if seen.levels:
        return [seen.levels[position] for position in random.integers(len(seen.levels), size=count)]
    if seen.usual is None:
        return [None] * count
    numbers = np.interp(random.random(count), [0, 0.5, 1], seen.usual)
    if seen.is_whole:
        return numbers.round().tolist()
    return [float(f"{number:.5g}") for number in numbers]
