"""What the reader is told about a file, and what it decides."""

import locale
import os
from dataclasses import dataclass
from typing import Annotated, Literal

import pandas as pd
from pydantic import Field, field_validator

from creditbench.errors import InputError
from creditbench.options import Listed, Options
from creditbench.portfolio.files import delimited

# Windows calls its own code page ANSI, and UTF-16 Unicode.
_WINDOWS_NAMES = {"ansi": locale.getencoding() if os.name == "nt" else "cp1252", "unicode": "utf-16"}


class ReadOptions(Options):
    """Overrides of what the reader would decide. Lines count from 1, and `header_row=0` means no header."""

    separator: str | None = None
    quote: Literal['"', "'"] | None = None
    encoding: str | None = None
    sheet: str | None = None
    header_row: int | None = Field(default=None, ge=0)
    skip_lines: Annotated[tuple[int, ...], Listed] = ()
    keep_lines: Annotated[tuple[int, ...], Listed] = ()

    @field_validator("encoding")
    @classmethod
    def _as_python_names_it(cls, encoding: str | None) -> str | None:
        return _WINDOWS_NAMES.get((encoding or "").lower(), encoding)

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
    encoding: str | None = None
    encoding_is_stated: bool = False
    separator: str | None = None
    quote: str | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    header_row: int | None = None
    skipped: tuple[SkippedLine, ...] = ()
    short_lines: tuple[int, ...] = ()
    side_columns: tuple[int, ...] = ()
    """The columns of side tables that were left out, counted from 1."""
    merged_cells: int = 0
    """How many blank cells took the value of the merged cell that covers them."""
    labels: dict[str, str] = Field(default_factory=dict)
    """By column, from a file that has labels of its own."""
    codes: dict[str, dict[str, str]] = Field(default_factory=dict)


@dataclass(frozen=True)
class RawTable:
    """A file's named columns of text."""

    cells: pd.DataFrame
    layout: Layout
