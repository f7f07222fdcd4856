"""Writing files whole or not at all, and CSV that a spreadsheet opens without running anything."""

import io
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path
from typing import IO

import pandas as pd

from creditbench.errors import InputError

_FORMULA = r"\s*[=+\-@].|[\t\r]"
_NUMBER = r"[-+]?[$€£]?[0-9][0-9.,]*([eE][-+]?[0-9]+)?%?"
_FORMULA_IN_A_CELL = re.compile(rf'(?:[;\t]|\r?\n)(?=[ "]*[=+\-@])(?![ "]*(?:{_NUMBER}|-)[;,"\r\n])')
_SQLITE = b"SQLite format 3"


def _as_text(cells: pd.Series) -> pd.Series:
    text = cells.astype("str")
    would_run = text.str.match(f"(?s){_FORMULA}") & ~text.str.fullmatch(_NUMBER)
    return text.mask(would_run, "'" + text)


def csv_text(table: pd.DataFrame) -> str:
    """The table as CSV with commas and decimal points. Text that looks like a formula gets a leading apostrophe."""
    is_numeric = pd.api.types.is_numeric_dtype
    columns = [cells if is_numeric(cells) else _as_text(cells) for _, cells in table.reset_index(drop=True).items()]
    safe = pd.concat(columns, axis=1) if columns else table
    return safe.set_axis(_as_text(table.columns.to_series()), axis=1).to_csv(index=False, lineterminator="\r\n")


def spreadsheet_csv(table: pd.DataFrame) -> bytes:
    """As `csv_text`, for a download that goes straight to Excel.

    Excel takes a file for UTF-8 only if it opens with the byte-order mark. Where its separator is the semicolon, it
    starts a new cell after each one whatever the quotes, so a formula there must be disarmed too.
    """
    return _FORMULA_IN_A_CELL.sub(r"\g<0>'", csv_text(table)).encode("utf-8-sig")


def check_writable(path: Path, *inputs: object) -> None:
    """Raise if the path cannot be written, or is one of the inputs or a database. Call it before long work."""
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: {'it is a folder' if path.is_dir() else 'its folder does not exist'}.")
    if any(isinstance(source, str | Path) and Path(source).resolve() == path.resolve() for source in inputs):
        raise InputError(f"{path} is an input file, and would be overwritten. Choose another name.")
    if _is_a_database(path.resolve()):
        raise InputError(
            f"{path} belongs to a database such as the store, and would be overwritten. Choose another name."
        )


def _is_a_database(path: Path) -> bool:
    main_file = path.with_name(re.sub("-(wal|shm|journal)$", "", path.name))
    if not main_file.is_file():
        return False
    with suppress(OSError), main_file.open("rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE
    return False


def write_text(path: Path, text: str) -> None:
    """Write the text as UTF-8, with its line ends as they are."""
    write_bytes(path, text.encode())


def write_bytes(path: Path, data: bytes) -> None:
    """Write the file. An earlier one stays whole until the new one is complete."""
    write_stream(path, io.BytesIO(data))


def write_stream(path: Path, source: IO[bytes]) -> None:
    """As `write_bytes`, for what may be too much to hold in memory."""
    check_writable(path)
    try:
        if path.exists() and not path.is_file():
            # A pipe or a device cannot be swapped.
            _copy(source, path)
        else:
            _swap_in(path.resolve(), source)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Is it open in another program?") from None


def _copy(source: IO[bytes], path: Path) -> None:
    with path.open("wb") as file:
        shutil.copyfileobj(source, file)


def _swap_in(path: Path, source: IO[bytes]) -> None:
    draft = path.with_name(f".creditbench-{os.getpid()}.part")
    try:
        _copy(source, draft)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
