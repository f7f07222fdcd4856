"""Dates in their usual spellings, in five languages."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from creditbench.assets import load_toml
from creditbench.portfolio.values.text import words

DateOrder = Literal["dmy", "mdy"]
# How to read 201103. The last also stands for mmddyy, and the date order says which of the two it is.
SixDigits = Literal["yyyymm", "yymmdd", "ddmmyy"]

_LONGEST_DATE = 200
_TIME = r"(?i)[T ,:_]{1,40}[0-9]{1,2}:[0-9]{2}(:[0-9]{2}([.,][0-9]+)?)? ?([ap]\.? ?m\.?)? ?(Z|UTC|[-+][0-9:]{2,5})?$"
# A day, then a time with no colons, as in 20210403T120000Z and 20210403120000, or the .0 of a stored number.
_COMPACT_TIME = (
    r"(?i)^([0-9]{8}|[0-9]{4}-[0-9]{2}-[0-9]{2})[T _]?(?:[01][0-9]|2[0-3])[0-5][0-9]"
    r"(?:[0-5][0-9](?:[.,][0-9]{1,9}|[0-9]{3})?)? ?(?:Z|UTC|[-+][0-9:]{2,5})?$"
)
_NO_FRACTION = r"^([0-9]+)\.0$"
_PERIOD = re.compile(r"(?i)(\d{4})[- ]?(?:Q([1-4])|M(\d{1,2}))")
_YEAR_FIRST = re.compile(r"(\d{4})([-/.])(\d{1,2})\2(\d{1,2})|(\d{4})[-/](\d{1,2})")
_YEAR_LAST = re.compile(r"(\d{1,2})([-/.])(\d{1,2})\2(\d{4}|\d{2})")
_MONTH_AND_YEAR = re.compile(r"(\d{1,2})[-/](\d{4})")
_FILLERS = {"de", "del", "of", "st", "nd", "rd", "th", "er", "mon", "tue", "wed", "thu", "fri", "sat", "sun"}
_EXCEL_EPOCH = date(1899, 12, 30).toordinal()
_LAST_SHORT_YEAR_THIS_CENTURY = 49
FIRST_YEAR, LAST_YEAR = 1850, 2200
# So that 190103 and 210103 are never taken for months of 1901 and 2101.
_YEARS_OF_MONTHS = range(1913, 2100)


def read_date(cell: str, six_digits: SixDigits | None = None) -> tuple[date | None, date | None]:
    """The date if days come first, and if months do. A month or a quarter stands for its first day."""
    if len(cell) > _LONGEST_DATE:
        return None, None
    if cell.isascii() and cell.isdigit():
        return _digit_date(cell, six_digits)
    if match := _YEAR_FIRST.fullmatch(cell):
        found = _date(match[1] or match[5], match[3] or match[6], match[4] or 1)
    elif match := _YEAR_LAST.fullmatch(cell):
        return _in_either_order(match[1], match[3], match[4])
    elif match := _MONTH_AND_YEAR.fullmatch(cell):
        found = _date(match[2], match[1], 1)
    elif match := _PERIOD.fullmatch(cell):
        found = _date(match[1], match[3] or 3 * int(match[2]) - 2, 1)
    else:
        found = _named_date(cell)
    return found, found


def _in_either_order(first: str, second: str, year: str) -> tuple[date | None, date | None]:
    return _date(year, second, first), _date(year, first, second)


def _digit_date(digits: str, six_digits: SixDigits | None) -> tuple[date | None, date | None]:
    """A date that was stored as a number has lost its leading zeros."""
    found = None
    if len(digits) in (7, 8):
        digits = digits.zfill(8)
        found = _date(digits[:4], digits[4:6], digits[6:])
        if found is None:
            return _in_either_order(digits[:2], digits[2:4], digits[4:])
    elif six_digits == "ddmmyy":
        if len(digits) in (5, 6):
            return _in_either_order(digits[:-4], digits[-4:-2], digits[-2:])
    elif six_digits == "yymmdd":
        if 3 <= len(digits) <= 6:
            found = _date(digits[:-4].zfill(2), digits[-4:-2], digits[-2:])
    elif len(digits) == 6 and int(digits[:4]) in _YEARS_OF_MONTHS:
        found = _date(digits[:4], digits[4:], 1)
    elif len(digits) == 5 and 15_000 < int(digits) < 60_000:
        found = date.fromordinal(_EXCEL_EPOCH + int(digits))
    return found, found


def _named_date(cell: str) -> date | None:
    parts = [part for part in words(cell).split() if part not in _FILLERS and not part.endswith("day")]
    numbers = [part for part in parts if part.isascii() and part.isdigit()]
    if len(parts) != len(numbers) + 1 or len(numbers) not in (1, 2):
        return None
    name = next(part for part in parts if part not in numbers)
    months = [
        number
        for number, names in enumerate(load_toml("vocabulary.toml")["months"], 1)
        if len(name) >= 3 and any(full.startswith(name) for full in names.split())
    ]
    if len(months) != 1:
        return None
    *day, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
    if len(year) not in (2, 4):
        return None
    return _date(year, months[0], day[0] if day else 1)


def _date(year: str, month: str | int, day: str | int) -> date | None:
    full = int(year)
    if len(year) == 2:
        full += 2000 if full <= _LAST_SHORT_YEAR_THIS_CENTURY else 1900
    if not FIRST_YEAR <= full <= LAST_YEAR:
        return None
    try:
        return date(full, int(month), int(day))
    except (ValueError, OverflowError):
        return None


def looks_like_date(cell: str) -> bool:
    """Whether it can be read as one, with or without a time. Digits alone are not enough.

    >>> looks_like_date("20210403T120000"), looks_like_date("20210403")
    (True, False)
    """
    day = re.sub(_COMPACT_TIME, r"\1", re.sub(_TIME, "", cell))
    has_a_time = ":" in cell or "T" in cell
    if day.isdigit() and not (has_a_time and len(day) == 8):
        return False
    return any(read_date(day))


def without_time(cells: pd.Series) -> pd.Series:
    """The part of each cell that names the day."""
    days = cells
    # These two patterns take longer to compile than a small column takes to read, and few columns can match them.
    if days.str.contains(":", regex=False).any():
        days = days.str.replace(_TIME, "", regex=True)
    days = days.str.replace(_NO_FRACTION, r"\1", regex=True)
    if days.str.len().max() >= len("202104031200"):
        days = days.str.replace(_COMPACT_TIME, r"\1", regex=True)
    return days


@dataclass(frozen=True)
class DateReading:
    """A column's distinct cells, read in either order."""

    day_first: NDArray[np.datetime64]
    month_first: NDArray[np.datetime64]

    @classmethod
    def of(cls, distinct: pd.Series, six_digits: SixDigits | None = None) -> "DateReading":
        """Any time of day is dropped. Unless `six_digits` says otherwise, 202104 is a month, and 44289 Excel's day."""
        codes, days = pd.factorize(without_time(distinct))
        both = np.array([read_date(day, six_digits) for day in days], dtype="datetime64[s]")
        return cls(both[codes, 0], both[codes, 1])

    @property
    def readable(self) -> NDArray[np.bool_]:
        """Which cells are a date in either order."""
        return ~(np.isnat(self.day_first) & np.isnat(self.month_first))

    @property
    def ambiguous(self) -> NDArray[np.bool_]:
        """Which cells are two different dates in the two orders."""
        return ~np.isnat(self.day_first) & ~np.isnat(self.month_first) & (self.day_first != self.month_first)

    @property
    def proven_orders(self) -> set[DateOrder]:
        """The orders that some cell cannot be read without."""
        orders: dict[DateOrder, NDArray[np.datetime64]] = {"dmy": self.month_first, "mdy": self.day_first}
        return {order for order, other in orders.items() if (self.readable & np.isnat(other)).any()}

    def values(self, order: DateOrder | None) -> NDArray[np.datetime64]:
        """The dates, in that order where a cell allows it. Without one, the day comes first."""
        first, second = self.day_first, self.month_first
        if order == "mdy":
            first, second = second, first
        return np.where(np.isnat(first), second, first)
