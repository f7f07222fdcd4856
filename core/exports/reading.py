"""The steps that read an applicant's values as the app does, and raise its flags."""

import string
from contextlib import suppress
from dataclasses import replace
from datetime import date

import pandas as pd

from creditbench.exports.program import Steps, mapped, read
from creditbench.messages import Message
from creditbench.models.inputs import InputRules
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.expressions import terms
from creditbench.portfolio.expressions.terms import DATE_PARTS, Term, among, any_of, blank, case, truth
from creditbench.portfolio.values.cells import Cells, missing_codes
from creditbench.portfolio.values.text import BLANK_MARKERS, match_key, yes_no_keys

_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


class Reading:
    """`values` has a step for each column that the model reads or derives. A date's is its number of days."""

    def __init__(self, steps: Steps, rules: InputRules) -> None:
        self._steps, self._rules = steps, rules
        self.values: dict[str, Term] = {}
        for column in map(rules.column, rules.seen):
            self.values[column.name] = steps.named("value", self._value(column), column.name)

    def resolved(self, term: Term) -> Term:
        """An analyst's expression, on the steps' values."""
        if term.operation in ("column", "days"):
            return self.values[term.value]
        if term.operation in DATE_PARTS:
            part = self._steps.named(term.operation, term, term.value)
            return case([(truth("is_filled", self.values[term.value]), part)], blank())
        return replace(term, parts=tuple(map(self.resolved, term.parts)))

    def first_flag(self) -> Term:
        """In words, or blank if there is none."""
        rules, steps = self._rules, self._steps
        flags = [steps.named("flag", self._flag(rules.column(name)), name) for name in rules.watched]
        blanks = [case([(truth("is_blank", self.values[name]), 1)], 0) for name in rules.counted_for_blanks]
        too_many = truth("ge", steps.named("blanks", steps.folded("add", blanks)), rules.too_many_blanks)
        flags.append(case([(too_many, str(Message("mostly-blank")))], blank("text")))
        return steps.named("flag", steps.folded("coalesce", flags))

    def _value(self, column: Column) -> Term:
        if column.term:
            return self.resolved(column.term)
        if column.kind == "number":
            return _unless(read("number", column.name), missing_codes(column))
        if column.kind == "date":
            return _unless(Term("days", "number", value=column.name), _days_that_mean_blank(column))
        if column.kind == "text":
            return _unless(_trimmed(column), [""])
        key, levels = self._steps.named("key", _key(column), column.name), level_by_key(self._rules, column)
        known = {text: level for text, level in levels.items() if level is not None}
        is_blank = among(key, [text for text in levels if text not in known])
        as_written = self._steps.named("text", _trimmed(column), column.name)
        return case([(is_blank, blank("text"))], terms.first_filled(mapped(key, known, "text"), as_written))

    def _flag(self, column: Column) -> Term:
        name, seen, value = column.name, self._rules.seen[column.name], self.values[column.name]
        tests: list[tuple[Term, Message]] = []
        if column.kind in ("number", "date") and not column.term:
            unreadable = self._steps.named("unreadable", case([(_is_unreadable(column), 1)], 0), name)
            tests.append((truth("eq", unreadable, 1), Message("unreadable", column=name)))
        if not seen.blanks:
            tests.append((truth("is_blank", value), Message("unseen-blank", column=name)))
        elif self._rules.is_rarely_blank(name):
            tests.append((truth("is_blank", value), Message("rare-blank", column=name, rows=seen.blanks)))
        if column.kind == "number":
            is_outside = truth("is_filled", value)
            if seen.plausible:
                is_outside = any_of(truth("lt", value, seen.plausible[0]), truth("gt", value, seen.plausible[1]))
            tests.append((is_outside, Message("out-of-range", column=name)))
        elif not seen.is_open:
            tests.append((among(value, seen.levels, wanted=False), Message("unseen", column=name)))
        return case([(test, str(flag)) for test, flag in tests], blank("text"))


def level_by_key(rules: InputRules, column: Column) -> dict[str, str | None]:
    """For each spelling that an export knows, in lower case: the app's category for it, or None for a blank."""
    known = rules.spellings[column.name]
    written = {*known, *rules.other_spellings.get(column.name, ()), *column.codes, *column.missing, *BLANK_MARKERS}
    written |= set(yes_no_keys(map(match_key, known)))
    # A database may hold a numeric code as 1 or as 1.0.
    written |= {key + end for key in map(match_key, written) if key.lstrip("-").isdecimal() for end in ("", ".0")}
    cased = {variant.strip() for text in written for variant in (text, text.upper(), text.title(), text.capitalize())}
    # Some databases put only the letters A to Z in lower case.
    keys = sorted({key for text in cased for key in (text.lower(), text.translate(_ASCII_LOWER))})
    levels, _ = Cells(pd.Series(keys, dtype="str")).read(column, known)
    found = {key: None if pd.isna(level) else level for key, level in zip(keys, levels, strict=True)}
    return {key: level for key, level in found.items() if level is None or level in known}


def _trimmed(column: Column) -> Term:
    return Term("trim", "text", (read("text", column.name),))


def _key(column: Column) -> Term:
    return Term("lower", "text", (_trimmed(column),))


def _unless(value: Term, mean_blank: list[float] | list[str]) -> Term:
    if not mean_blank:
        return value
    return case([(among(value, mean_blank), blank(value.kind))], value)


def _days_that_mean_blank(column: Column) -> list[float]:
    days = []
    for text in column.missing:
        with suppress(ValueError):
            days.append(float((date.fromisoformat(text) - date(1970, 1, 1)).days))
    return days


def _is_unreadable(column: Column) -> Term:
    """Whether something stands there that is neither a value nor a way to say that there is none."""
    typed = read("number", column.name) if column.kind == "number" else Term("days", "number", value=column.name)
    says_blank = sorted(BLANK_MARKERS | {text.lower() for text in (*column.missing, *column.markers)})
    return terms.all_of(truth("is_blank", typed), among(_key(column), says_blank, wanted=False))
