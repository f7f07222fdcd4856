"""New applicants, read with a run's own types."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from creditbench.errors import InputError
from creditbench.messages import Message, listing
from creditbench.portfolio.audit.findings import Finding
from creditbench.portfolio.audit.quality import layout_findings
from creditbench.portfolio.book import Book
from creditbench.portfolio.dictionary import Column, Entry
from creditbench.portfolio.files.reader import RawTable, ReadOptions, Source
from creditbench.portfolio.loading import given, open_source, take
from creditbench.portfolio.novelty import TrainingRange
from creditbench.portfolio.portfolio import Portfolio, Setup
from creditbench.portfolio.sample.target import UNLABELLED
from creditbench.portfolio.values.cells import Cells
from creditbench.portfolio.values.conventions import settle_conventions
from creditbench.portfolio.values.dates import DateOrder
from creditbench.portfolio.values.kinds import infer_kind
from creditbench.portfolio.values.numbers import Mark, unit_key
from creditbench.portfolio.values.text import find_name


@dataclass(frozen=True)
class Applicants:
    portfolio: Portfolio
    """Its table and schema use the run's column names; its cells keep the file's."""
    flags: pd.Series
    file_names: dict[str, str]


def read_applicants(
    book: Book, name: str, raw: RawTable, decimal: Mark | None = None, date_order: DateOrder | None = None
) -> Applicants:
    trained, features = TrainingRange.of(book), book.schema.features
    file_names = _match_names(book, list(raw.cells))
    if missing := [column.name for column in features if column.name not in file_names]:
        raise InputError(f"The file lacks the column {listing(missing, 20)}, which the scorer needs.")
    columns = [c.replace(decimal=decimal, date_order=date_order) for c in book.schema.columns if c.name in file_names]
    cells = {c.name: Cells(raw.cells[file_names[c.name]], c.written_unit) for c in columns}
    for extra in (name for name in raw.cells if name not in {*file_names, *file_names.values()}):
        cells[extra], file_names[extra] = Cells(raw.cells[extra]), extra
        kind = infer_kind(cells[extra], Entry(column=extra))
        columns.append(
            Column(name=extra, label=extra, kind=kind, role="ignore", decimal=decimal, date_order=date_order)
        )
    columns, findings = settle_conventions(columns, cells, raw.layout.separator)
    doubts = {finding.column: finding for finding in findings if finding.column in trained.bounds}
    columns = [
        _by_training_range(c, cells[c.name], trained, doubts[c.name]) if c.name in doubts else c for c in columns
    ]

    table, unreadable = {}, {}
    for column in columns:
        own, is_category = (
            cells[column.name],
            column.kind == "category" and column.name in book.portfolio.table,
        )
        known = book.portfolio.table[column.name].cat.categories.tolist() if is_category else []
        values, garbled = own.read(column, known)
        table[column.name] = (
            _in_training_unit(column, own, values, trained) if column.name in trained.bounds else values
        )
        unreadable[column.name] = raw.cells[file_names[column.name]][garbled[own.codes]]

    target = book.schema.target if book.schema.target and book.schema.target.column in file_names else None
    outcomes = (
        target.outcomes(raw.cells[file_names[target.column]])
        if target
        else np.full(len(raw.cells), UNLABELLED, np.int8)
    )
    findings = layout_findings(raw.layout) + [finding for finding in findings if finding.column not in doubts]
    schema = book.schema.replace(columns=columns, target=target, findings=findings)
    portfolio = Portfolio(name, raw.layout, schema, raw.cells, pd.DataFrame(table), outcomes)
    return Applicants(portfolio, trained.flags(portfolio.table, unreadable), file_names)


def _match_names(book: Book, available: list[str]) -> dict[str, str]:
    """No column of the file serves twice, and an exact name comes first."""
    names = [column.name for column in book.schema.columns]
    matched = {name: name for name in names if name in available}
    for name in names:
        free = (other for other in available if other not in matched.values())
        if name not in matched and (found := find_name(name, free)) is not None:
            matched[name] = found
    return matched


def _by_training_range(column: Column, cells: Cells, trained: TrainingRange, doubt: Finding) -> Column:
    """The two readings of `1.234` lie a thousandfold apart, so usually only one is like the training rows."""
    low, high = trained.bounds[column.name]
    marks: tuple[Mark, ...] = (".", ",")
    plausible = []
    for mark in marks:
        values = cells.numbers.values(mark)[cells.numbers.ambiguous]
        has_fractions = (values % 1 != 0).any()
        in_range = low - abs(low) / 2 <= np.median(values) <= high + abs(high) / 2
        plausible += [mark] if in_range and not (has_fractions and column.name in trained.whole) else []
    if len(plausible) != 1:
        raise InputError(Message("unsettled-number", **doubt.params))
    return column.replace(decimal=plausible[0])


def _in_training_unit(column: Column, cells: Cells, values: pd.Series, trained: TrainingRange) -> pd.Series:
    """A spreadsheet stores 13.5% as 0.135 and exports it as 13.5%, so one file may hold either."""
    low, high = trained.bounds[column.name]
    written = cells.distinct.str.contains("%").any()
    if written and not column.written_unit and high <= 1.5:
        return values / 100
    if column.written_unit == "%" and not written and high > 1 and 0 < values.max() <= 1:
        if low > 1:
            return values * 100
        raise InputError(
            f"{column.name!r} was trained in percent, but here no value is above 1. Write the values with a % "
            "sign, so that 0.5 cannot be taken for 50%."
        )
    if not column.written_unit and cells.numbers.unit and not written and not cells.numbers.is_money:
        stated = unit_key(column.unit)
        if stated and stated != unit_key(cells.numbers.unit):
            raise InputError(f"{column.name!r} is in {cells.numbers.unit} here, but was trained in {column.unit}.")
    return values


def load_applicants(book: Book, source: Source, **options: Any) -> Applicants:
    """`options` are the reader's, with `decimal` and `date_order`."""
    name, raw, _ = open_source(
        source, ReadOptions(**take(options, ReadOptions.model_fields)), book.schema.feature_names
    )
    stated = Setup(**given(options))
    return read_applicants(book, name, raw, stated.decimal, stated.date_order)
