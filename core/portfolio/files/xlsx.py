"""What calamine, which is fast, does not tell about an `.xlsx` file: stray cells, percentages and errors."""

import io
import re
import warnings
import zipfile

from creditbench.errors import InputError
from creditbench.portfolio.files.grid import number_text
from creditbench.portfolio.files.refusals import check_unpacked

_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
# A cell with nothing but a format closes itself, and is not matched.
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s(?>[^<>]*?\br=["']([A-Za-z]+)(\d+)["'])[^<>/]*>""")
_ERROR_CELL = re.compile(rb"""\bt=["']e["']""")
# Formats 9 and 10 are the built-in percentages.
_PERCENT_FORMAT = re.compile(rb"""formatCode="[^"]*%|numFmtId="(9|10)\"""")
# A sign in quotes or after a backslash is mere text, and does not multiply the value.
_LITERAL = re.compile(r'"[^"]*"|\\.')
_CELLS_ALWAYS_LOADED, _MOST_BLANKS_A_CELL = 1_000_000, 50
# A column's name has up to three. One with this many is past any limit.
_MOST_LETTERS = 9


def inspect(data: bytes) -> bool:
    """Refuse a zipped workbook that is too large to load, and return whether it may hold percentages or errors."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    check_unpacked(sum(member.file_size for member in archive.infolist()), len(data))
    names, has_errors = archive.namelist(), False
    for name in filter(_SHEET.fullmatch, names):
        xml = archive.read(name)
        _refuse_a_stray_cell(xml)
        has_errors = has_errors or _ERROR_CELL.search(xml) is not None
    has_percentages = "xl/styles.xml" in names and _PERCENT_FORMAT.search(archive.read("xl/styles.xml")) is not None
    return has_errors or has_percentages


def _refuse_a_stray_cell(xml: bytes) -> None:
    """A sheet is loaded out to its farthest cell, blanks and all."""
    count, lowest, rightmost = 0, (0, b""), (0, b"A", b"1")
    for match in _FILLED_CELL.finditer(xml):
        letters, row = match.groups()
        count += 1
        lowest, rightmost = max(lowest, (int(row), letters)), max(rightmost, (len(letters), letters, row))
    last_column = rightmost[1][:_MOST_LETTERS].upper()
    columns = sum((letter - 64) * 26**place for place, letter in enumerate(last_column[::-1]))
    if lowest[0] * columns <= max(_CELLS_ALWAYS_LOADED, _MOST_BLANKS_A_CELL * count):
        return
    far = last_column + rightmost[2]
    if lowest[0] > count:
        far = lowest[1] + str(lowest[0]).encode()
    raise InputError(
        f"A sheet has a stray cell at {far.decode()}, far from the rest. Clear it, and save the file again."
    )


def restore_percentages_and_errors(data: bytes, sheet: str, rows: list[list[str]]) -> None:
    """In these rows of that sheet, turn 0.12 into the 12% that is shown, and a blank into its `#DIV/0!`."""
    import openpyxl

    with warnings.catch_warnings(action="ignore"):
        cells = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)[sheet]
        cells.reset_dimensions()
        for row, stored in zip(rows, cells.iter_rows(), strict=False):
            for position, cell in enumerate(stored[: len(row)]):
                if cell.value is None:
                    continue
                if cell.data_type == "e":
                    row[position] = str(cell.value)
                elif cell.data_type == "n" and "%" in _LITERAL.sub("", cell.number_format):
                    row[position] = number_text(float(f"{cell.value * 100:.13g}")) + "%"
