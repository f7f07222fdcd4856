"""The steps that read an applicant's values as the app does, and raise its flags."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import cached_property

import pandas as pd

from creditbench.exports.nesting import shallow
from creditbench.exports.program import Steps, mapped, read
from creditbench.exports.scoring import quantity
from creditbench.exports.texts import LetterCase, is_plain, tidied
from creditbench.messages import Message
from creditbench.models.inputs import InputRules
from creditbench.models.ranges import Plausible
from creditbench.portfolio.derived import with_sources
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.expressions import terms
from creditbench.portfolio.expressions.terms import (
    DATE_PARTS,
    Term,
    all_of,
    among,
    any_of,
    blank,
    blank_if,
    case,
    truth,
)
from creditbench.portfolio.values.cells import Cells, blank_codes
from creditbench.portfolio.values.dates import FIRST_YEAR, LAST_YEAR
from creditbench.portfolio.values.text import BLANK_MARKERS, match_key, spellings_of, yes_no_keys

# Arithmetic on a larger number could overflow, which the app and the targets do not treat alike.
_LARGEST = 1e50
_CASE_CHANGES = ("fold", "lower", "upper")


class Reading:
    """`values` has a step for each column that the model reads or derives. A date's is its number of days."""

    def __init__(self, steps: Steps, rules: InputRules) -> None:
        self._steps, self._rules = steps, rules
        self._letter_case = LetterCase(steps, (level for name in rules.seen for level in rules.spellings.get(name, ())))
        self.values: dict[str, Term] = {}
        for column in map(rules.column, rules.seen):
            self.values[column.name] = steps.named("value", self._value(column), column.name)

    def resolved(self, term: Term, about: str = "") -> Term:
        """An analyst's expression, on the steps' values. `about` names its rule or its column."""
        return shallow(self._steps, self._on_steps(term), about)

    def _on_steps(self, term: Term) -> Term:
        if term.operation in ("column", "days"):
            return self.values[term.value]
        if term.operation in DATE_PARTS:
            part = self._steps.named(term.operation, term, term.value)
            return case([(truth("is_filled", self.values[term.value]), part)], blank())
        if term.operation in _CASE_CHANGES:
            return self._in_case(term)
        if term.operation in ("in", "not_in", "like", "not_like") and term.parts[0].operation in _CASE_CHANGES:
            return replace(term, parts=(self._in_case(term.parts[0], compared_with=term.value),))
        return replace(term, parts=tuple(map(self._on_steps, term.parts)))

    def has_an_unreadable_value(self, names: list[str]) -> Term:
        """Whether one of these columns, or of those that they are made from, has a cell that cannot be read."""
        return self._any_is(self._unreadable, names, ("number", "date"))

    def has_an_unsure_value(self, names: list[str]) -> Term:
        """Whether one of these columns, or of those that they are made from, may be read otherwise than in the app."""
        return self._any_is(self._unsure, names, ("number", "category", "text"))

    def _any_is(self, test: Callable[[Column], Term], names: list[str], kinds: tuple[str, ...]) -> Term:
        sources = with_sources(names, self._rules.columns)
        return any_of(*(test(column) for column in sources if column.kind in kinds and not column.term))

    def _unreadable(self, column: Column) -> Term:
        return self._steps.named("unreadable", _is_unreadable(column), column.name)

    def _unsure(self, column: Column) -> Term:
        value = self.values[column.name]
        if column.kind == "number":
            return truth("gt", terms.number("abs", value), _LARGEST)
        named = [*self._rules.spellings.get(column.name, ()), *column.codes.values()]
        is_sure = any_of(truth("is_blank", value), among(value, named), is_plain(value))
        return truth("eq", self._steps.named("unsure", case([(is_sure, 0)], 1), column.name), 1)

    def _in_case(self, term: Term, compared_with: Iterable[str] | None = None) -> Term:
        text = self._steps.named("text", self.resolved(term.parts[0]))
        return self._steps.named("text", self._letter_case.changed(term.operation, text, compared_with))

    def first_flag(self) -> Term:
        """A step for the applicant's first flag in words, which is blank if there is none."""
        mostly_blank = case([(self._is_mostly_blank, str(Message("mostly-blank")))], blank("text"))
        return self._steps.named("flag", self._steps.folded("coalesce", [*self._flags.values(), mostly_blank]))

    def flag_tests(self) -> list[tuple[Term, Message]]:
        """Every flag that the values can raise, with its test."""
        by_column = [test for name in self._rules.seen for test in self._tests(self._rules.column(name))]
        return [*by_column, (self._is_mostly_blank, Message("mostly-blank"))]

    def doubted(self) -> dict[str, Term]:
        """For each column, whether a flag says that its true value may be another, as in `InputRules.doubted`."""
        found: dict[str, Term] = {}
        for column in map(self._rules.column, self._rules.seen):
            name, causes = column.name, [found[source] for source in column.sources]
            if name in self._flags:
                causes.append(truth("is_filled", self._flags[name]))
            if name in self._rules.counted_for_blanks:
                causes.append(all_of(self._is_mostly_blank, truth("is_blank", self.quantity(name))))
            found[name] = self._steps.named("doubt", any_of(*causes), name)
        return found

    @cached_property
    def _flags(self) -> dict[str, Term]:
        """A step for each column that can raise one."""
        own = {name: self._flag(self._rules.column(name)) for name in self._rules.seen}
        return {name: self._steps.named("flag", flag, name) for name, flag in own.items() if flag.operation != "blank"}

    @cached_property
    def _is_mostly_blank(self) -> Term:
        blanks = [case([(truth("is_blank", self.quantity(name)), 1)], 0) for name in self._rules.counted_for_blanks]
        return truth("ge", self._steps.named("blanks", self._steps.folded("add", blanks)), self._rules.too_many_blanks)

    def quantity(self, name: str) -> Term:
        """The column's step, with a blank for each special code."""
        return quantity(self._steps, self.values[name], self._rules.column(name).special_codes, name)

    def _value(self, column: Column) -> Term:
        if column.term:
            return self.resolved(column.term, column.name)
        if column.kind == "number":
            return blank_if(read("number", column.name), blank_codes(column))
        if column.kind == "date":
            return blank_if(_days(column), _days_that_mean_blank(column))
        as_written = self._steps.named("text", tidied(read("text", column.name)), column.name)
        if column.kind == "text":
            return blank_if(as_written, [""])
        levels = _level_by_key(self._rules, column, self._letter_case)
        key = self._steps.named("key", self._letter_case.changed("fold", as_written, levels), column.name)
        known = {text: level for text, level in levels.items() if level is not None}
        is_blank = among(key, [text for text in levels if text not in known])
        return case([(is_blank, blank("text"))], terms.first_filled(mapped(key, known, "text"), as_written))

    def _flag(self, column: Column) -> Term:
        return case([(test, str(flag)) for test, flag in self._tests(column)], blank("text"))

    def _tests(self, column: Column) -> list[tuple[Term, Message]]:
        tests = list(self._reading_tests(column)) if column.name in self._rules.watched else []
        if column.kind == "number":
            tests += self._number_tests(column)
        return tests

    def _number_tests(self, column: Column) -> Iterator[tuple[Term, Message]]:
        name, value = column.name, self.quantity(column.name)
        limits = {"lt": column.valid_min, "gt": column.valid_max}
        if invalid := [truth(comparison, value, limit) for comparison, limit in limits.items() if limit is not None]:
            yield any_of(*invalid), Message("invalid", column=name, valid=column.valid_range)
        if name in self._rules.plausible:
            yield _is_excluded(self._rules.plausible[name], value), Message("out-of-range", column=name)
        for code, flag in self._rules.rare_code_flags(name).items():
            yield truth("eq", self.values[name], code), flag

    def _reading_tests(self, column: Column) -> Iterator[tuple[Term, Message]]:
        name, seen, value = column.name, self._rules.seen[column.name], self.values[column.name]
        if column.kind in ("number", "date") and not column.term:
            yield self._unreadable(column), Message("unreadable", column=name)
        if column.kind == "text":
            yield self._unsure(column), Message("unsure-text", column=name)
        if flag := self._rules.blank_flag(name):
            yield truth("is_blank", value), flag
        if column.kind != "number" and not seen.is_open:
            yield among(value, seen.levels, wanted=False), Message("unseen", column=name)


