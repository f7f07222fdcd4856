"""Text with separators: CSV, TSV, pipes and spaces."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator

import chardet

from creditbench.errors import InputError
from creditbench.portfolio.files.grid import Grid

# In order of preference: a comma or a space may just as well sit inside the values.
SEPARATORS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
_SAMPLE_CHARACTERS = 120_000
# The limit stops a quote that is left open from taking a whole large file into memory as one cell.
_LONGEST_CELL = 10_000_000
# What Excel saves: Unicode, and the Western, Central European and Cyrillic code pages of Windows.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1250", "cp1251")
_WORD = re.compile(rb"[^\s!-@]+")


def decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text and its encoding, which is the given one or else the likeliest of `_ENCODINGS`."""
    if not encoding:
        # The library knows prose. Figures and repeated categories mislead it, so it is shown each word once.
        words = b" ".join(dict.fromkeys(word[0] for word in _WORD.finditer(data)))
        found = chardet.detect(words, include_encodings=_ENCODINGS, max_bytes=len(words) + 1, compat_names=False)
        encoding = found["encoding"] or "utf-8"
    try:
        return data.decode(encoding).removeprefix("\ufeff"), encoding
    except (UnicodeError, LookupError):
        raise InputError(
            f"The file is no table: it is not a workbook, Parquet, or text in {encoding}. "
            "If it is text in another encoding, name that (--encoding)."
        ) from None


def find_dialect(text: str, separator: str | None, quote: str | None) -> tuple[str, str]:
    """The separator and the quote. Those that are not given are found."""
    if declared := re.match(r"\"?sep=(.)\"?\s", text):
        separator = separator or declared[1]
    separator = separator or likeliest_separator(text, quote)
    if separator is None:
        raise InputError(
            "The file is no table: no comma, semicolon, tab, pipe or space cuts its lines into columns. "
            "If it has another separator, name that (--separator)."
        )
    return separator, quote or _find_quote(text, separator)


def likeliest_separator(text: str, quote: str | None = None) -> str | None:
    """The separator that cuts the most lines into the same number of fields; None if none cuts many."""
    sample = text[:_LONGEST_CELL]
    scores = {mark: _regularity(sample, mark, quote or _find_quote(text, mark)) for mark in SEPARATORS.values()}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] >= 0.3 else None


def _find_quote(text: str, separator: str) -> str:
    sample = text[: _SAMPLE_CHARACTERS // 4]
    edge = rf"[{re.escape(separator)}\r\n]"
    # Where spaces are the separator, the last of a run is the edge.
    padding = "" if separator == " " else " *"
    # A lone apostrophe, as spreadsheets put before a code, must not pair with the next field's.
    single = re.findall(rf"(?:^|{edge}){padding}'(?:[^'\r\n]|'')*(?<!{edge})'{padding}(?={edge}|$)", sample)
    double = re.findall(rf'(?:^|{edge}){padding}"', sample)
    opened = re.findall(rf"(?:^|{edge}){padding}'", sample)
    if len(single) > max(len(double), len(opened) / 2):
        return "'"
    return '"'


def _first_widths(sample: str, separator: str, quote: str) -> Iterator[int]:
    """The number of fields in each of the first rows. One huge cell must not crowd the other rows out."""
    room = _SAMPLE_CHARACTERS
    for _, row in _rows(sample, separator, quote):
        if any(map(str.strip, row)):
            yield len(row)
        room -= min(len(separator.join(row)) + 1, _SAMPLE_CHARACTERS // 20)
        if room <= 0:
            return


def _regularity(sample: str, separator: str, quote: str) -> float:
    widths = list(_first_widths(sample, separator, quote))
    split = Counter(width for width in widths if width > 1)
    if not split:
        return 0.0
    regular = split.most_common(1)[0][1] / len(widths)
    if separator == " ":
        return 0.8 * regular if regular >= 0.6 else 0.0
    # Some programs leave a row's last blanks out, so rows that are cut at all count for a little.
    return 0.7 * regular + 0.3 * split.total() / len(widths)


def _rows(text: str, separator: str, quote: str) -> Iterator[tuple[int, list[str]]]:
    lines: Iterator[str] = io.StringIO(text, newline="")
    if separator == " ":
        lines = (line.strip() + "\n" for line in lines)
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    reader = csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"Line {line} has a cell of more than {_LONGEST_CELL:,} characters, or a quote that is never closed."
        ) from None


def read_delimited(text: str, separator: str, quote: str) -> Grid:
    """Every line's cells. Raises for a quote that is never closed."""
    grid = Grid.of(_rows(text, separator, quote))
    last_line = max(text.count("\n"), text.count("\r"))
    if separator != " " and len(grid.lines) < last_line:
        _refuse_swallowed_rows(grid, separator)
    return grid


def _refuse_swallowed_rows(grid: Grid, separator: str) -> None:
    """A quote left open takes the following rows into one cell."""
    width = Counter(grid.fields.tolist()).most_common(1)[0][0]
    for _, column in grid.cells.items():
        for row, cell in column[column.str.contains("[\r\n]")].items():
            whole_rows = sum(line.count(separator) == width - 1 for line in cell.splitlines()[1:])
            if whole_rows > 1 or (grid.fields[row] != width and cell.count(separator) >= width - 1):
                raise _open_quote(int(grid.lines[row]))


def _open_quote(line: int) -> InputError:
    return InputError(f"A quote that opens on line {line} is never closed, so the rows after it cannot be read.")
