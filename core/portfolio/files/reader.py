"""The one reader: any supported file to named columns of text, with what was decided on the way."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from pydantic import Field, field_validator

from creditbench.errors import InputError
from creditbench.options import Options
from creditbench.portfolio.files import arff, delimited, parquet, workbook
from creditbench.portfolio.files.body import rows_that_are_no_loans
from creditbench.portfolio.files.grid import Grid
from creditbench.portfolio.files.header import BodyProfile, column_names, filled, find_header, known_header
from creditbench.portfolio.files.limits import check_limit

Source: TypeAlias = str | Path | bytes | pd.DataFrame
_SAMPLE_ROWS = 400
_OTHER_FORMATS = {
    "JSON": ('{"', "[{", "[["),
    "HTML or XML": ("<!doctype", "<html", "<?xml", "<table"),
    "a PDF": ("%pdf",),
}


class ReadOptions(Options):
    """Overrides of what the reader would decide. Lines count from 1, and `header_row=0` means no header."""

    separator: str | None = None
    quote: Literal['"', "'"] | None = None
    encoding: str | None = None
    sheet: str | None = None
    header_row: int | None = Field(default=None, ge=0)
    skip_lines: tuple[int, ...] = ()
    keep_lines: tuple[int, ...] = ()

    @field_validator("separator")
    @classmethod
    def _one_character(cls, separator: str | None) -> str | None:
        separator = (delimited.SEPARATORS | {"\\t": "\t"}).get(separator or "", separator)
        if separator is not None and (len(separator) != 1 or separator in "\r\n\"'"):
            raise InputError(f"The separator must be one character, or one of {', '.join(delimited.SEPARATORS)}.")
        return separator


class SkippedLine(Options):
    """A line of the file that was not read as a loan."""

    line: int
    reason: str
    text: str


class Layout(Options):
    """What the reader decided about a file. Lines count from 1."""

    format: str
    separator: str | None = None
    quote: str | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    header_row: int | None = None
    skipped: tuple[SkippedLine, ...] = ()
    short_lines: tuple[int, ...] = ()


@dataclass(frozen=True)
class RawTable:
    """A file's named columns of text."""

    cells: pd.DataFrame
    layout: Layout


def read_table(source: Source, options: ReadOptions | None = None, expected: Collection[str] = ()) -> RawTable:
    """`expected` column names, if any are known, make the header certain."""
    options = options or ReadOptions()
    if isinstance(source, pd.DataFrame):
        return _named([str(name) for name in source.columns], parquet.frame_text(source), "data frame")
    if isinstance(source, bytes):
        data = source
    else:
        data = _read_bytes(Path(source))
    check_limit("bytes", len(data))
    if not data.strip(b" \t\r\n\0\xef\xbb\xbf\xff\xfe"):
        raise InputError("The file is empty.")
    if data.startswith(parquet.SIGNATURE):
        return _named(*parquet.read_parquet(data), "Parquet")
    if data.startswith(workbook.SIGNATURES):
        grid, sheet, sheets = workbook.read_workbook(data, options.sheet)
        return _lay_out(grid, options, expected, format="workbook", sheet=sheet, sheets=sheets)
    check_limit("rows", data.count(b"\n"))
    text = delimited.decode(data, options.encoding)
    if arff.is_arff(text):
        return _named(*arff.read_arff(text), "ARFF")
    _refuse_other_formats(text)
    separator, quote = delimited.find_dialect(text, options.separator, options.quote)
    grid = delimited.read_delimited(text, separator, quote)
    return _lay_out(grid, options, expected, format="text", separator=separator, quote=quote)


def read_all_rows(source: Source, heading: str) -> pd.DataFrame:
    """Every row of a small, sparse sheet, its header among them. The line with `heading` shows the separator."""
    if isinstance(source, pd.DataFrame):
        cells = read_table(source).cells
        return pd.DataFrame([list(cells.columns), *cells.to_numpy().tolist()])
    if isinstance(source, bytes):
        data = source
    else:
        data = _read_bytes(Path(source))
    if data.startswith(workbook.SIGNATURES):
        return workbook.read_workbook(data, None)[0].cells
    text = delimited.decode(data, None)
    # The other lines may be too ragged to show it, or hold lists with another separator.
    header = next((line for line in text.splitlines() if heading in line.casefold()), "")
    separator = delimited.likeliest_separator(header) or ","
    return delimited.read_delimited(text, *delimited.find_dialect(text, separator, None)).cells


