"""Settling what `1.234`, `03/04/2021` and `201103` mean: by the column, else by the file, else by asking."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from creditbench.messages import Message
from creditbench.portfolio.audit.findings import Finding
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.values.cells import Cells
from creditbench.portfolio.values.dates import DateOrder, DateReading
from creditbench.portfolio.values.digit_dates import likeliest_forms
from creditbench.portfolio.values.numbers import Mark, NumberReading, format_number, is_currency


def settle_conventions(
    columns: list[Column], cells: Mapping[str, Cells], separator: str | None
) -> tuple[list[Column], list[Finding]]:
    """Fill in each column's decimal mark or form of dates. A finding names each one that had to be guessed."""
    columns, findings = _with_six_digits(columns, cells)
    marks = {m for c in columns if c.kind == "number" for m in cells[c.name].numbers.proven_marks}
    orders = proven_orders(columns, cells)
    settled = []
    for column in columns:
        own = cells[column.name]
        if column.kind == "number" and column.decimal is None:
            numbers = own.numbers
            mark = _only(numbers.proven_marks or _implied_by_currency(numbers) or marks)
            if numbers.ambiguous.any():
                implied = _implied_by_hundreds(numbers)
                is_contradicted = not numbers.proven_marks and implied not in (mark, None)
                if mark is None or is_contradicted:
                    mark = implied or ("," if separator == ";" else ".")
                    findings.append(_ambiguous_number(column, own, mark))
            column = column.replace(decimal=mark)
        if column.kind == "date" and column.date_order is None:
            dates = own.dates(column.six_digits)
            column = column.replace(date_order=_only(dates.proven_orders or orders))
            if column.date_order is None and dates.ambiguous.any():
                findings.append(_ambiguous_date(column, own, dates))
        settled.append(column)
    return settled, findings


def proven_orders(columns: list[Column], cells: Mapping[str, Cells]) -> set[DateOrder]:
    """The orders of day and month that some date of the file cannot be read without."""
    readings = [cells[column.name].dates(column.six_digits) for column in columns if column.kind == "date"]
    return {order for reading in readings for order in reading.proven_orders}


def _with_six_digits(columns: list[Column], cells: Mapping[str, Cells]) -> tuple[list[Column], list[Finding]]:
    settled, findings = [], []
    for column in columns:
        is_open = column.kind == "date" and column.six_digits is None
        if is_open and (forms := likeliest_forms(cells[column.name], column.missing)):
            column = column.replace(six_digits=forms[0])
            if len(forms) > 1:
                message = Message("ambiguous-digits", column=column.name, forms=forms, taken=forms[0])
                findings.append(Finding.of(message, {f"It is {form}": {"six_digits": form} for form in forms}))
        settled.append(column)
    return settled, findings


def _only(options: set[Any]) -> Any:
    return next(iter(options)) if len(options) == 1 else None


def _implied_by_currency(numbers: NumberReading) -> set[Mark]:
    """No amount of money has three decimals."""
    if is_currency(numbers.unit) and numbers.ambiguous.any() and numbers.thousands_mark:
        return {numbers.thousands_mark}
    return set()


def _implied_by_hundreds(numbers: NumberReading) -> Mark | None:
    """Beside a bare 950, a 1.234 is far more likely to be a thousand than a fraction."""
    plain = np.abs(numbers.point[~numbers.ambiguous])
    if (plain >= 100).any() and not (plain >= 1000).any():
        return numbers.thousands_mark
    return None


def _ambiguous_number(column: Column, cells: Cells, mark: Mark) -> Finding:
    index = int(np.argmax(cells.numbers.ambiguous))
    point, comma = format_number(cells.numbers.point[index]), format_number(cells.numbers.comma[index])
    message = Message(
        "ambiguous-number",
        column=column.name,
        example=cells.distinct[index],
        point=point,
        comma=comma,
        taken={".": point, ",": comma}[mark],
    )
    return Finding.of(message, {f"It means {point}": {"decimal": "."}, f"It means {comma}": {"decimal": ","}})


def _ambiguous_date(column: Column, cells: Cells, dates: DateReading) -> Finding:
    example = cells.distinct[int(np.argmax(dates.ambiguous))]
    message = Message("ambiguous-date", column=column.name, example=example)
    return Finding.of(message, {"Day first": {"date_order": "dmy"}, "Month first": {"date_order": "mdy"}})
