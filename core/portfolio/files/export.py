"""Writing CSV that a spreadsheet opens without running anything."""

from pathlib import Path

import pandas as pd

from creditbench.errors import InputError

_FORMULA = r"\s*[=+\-@].|[\t\r]"
_NUMBER = r"[-+]?[$€£]?[0-9][0-9.,]*([eE][-+]?[0-9]+)?%?"


def _as_text(cells: pd.Series) -> pd.Series:
    text = cells.astype("str")
    would_run = text.str.match(f"(?s){_FORMULA}") & ~text.str.fullmatch(_NUMBER)
    return text.mask(would_run, "'" + text)


def csv_text(table: pd.DataFrame) -> str:
    """Commas and decimal points. Text that would be taken for a formula gets a leading apostrophe."""
    is_numeric = pd.api.types.is_numeric_dtype
    columns = [cells if is_numeric(cells) else _as_text(cells) for _, cells in table.reset_index(drop=True).items()]
    safe = pd.concat(columns, axis=1) if columns else table
    return safe.set_axis(_as_text(table.columns.to_series()), axis=1).to_csv(index=False, lineterminator="\r\n")


def check_writable(path: Path, *inputs: object) -> None:
    """Before long work, so that its result has somewhere to go."""
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: {'it is a folder' if path.is_dir() else 'its folder does not exist'}.")
    if any(isinstance(source, str | Path) and Path(source).resolve() == path.resolve() for source in inputs):
        raise InputError(f"{path} is an input file, and would be overwritten. Choose another name.")


def write_text(path: Path, text: str) -> None:
    """As UTF-8, with its line ends as they are."""
    try:
        path.write_text(text, encoding="utf-8", newline="")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Is it open in another program?") from None
