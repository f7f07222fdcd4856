"""A paper as a file: HTML that opens offline, Word, or its tables as a workbook."""

import base64
import io
import re
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from creditbench.app.figures import exportable, figure
from creditbench.app.report.paper import Chart, Paper, Table
from creditbench.assets import FOLDER
from creditbench.errors import InputError
from creditbench.portfolio.files.export import check_writable, write_bytes

_WIDEST_COLUMN = 60


def as_html(paper: Paper) -> bytes:
    """One file with no script."""
    environment = Environment(loader=FileSystemLoader(FOLDER / "report"), autoescape=True, undefined=StrictUndefined)
    environment.tests |= {
        "table": lambda block: isinstance(block, Table),
        "chart": lambda block: isinstance(block, Chart),
    }
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    return environment.get_template("report.html.jinja").render(paper=paper).encode()


def as_word(paper: Paper) -> bytes:
    """With Word's own styles, so that it can be edited."""
    from creditbench.app.report.word import word_file

    return word_file(paper)


def as_workbook(paper: Paper) -> bytes:
    """A sheet for each table, with figures as numbers, after a sheet that lists them."""
    import xlsxwriter

    file, tables = io.BytesIO(), [block for block in paper.blocks if isinstance(block, Table)]
    book = xlsxwriter.Workbook(
        file, {"strings_to_formulas": False, "strings_to_urls": False, "nan_inf_to_errors": True}
    )
    bold = book.add_format({"bold": True, "font_size": 12})
    head = book.add_format({"bold": True, "bottom": 1, "bg_color": "#E8EEF4", "text_wrap": True, "valign": "top"})
    names = [
        f"{place} {re.sub(r'[^A-Za-z0-9 -]', '', table.title)}"[:31].strip() for place, table in enumerate(tables, 1)
    ]
    contents = Table(paper.title, pd.DataFrame({"sheet": names, "table": [table.title for table in tables]}))
    for name, table in zip(["Contents", *names], [contents, *tables], strict=True):
        sheet = book.add_worksheet(name)
        sheet.write_string(0, 0, table.title, bold)
        sheet.freeze_panes(2, 0)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        for place, (column, values) in enumerate(exportable(table.frame).items()):
            own = figure(column)
            sheet.write_string(1, place, own.title, head)
            is_text = not pd.api.types.is_numeric_dtype(values)
            width = min(max(12, values.astype("str").str.len().max() + 2), _WIDEST_COLUMN) if is_text else 12
            look = {"valign": "top", "text_wrap": True} | (
                {} if is_text else {"num_format": _number_format(own.format, values)}
            )
            sheet.set_column(place, place, width, book.add_format(look))
            for row, value in enumerate(values.astype(object), 2):
                if isinstance(value, str):
                    sheet.write_string(row, place, value)
                elif not pd.isna(value):
                    sheet.write(row, place, value)
    book.close()
    return file.getvalue()


def _number_format(spec: str, values: pd.Series) -> str:
    if spec.endswith("%"):
        return "0.0%"
    return "#,##0" if (values.dropna().astype(float) % 1 == 0).all() else "0.000"


WRITERS: dict[str, Callable[[Paper], bytes]] = {".html": as_html, ".docx": as_word, ".xlsx": as_workbook}


def check_paper_path(path: Path, *inputs: object) -> None:
    """Before the work. Any suffix that is not another kind of document's gets HTML."""
    check_writable(path, *inputs)
    if path.suffix.lower() in (".pdf", ".doc", ".xls", ".csv", ".odt", ".ods"):
        raise InputError(f"A paper cannot be written as {path.suffix}. Choose .html, .docx or .xlsx.")


def write_paper(path: Path, paper: Paper) -> None:
    """In the format that the suffix names."""
    write_bytes(path, WRITERS.get(path.suffix.lower(), as_html)(paper))