def _level_by_key(rules: InputRules, column: Column, letter_case: LetterCase) -> dict[str, str | None]:
    """For each spelling that an export knows, once it is folded: the app's category for it, or None for a blank."""
    known = rules.spellings[column.name]
    written = {*known, *rules.other_spellings.get(column.name, ()), *column.codes, *column.missing, *BLANK_MARKERS}
    written |= set(yes_no_keys(map(match_key, known)))
    written |= {spelling for text in written for spelling in spellings_of(match_key(text))}
    keys = sorted({key for text in written for key in letter_case.folds(text)})
    levels, _ = Cells(pd.Series(keys, dtype="str")).read(column, known)
    found = {key: None if pd.isna(level) else level for key, level in zip(keys, levels, strict=True)}
    named = {None, *known, *column.codes.values()}
    return {key: level for key, level in found.items() if level in named}


def _days(column: Column) -> Term:
    """Blank outside the years that the app reads."""
    days = Term("days", "number", value=column.name)
    first, last = (_day_number(day) for day in (date(FIRST_YEAR, 1, 1), date(LAST_YEAR, 12, 31)))
    return case([(all_of(truth("ge", days, first), truth("le", days, last)), days)], blank())


def _day_number(day: date) -> float:
    return float((day - date(1970, 1, 1)).days)


def _days_that_mean_blank(column: Column) -> list[float]:
    days = []
    for text in column.missing:
        with suppress(ValueError):
            days.append(_day_number(date.fromisoformat(text)))
    return days


def _is_unreadable(column: Column) -> Term:
    """Whether something stands there that is neither a value nor a way to say that there is none."""
    typed = read("number", column.name) if column.kind == "number" else _days(column)
    says_blank = {text.lower() for text in (*column.missing, *column.markers)}
    # Where all gaps in training were words, another way to write one is unreadable.
    if not column.markers or "" in column.markers:
        says_blank |= BLANK_MARKERS
    key = Term("lower", "text", (Term("trim", "text", (read("text", column.name),)),))
    return all_of(truth("is_blank", typed), among(key, sorted(says_blank), wanted=False))


def _is_excluded(plausible: Plausible, value: Term) -> Term:
    """As `Plausible.excludes`."""
    tests = [truth("lt", value, plausible.low), truth("gt", value, plausible.high)]
    is_positive = truth("gt", value, 0)
    if plausible.codes:
        tests.append(among(value, plausible.codes))
    if plausible.tiny_below:
        tests.append(all_of(is_positive, truth("lt", value, plausible.tiny_below)))
    if plausible.whole_below:
        is_a_fraction = truth("ne", terms.number("floor", value), value)
        tests.append(all_of(is_positive, truth("lt", value, plausible.whole_below), is_a_fraction))
    return any_of(*tests)
