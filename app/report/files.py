"""A paper as a file: HTML that opens offline, Word, or its tables as a workbook."""

import base64
from collections.abc import Callable
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from creditbench.app.report.paper import Chart, Paper, Table
from creditbench.app.report.sheets import as_workbook
from creditbench.assets import FOLDER
from creditbench.errors import InputError
from creditbench.portfolio.files.export import check_writable, write_bytes


def as_html(paper: Paper) -> bytes:
    """The paper as one HTML file, with no script."""
    environment = Environment(loader=FileSystemLoader(FOLDER / "report"), autoescape=True, undefined=StrictUndefined)
    environment.tests |= {
        "table": lambda block: isinstance(block, Table),
        "chart": lambda block: isinstance(block, Chart),
    }
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    return environment.get_template("report.html.jinja").render(paper=paper).encode()


def as_word(paper: Paper) -> bytes:
    """The paper as a Word file, with Word's own styles so that it can be edited."""
    from creditbench.app.report.word import word_file

    return word_file(paper)


WRITERS: dict[str, Callable[[Paper], bytes]] = {".html": as_html, ".docx": as_word, ".xlsx": as_workbook}


def check_paper_path(path: Path, *inputs: object) -> None:
    """Refuse a bad path before the work starts. Any suffix that is not another kind of document's gets HTML."""
    check_writable(path, *inputs)
    if path.suffix.lower() in (".pdf", ".doc", ".xls", ".csv", ".odt", ".ods"):
        raise InputError(f"A paper cannot be written as {path.suffix}. Choose .html, .docx or .xlsx.")


def write_paper(path: Path, paper: Paper) -> None:
    """Write the paper in the format that the path's suffix names."""
    write_bytes(path, WRITERS.get(path.suffix.lower(), as_html)(paper))
