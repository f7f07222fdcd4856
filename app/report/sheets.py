"""A paper's tables as a workbook."""

import io
import re
import textwrap
from typing import Any

import pandas as pd

from creditbench.app.figures import exportable, figure
from creditbench.app.report.paper import Paper, Table

# Widths are in characters, and heights in points.
_NARROWEST_COLUMN, _WIDEST_COLUMN, _LINE_HEIGHT = 14, 70, 15
_HEAD = {"bold": True, "bottom": 1, "bg_color": "#E8EEF4"}


def as_workbook(paper: Paper) -> bytes:
    """A sheet for each table, with figures as numbers, after a sheet that lists them."""
    import xlsxwriter

    file = io.BytesIO()
    tables = [block for block in paper.blocks if isinstance(block, Table)] + paper.sheets
    book = xlsxwriter.Workbook(
        file, {"strings_to_formulas": False, "strings_to_urls": False, "nan_inf_to_errors": True}
    )
    names = [
        f"{place} {re.sub(r'[^A-Za-z0-9 -]', '', table.title)}"[:31].strip() for place, table in enumerate(tables, 1)
    ]
    contents = Table(paper.title, pd.DataFrame({"sheet": names, "table": [table.title for table in tables]}))
    for name, table in zip(["Contents", *names], [contents, *tables], strict=True):
        _write_sheet(book, name, table)
    book.close()
    return file.getvalue()


def _write_sheet(book: Any, name: str, table: Table) -> None:
    sheet = book.add_worksheet(name)
    sheet.write_string(0, 0, table.title, book.add_format({"bold": True, "font_size": 12}))
    sheet.freeze_panes(2, 0)
    sheet.repeat_rows(1)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    lines = [1] * (len(table.frame) + 2)
    for place, (column, values) in enumerate(exportable(table.frame).items()):
        if pd.api.types.is_bool_dtype(values):
            values = values.map({True: "yes", False: "no"})
        width, look = _width_and_look(figure(column).format, values)
        sheet.set_column(place, place, width, book.add_format(look))
        for row, value in enumerate([figure(column).title, *values.astype(object)], 1):
            if isinstance(value, str):
                sheet.write_string(row, place, value, book.add_format(look | _HEAD) if row == 1 else None)
                lines[row] = max(lines[row], len(textwrap.wrap(value, width - 2)))
            elif not pd.isna(value):
                sheet.write(row, place, value)
    # LibreOffice does not make a row higher for wrapped text, and would print one line over the next.
    for row, count in enumerate(lines):
        sheet.set_row(row, count * _LINE_HEIGHT + 1)


def _width_and_look(spec: str, values: pd.Series) -> tuple[int, dict[str, Any]]:
    look = {"valign": "top", "text_wrap": True}
    if pd.api.types.is_numeric_dtype(values):
        return _NARROWEST_COLUMN, look | {"align": "right", "num_format": _number_format(spec, values)}
    longest = max((len(str(value)) for value in values), default=0)
    return min(max(_NARROWEST_COLUMN, longest + 3), _WIDEST_COLUMN), look | {"align": "left", "indent": 1}


def _number_format(spec: str, values: pd.Series) -> str:
    if spec.endswith("%"):
        return "0.0%"
    return "#,##0" if (values.dropna().astype(float) % 1 == 0).all() else "0.000"