def _read_bytes(path: Path) -> bytes:
    try:
        check_limit("bytes", path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _refuse_other_formats(text: str) -> None:
    opening = "".join(text[:200].split()).lower()
    for name, starts in _OTHER_FORMATS.items():
        if opening.startswith(starts):
            raise InputError(f"The file is no table: it is {name}. Save it as CSV or as an Excel workbook.")


def _named(names: list[str], columns: list[pd.Series], file_format: str) -> RawTable:
    if not columns or columns[0].empty:
        raise InputError("The file has no rows of data.")
    return RawTable(pd.DataFrame(dict(zip(column_names(names), columns, strict=True))), Layout(format=file_format))


def _lay_out(grid: Grid, options: ReadOptions, expected: Collection[str], **decided: Any) -> RawTable:
    fill = np.zeros(len(grid.lines), np.int64)
    for _, column in grid.cells.items():
        fill += (column != "").to_numpy()
    unwanted = np.isin(grid.lines, options.skip_lines)
    rows = np.flatnonzero((fill > 0) & ~unwanted)
    if not len(rows):
        raise InputError("The file is empty.")
    sample = grid.cells.iloc[rows[:_SAMPLE_ROWS]].to_numpy().tolist()
    profile = BodyProfile.of(sample)
    if options.header_row is None:
        position, start = known_header(sample, expected) or find_header(sample, profile)
    else:
        position, start = _stated_header(grid.lines[rows], sample, profile, options.header_row)
    header = None if position is None else sample[position]
    if position is not None and header and _lacks_the_row_names_title(grid, rows[position], rows[start:]):
        header = ["", *header[:-1]]
        grid.fields[rows[position]] += 1

    body = grid.cells.iloc[rows[start:]]
    fields = pd.Series(grid.fields[body.index], body.index)
    reasons = dict.fromkeys(np.flatnonzero(fill == 0).tolist(), "blank")
    reasons |= dict.fromkeys(np.flatnonzero(unwanted).tolist(), "skipped on request")
    for above, row in enumerate(rows[:start].tolist()):
        if above != position:
            reasons[row] = "second header row"
            if profile.is_sparse(sample[above]):
                reasons[row] = "title or note"
    reasons |= rows_that_are_no_loans(body, fill[body.index], fields, header, profile)
    reasons = {row: why for row, why in reasons.items() if grid.lines[row] not in options.keep_lines}

    is_loan = np.ones(len(fill), dtype=bool)
    is_loan[[*reasons, *([] if position is None else [rows[position]])]] = False
    if not is_loan.any():
        raise InputError("The file has a header but no rows of data.")
    cells = grid.cells[is_loan].reset_index(drop=True)
    # Separators at the edges leave columns with neither a name nor a value.
    used = [c for c in cells if (header and header[c]) or (cells[c] != "").any()]
    if len(used) < 2:
        raise InputError("The file is no table: it has only one column.")
    short_lines = _check_widths(grid, is_loan, used, None if position is None else rows[position])
    layout = Layout(
        **decided,
        header_row=None if position is None else int(grid.lines[rows[position]]),
        skipped=_skipped_lines(grid, reasons, last_row=rows[-1]),
        short_lines=short_lines,
    )
    upper = None
    if position and filled(sample[position - 1]) > 1:
        upper = sample[position - 1]
    names = column_names([header[c] if header else "" for c in used], upper and [upper[c] for c in used])
    return RawTable(cells[used].set_axis(names, axis=1), layout)


def _stated_header(
    lines: np.ndarray, sample: list[list[str]], profile: BodyProfile, header_row: int
) -> tuple[int | None, int]:
    if header_row == 0:
        return None, next((i for i, row in enumerate(sample) if not profile.is_sparse(row)), 0)
    if header_row not in lines[: len(sample)]:
        raise InputError(f"Line {header_row} cannot be the header: it is blank, or too far down the file.")
    position = lines.tolist().index(header_row)
    return position, position + 1


def _lacks_the_row_names_title(grid: Grid, header: int, body: np.ndarray) -> bool:
    """R writes a name before every row, and nothing above those names."""
    width = grid.fields[header]
    if len(body) < 3 or not (grid.fields[body] == width + 1).all():
        return False
    return bool((grid.cells.iloc[body, width] != "").any()) and grid.cells.iloc[body, 0].tolist() == [
        str(n + 1) for n in range(len(body))
    ]


def _check_widths(grid: Grid, is_loan: np.ndarray, used: list[int], header: int | None) -> list[int]:
    """Refuse rows whose values have shifted to the right; return the lines that end early."""
    usual = int(np.median(grid.fields[is_loan]))
    if header is None:
        width = usual
    else:
        width = int(grid.fields[header])
    spills = (grid.cells.iloc[:, width:] != "").any(axis=1).to_numpy()
    # A row with one field too many ends in a blank if its last value is missing, and has shifted all the same.
    odd_one_out = (grid.fields > width) & ((grid.fields[is_loan] > width).mean() < 0.1)
    ends_blank = (grid.cells.iloc[:, width - 1] == "").to_numpy()
    last_is_often_blank = ends_blank[is_loan].mean() > 0.05
    too_long = is_loan & (spills | (odd_one_out & ~ends_blank & last_is_often_blank))
    if too_long.any():
        row = int(np.argmax(too_long))
        raise InputError(
            f"Line {grid.lines[row]} has {grid.fields[row]} fields where the table has {width}, so its values "
            "cannot be matched to columns. Put quotes around a value that holds the separator, name the "
            f"extra column, or leave the line out (--skip-line {grid.lines[row]})."
        )
    return grid.lines[is_loan & (grid.fields <= used[-1])].tolist()


def _skipped_lines(grid: Grid, reasons: dict[int, str], last_row: int) -> list[SkippedLine]:
    rows = sorted(row for row in reasons if row <= last_row or reasons[row] != "blank")
    return [
        SkippedLine(line=int(grid.lines[row]), reason=reasons[row], text=" | ".join(filter(None, cells))[:120])
        for row, cells in zip(rows, grid.cells.iloc[rows].to_numpy().tolist(), strict=True)
    ]
