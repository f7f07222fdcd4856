"""New applicants, read by a model's input rules."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from creditbench.errors import InputError
from creditbench.messages import Message, listing
from creditbench.metrics.estimate import Floats
from creditbench.models.conventions import date_order, decimal_mark
from creditbench.models.flags import Flags
from creditbench.models.inputs import InputRules, Seen
from creditbench.models.scored_columns import renamed_inputs
from creditbench.models.texts import SeenTexts
from creditbench.models.units import in_training_unit
from creditbench.options import Options
from creditbench.portfolio.audit.findings import Finding
from creditbench.portfolio.audit.quality import layout_findings
from creditbench.portfolio.derived import with_derived
from creditbench.portfolio.dictionary import Column, Entry
from creditbench.portfolio.files.grid import number_text, unambiguous
from creditbench.portfolio.files.layout import Layout, RawTable, ReadOptions
from creditbench.portfolio.portfolio import Portfolio, PortfolioSettings, Schema
from creditbench.portfolio.sample.target import UNLABELLED
from creditbench.portfolio.values.cells import Cells, blank_codes
from creditbench.portfolio.values.conventions import proven_orders, settle_conventions
from creditbench.portfolio.values.dates import DateOrder
from creditbench.portfolio.values.free_text import MOST_CHARACTERS
from creditbench.portfolio.values.kinds import infer_kind
from creditbench.portfolio.values.numbers import Mark, NumberReading
from creditbench.portfolio.values.text import find_name


@dataclass(frozen=True)
class Applicants:
    """Typed values of the columns that a model needs, and what is wrong with them."""

    X: pd.DataFrame
    flags: Flags
    unreadable: Mapping[str, NDArray[np.bool_]] = field(default_factory=dict)
    """By column: the rows whose cell could not be read."""

    @classmethod
    def of(cls, rules: InputRules, table: pd.DataFrame, is_past: bool = False) -> "Applicants":
        """Derive the columns and raise the flags for values that are typed already. A book's rows are `is_past`."""
        X = with_derived(rules.columns, table[rules.asked_names])[list(rules.seen)]
        return cls(X, rules.flags(X, is_past=is_past))

    @classmethod
    def of_records(cls, rules: InputRules, records: list[dict[str, Any]]) -> "Applicants":
        """Read a mapping for each applicant, as `typed_applicants` does."""
        return typed_applicants(rules, pd.DataFrame(records, dtype=object), "records").applicants

    def unreadable_in(self, columns: list[Column]) -> NDArray[np.bool_]:
        """Which rows have an unreadable cell in any of these columns."""
        found = np.zeros(len(self.X), dtype=bool)
        for column in columns:
            found |= self.unreadable.get(column.name, False)
        return found


@dataclass(frozen=True)
class ApplicantFile:
    """A file of applicants, with all its other columns."""

    applicants: Applicants
    portfolio: Portfolio
    """Its table and schema use the model's column names; its cells keep the file's."""
    file_names: dict[str, str]
    added: tuple[str, ...] = ()
    """The columns among its cells that the file did not bring: an LLM's answers about its texts."""


class Conventions(Options):
    """What the analyst states about `1.234` and `03/04/2021` in a file."""

    decimal: Mark | None = None
    date_order: DateOrder | None = None


class ApplicantReading(ReadOptions, Conventions):
    """All that the analyst states about how to read a file of applicants."""


def typed_applicants(rules: InputRules, records: pd.DataFrame, name: str) -> ApplicantFile:
    """Read numbers, texts, dates and blanks with the same reader as a file, so that both get the same PD.

    In a column of percentages, 13.5 stands for 13.5%.
    """
    for own_name, key in renamed_inputs(rules.asked_names, records.columns).items():
        records = records.drop(columns=own_name, errors="ignore").rename(columns={key: own_name})
    columns = {column.name: column for column in rules.asked}
    cells, numbers = {}, {}
    for key, values in zip(records.columns, records.to_numpy(object).T.tolist(), strict=True):
        column = columns.get(key)
        cells[key] = [_as_cell(column, value) for value in values]
        # Reading text takes milliseconds a column, and a number that is typed already needs none of it.
        if column and column.kind == "number" and all(map(_is_a_plain_number, values)):
            blanks = blank_codes(column)
            numbers[key] = np.array([np.nan if value in blanks else value for value in values], dtype=float)
    # One block of objects is made at once, where pandas' text type would take a step for each column.
    block = np.array(list(cells.values()), dtype=object).reshape(len(cells), len(records))
    raw = RawTable(pd.DataFrame(block.T, columns=list(cells), dtype=object), Layout(format="table"))
    return read_applicants(rules, name, raw, Conventions(), numbers)


def record_cells(rules: InputRules, record: Mapping[Any, Any]) -> dict[str, str]:
    """Write one applicant's whole record as the cells of a file, which would be read as the same values."""
    cells = {}
    for key, value in record.items():
        if isinstance(value, str):
            cell = value
        elif key in rules.seen:
            cell = _as_cell(rules.column(key), value)
        elif isinstance(value, float) and math.isfinite(value):
            cell = number_text(value)
        else:
            # Not by way of a float, which would change the last digits of a long id.
            cell = "" if pd.isna(value) is True else str(value)
        cells[_as_unicode(str(key))] = _as_unicode(cell)
    return cells


def _as_unicode(text: str) -> str:
    """Half of a surrogate pair can come in JSON, and no table can hold it."""
    return text.encode(errors="backslashreplace").decode()


def _is_a_plain_number(value: Any) -> bool:
    return isinstance(value, float | int) and not isinstance(value, bool) and math.isfinite(value)


