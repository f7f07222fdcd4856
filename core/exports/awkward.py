"""Cells as people type them, on which every export is tried. Each comes with its column's name."""

import unicodedata
from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any

from creditbench.exports.texts import PLAIN
from creditbench.lending.policy import Policy
from creditbench.models.inputs import InputRules
from creditbench.portfolio.expressions.terms import Term
from creditbench.portfolio.values.dates import FIRST_YEAR, LAST_YEAR
from creditbench.portfolio.values.text import match_key

_MOST_A_COLUMN = 8
_ANY_DAY = date(2022, 6, 30)
_NO_DATES = ("2022-02-30", "0001-01-01", "2022-06-30 soon", "soon")
_NO_NUMBERS = ("1_000", "12 345 6", "soon")


def plain_spellings(rules: InputRules, policy: Policy) -> Iterator[tuple[str, Any]]:
    """Yield the cells that every target must read as the app does, and the days at which a rule turns."""
    for name, text in _texts(rules, policy):
        spellings = dict.fromkeys([text, f" {text.upper()} ", text.replace(" ", "  "), f"{text.capitalize()}."])
        yield from ((name, spelling) for spelling in spellings if set(spelling) <= set(PLAIN))
    for name, day in _days(rules, policy):
        yield from ((name, str(day + timedelta(shift))) for shift in (-1, 0, 1))


def doubtful_cells(rules: InputRules, policy: Policy) -> Iterator[tuple[str, str]]:
    """Yield the cells that a target may refer, where it cannot read them as the app does."""
    for name, text in _texts(rules, policy):
        spellings = [f"{text}\t", f"\xa0{text}", f"{text[:1]}\u200b{text[1:]}", unicodedata.normalize("NFD", text)]
        yield from ((name, spelling) for spelling in [*spellings, text.upper(), text.replace(" ", " " * 20)])
    for name, day in _days(rules, policy):
        times = [f"{day}T23:30:00-05:00", f"{day} 00:30:00+09:00", f"{day - timedelta(1)}T23:30:00-05:00"]
        yield from ((name, cell) for cell in (*times, *_NO_DATES))
    for column in rules.asked:
        if column.kind == "number":
            yield from ((column.name, cell) for cell in _NO_NUMBERS)


def _texts(rules: InputRules, policy: Policy) -> Iterator[tuple[str, str]]:
    """For each column of texts: those that an expression looks for, and a category or two."""
    for column in rules.asked:
        if column.kind not in ("category", "text"):
            continue
        sought = []
        for term in _tests_of(column.name, rules, policy):
            if term.operation in ("in", "not_in") and term.parts[0].kind == "text":
                sought += term.value
            elif term.operation in ("like", "not_like"):
                sought.append(term.value.replace("%", "").replace("_", "x"))
        levels = sorted(rules.seen[column.name].levels, key=lambda level: " " not in level)
        texts = [*dict.fromkeys(map(match_key, sought))][:_MOST_A_COLUMN] + levels[:1]
        yield from ((column.name, text) for text in texts if text)


def _days(rules: InputRules, policy: Policy) -> Iterator[tuple[str, date]]:
    """For each column of dates: any day, and those that an expression compares it with."""
    epoch = date(1970, 1, 1)
    first, last = (date(FIRST_YEAR, 1, 2) - epoch).days, (date(LAST_YEAR, 12, 30) - epoch).days
    for column in rules.asked:
        if column.kind != "date":
            continue
        tests = [term for term in _tests_of(column.name, rules, policy) if term.parts[0].operation == "days"]
        numbers = {part.value for term in tests for part in term.parts if part.operation == "constant"}
        days = [epoch + timedelta(number) for number in sorted(numbers) if first <= number <= last]
        yield from ((column.name, day) for day in [_ANY_DAY, *days[:_MOST_A_COLUMN]])


def _tests_of(name: str, rules: InputRules, policy: Policy) -> Iterator[Term]:
    """The conditions that read this column, in rules and in derived columns."""
    derived = [column.term for column in map(rules.column, rules.seen) if column.term]
    for whole in [*(rule.holds for rule in policy.rules), *derived]:
        yield from (term for term in whole.walk() if term.kind == "truth" and name in term.columns())
