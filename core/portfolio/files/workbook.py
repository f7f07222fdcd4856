"""Excel and OpenDocument workbooks."""

import io
from datetime import datetime, time

from python_calamine import CalamineSheet, CalamineWorkbook, MergedCellsNotSupported, SheetVisibleEnum

from creditbench.portfolio.files import xlsx
from creditbench.portfolio.files.grid import Grid, number_text
from creditbench.portfolio.files.layout import Layout
from creditbench.portfolio.files.refusals import check_limit, refused_if_damaged
from creditbench.portfolio.values.text import require_name

ZIP_SIGNATURE, _OLD_SIGNATURE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
SIGNATURES = (ZIP_SIGNATURE, _OLD_SIGNATURE)
# The row and column of a merged cell's first and last corner.
Merge = tuple[tuple[int, int], tuple[int, int]]


def read_workbook(data: bytes, sheet: str | None) -> tuple[Grid, Layout]:
    """The cells of the named sheet, or else of the largest visible one, as they are shown."""
    with refused_if_damaged("The file is no workbook that can be read; it may be damaged or have a password ({})."):
        has_formats = data.startswith(ZIP_SIGNATURE) and xlsx.inspect(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        chosen, merges = _choose(book, sheet)
        check_limit("cells in a sheet", (chosen.total_height + 1) * (chosen.total_width + 1))
        rows = [list(map(_text, row)) for row in chosen.to_python(skip_empty_area=False)]
        if has_formats:
            xlsx.restore_percentages_and_errors(data, chosen.name, rows)
        merged = _fill_merged_cells(merges, rows)
    layout = Layout(format="workbook", sheet=chosen.name, sheets=book.sheet_names, merged_cells=merged)
    return Grid.of(enumerate(rows, 1)), layout


def _choose(book: CalamineWorkbook, sheet: str | None) -> tuple[CalamineSheet, list[Merge]]:
    names = book.sheet_names
    if sheet is None:
        visible = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        loaded = (_load(book, name) for name in visible or names)
        return max(loaded, key=lambda each: each[0].height * each[0].width)
    if sheet not in names and sheet.isdigit() and 1 <= int(sheet) <= len(names):
        return _load(book, names[int(sheet) - 1])
    return _load(book, require_name(sheet, names, "sheet"))


def _load(book: CalamineWorkbook, name: str) -> tuple[CalamineSheet, list[Merge]]:
    """A sheet and its merged cells. calamine does not read those of an OpenDocument file."""
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False), []
    return sheet, sheet.merged_cell_ranges


def _fill_merged_cells(merges: list[Merge], rows: list[list[str]]) -> int:
    """Fill them downwards, and count those filled. One that is merged across is a title, or names a group."""
    filled = 0
    for (top, column), (bottom, _) in merges:
        if top < len(rows) and column < len(rows[top]) and rows[top][column]:
            for row in rows[top + 1 : bottom + 1]:
                row[column] = rows[top][column]
                filled += 1
    return filled


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return number_text(cell)
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    return str(cell)
