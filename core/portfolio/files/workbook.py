"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from datetime import datetime, time

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from creditbench.errors import InputError
from creditbench.portfolio.files.grid import Grid, unambiguous
from creditbench.portfolio.files.limits import check_limit
from creditbench.portfolio.values.text import require_name

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_workbook(data: bytes, sheet: str | None) -> tuple[Grid, str, list[str]]:
    """The named sheet or else the largest visible one, its name, and all the names."""
    try:
        if data.startswith(SIGNATURES[0]):
            _check_size(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = book.sheet_names
        visible = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        if sheet is not None and sheet not in names and sheet.isdigit() and 1 <= int(sheet) <= len(names):
            sheet = names[int(sheet) - 1]
        if sheet is None:
            candidates = visible or names
        else:
            candidates = [require_name(sheet, names, "sheet")]
        chosen = max(map(book.get_sheet_by_name, candidates), key=lambda each: each.height * each.width)
        rows = chosen.to_python(skip_empty_area=False)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"The file is no workbook that can be read; it may be damaged or have a password ({error})."
        ) from None
    grid = Grid.of((line, [_text(cell) for cell in row]) for line, row in enumerate(rows, 1))
    return grid, chosen.name, names


def _check_size(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_limit("unpacked bytes", sum(member.file_size for member in archive.infolist()))
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            with archive.open(name) as sheet:
                extent = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(4096))
            if extent:
                columns = sum((letter - 64) * 26**place for place, letter in enumerate(extent[1][::-1]))
                check_limit("cells", columns * int(extent[2]))


def _text(cell: object) -> str:
    if isinstance(cell, float):
        if cell.is_integer():
            return str(int(cell))
        return unambiguous(repr(cell))
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    return str(cell)