def _as_cell(column: Column | None, value: Any) -> str:
    if pd.isna(value):
        # Where the training file had a word for each gap, a blank can only mean that.
        return column.markers[0] if column and column.markers else ""
    if isinstance(value, str | bool | np.bool_) or not isinstance(value, Real):
        return str(value).strip()
    digits = np.format_float_positional(float(value), trim="-")
    if column and column.kind == "number":
        return unambiguous(digits) + ("%" if column.written_unit == "%" else "")
    return digits


def read_applicants(
    rules: InputRules, name: str, raw: RawTable, stated: Conventions, numbers: Mapping[str, Floats] | None = None
) -> ApplicantFile:
    """Type a file's cells as the training file's were. `numbers` holds any columns that need no reading."""
    numbers = numbers or {}
    file_names = match_names(rules, list(raw.cells))
    if missing := [name for name in rules.asked_names if name not in file_names]:
        raise InputError(f"The file lacks the column {listing(missing, 20)}, which the scorer needs.")
    to_read = [column for column in rules.columns if column.name in file_names and column.name not in numbers]
    columns = [column.replace(**dict(stated)) for column in to_read]
    cells = {column.name: Cells(raw.cells[file_names[column.name]], column.written_unit) for column in columns}
    for column in columns:
        if column.kind == "number" and column.name in rules.seen:
            cells[column.name].numbers = NumberReading.as_written(cells[column.name].distinct)
    known = {*file_names.values(), *(column.name for column in rules.columns if column.term), *file_names}
    for extra in [name for name in raw.cells if name not in known]:
        cells[extra], file_names[extra] = Cells(raw.cells[extra]), extra
        kind = infer_kind(cells[extra], Entry(column=extra))
        columns.append(Column(name=extra, label=extra, kind=kind, role="ignore", **dict(stated)))
    columns, findings = _settle(rules, columns, cells, stated, raw.layout.separator)

    table: dict[str, Any] = dict(numbers)
    unreadable = {}
    for column in columns:
        own = cells[column.name]
        if column.kind == "number" and column.name in rules.seen:
            own.numbers, scale_findings = in_training_unit(column, own, rules.seen[column.name])
            findings += scale_findings
        values, garbled = own.read(column, rules.spellings.get(column.name))
        if column.name in rules.texts:
            garbled = (own.distinct.str.len() > MOST_CHARACTERS).to_numpy()
            findings += _cut_texts(column, values, rules.texts[column.name])
        if column.name in rules.seen:
            unreadable[column.name] = raw.cells[file_names[column.name]].where(garbled[own.codes])
        table[column.name] = values

    findings += [found for own in rules.asked for found in _unlearned(own, table[own.name], rules.seen[own.name])]
    columns += map(rules.column, numbers)

    outcomes = np.full(len(raw.cells), UNLABELLED, np.int8)
    schema = Schema(
        setup=PortfolioSettings(), columns=columns, target=None, findings=layout_findings(raw.layout) + findings
    )
    typed = with_derived(rules.columns, pd.DataFrame(table))
    portfolio = Portfolio(name, raw.layout, schema, raw.cells, typed, outcomes, np.zeros(len(outcomes), dtype=bool))
    X = portfolio.table[list(rules.seen)]
    garbled_rows = {name: cells.notna().to_numpy() for name, cells in unreadable.items()}
    return ApplicantFile(Applicants(X, rules.flags(X, unreadable), garbled_rows), portfolio, file_names)


def match_names(rules: InputRules, available: list[str]) -> dict[str, str]:
    """Find the file's name for each of the model's columns. None serves twice, and an exact name comes first."""
    names = [column.name for column in rules.columns if not column.term]
    matched = {name: name for name in set(available).intersection(names)}
    matched |= renamed_inputs(names, available)
    for name in names:
        free = (other for other in available if other not in matched.values())
        if name not in matched and (found := find_name(name, free)) is not None:
            matched[name] = found
    return matched


def _settle(
    rules: InputRules, columns: list[Column], cells: dict[str, Cells], stated: Conventions, separator: str | None
) -> tuple[list[Column], list[Finding]]:
    """A needed value is read by the model's rules, and never by a guess. The findings are about the other columns."""
    marks = {mark for c in columns if c.kind == "number" for mark in cells[c.name].numbers.proven_marks}
    orders = proven_orders(columns, cells)
    settled, findings = settle_conventions(columns, cells, separator)
    for position, name in enumerate(column.name for column in columns):
        if name not in rules.seen:
            continue
        trained = rules.column(name)
        if trained.kind == "number":
            mark = stated.decimal or decimal_mark(trained, cells[name], rules.seen[name], marks)
            settled[position] = trained.replace(decimal=mark)
        elif trained.kind == "date":
            order = stated.date_order or date_order(trained, cells[name], orders)
            settled[position] = trained.replace(date_order=order)
    return settled, [finding for finding in findings if finding.column not in rules.seen]


def _cut_texts(column: Column, values: pd.Series, seen: SeenTexts) -> list[Finding]:
    """Where training had many long texts, one that is cut refers nobody, so the analyst is told."""
    if rows := int(seen.are_cut(values).sum()):
        return [Finding.of(Message("texts-cut", column=column.name, rows=rows))]
    return []


def _unlearned(column: Column, values: pd.Series | Floats, seen: Seen) -> list[Finding]:
    """A column that was constant in training refers nobody, so the analyst is told if it has changed."""
    if not seen.is_constant:
        return []
    if differing := int((~pd.Series(values).dropna().isin(seen.levels or seen.bounds or ())).sum()):
        return [Finding.of(Message("constant-in-training", column=column.name, rows=differing))]
    return []
