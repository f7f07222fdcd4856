"""The one reader: any supported file to named columns of text, with what was decided on the way."""

from collections.abc import Collection
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from creditbench.errors import InputError
from creditbench.portfolio.files import archives, arff, delimited, parquet, statistical, workbook
from creditbench.portfolio.files.header import column_names
from creditbench.portfolio.files.layout import Layout, RawTable, ReadOptions
from creditbench.portfolio.files.refusals import check_limit
from creditbench.portfolio.files.table import lay_out

Source: TypeAlias = str | Path | bytes | pd.DataFrame
_OTHER_FORMATS = {
    "JSON": ('{"', "[{", "[["),
    "HTML or XML": ("<!doctype", "<html", "<?xml", "<table"),
    "a PDF": ("%pdf",),
}


def read_table(source: Source, options: ReadOptions | None = None, expected: Collection[str] = ()) -> RawTable:
    """Read a file of any supported format. `expected` column names, if any are known, make the header certain."""
    options = options or ReadOptions()
    if isinstance(source, pd.DataFrame):
        return _named([str(name) for name in source.columns], parquet.frame_text(source), Layout(format="data frame"))
    data = _bytes_of(source)
    check_limit("bytes", len(data))
    data, was_chosen = archives.unpacked(data, options.sheet)
    if not data.strip(b" \t\r\n\0\xef\xbb\xbf\xff\xfe"):
        raise InputError("The file is empty.")
    if data.startswith(parquet.SIGNATURE):
        return _named(*parquet.read_parquet(data), Layout(format="Parquet"))
    if package := statistical.format_of(data):
        return _named(*statistical.read_statistical(data, package, options.encoding))
    if data.startswith(workbook.SIGNATURES):
        grid, layout = workbook.read_workbook(data, None if was_chosen else options.sheet)
        return lay_out(grid, options, expected, layout)
    check_limit("rows", data.count(b"\n"))
    text, encoding = delimited.decode(data, options.encoding)
    if arff.is_arff(text):
        return _named(*arff.read_arff(text), Layout(format="ARFF", encoding=encoding))
    _refuse_other_formats(text)
    separator, quote = delimited.find_dialect(text, options.separator, options.quote)
    grid = delimited.read_delimited(text, separator, quote)
    layout = Layout(format="text", encoding=encoding, separator=separator, quote=quote)
    return lay_out(grid, options, expected, layout.replace(encoding_is_stated=bool(options.encoding)))


def read_all_rows(source: Source, heading: str) -> pd.DataFrame:
    """Every row of a small, sparse sheet, its header among them. The line with `heading` shows the separator."""
    if isinstance(source, pd.DataFrame):
        cells = read_table(source).cells
        return pd.DataFrame([list(cells.columns), *cells.to_numpy().tolist()])
    data = _bytes_of(source)
    if data.startswith(workbook.SIGNATURES):
        grid, _ = workbook.read_workbook(data, None)
        return grid.cells
    text, _ = delimited.decode(data, None)
    # The other lines may be too ragged to show it, or hold lists with another separator.
    header = next((line for line in text.splitlines() if heading in line.casefold()), "")
    separator = delimited.likeliest_separator(header) or ","
    return delimited.read_delimited(text, *delimited.find_dialect(text, separator, None)).cells


def _bytes_of(source: str | Path | bytes) -> bytes:
    if isinstance(source, bytes):
        return source
    path = Path(source)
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


def _named(names: list[str], columns: list[pd.Series], layout: Layout) -> RawTable:
    if not columns or columns[0].empty:
        raise InputError("The file has no rows of data.")
    return RawTable(pd.DataFrame(dict(zip(column_names(names), columns, strict=True))), layout)
