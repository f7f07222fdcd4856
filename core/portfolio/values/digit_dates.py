"""Telling dates that are written as bare digits, such as 190103, from amounts, postcodes and ids."""

from collections.abc import Sequence
from typing import get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from creditbench.portfolio.dictionary import Entry
from creditbench.portfolio.values.cells import Cells
from creditbench.portfolio.values.dates import DateReading, SixDigits, without_time
from creditbench.portfolio.values.vocabulary import name_suggests

Days = NDArray[np.datetime64]

_SAMPLE = 500
_NEARLY_ALL = 0.99
_FEWEST_DIGITS = 5
_YEAR_AND_MONTH = "(19[89][0-9]|20[0-4][0-9])(0[1-9]|1[0-2])"
# Systems write these where there is no date.
_PLACEHOLDER = r"(0+|9+|9999-?12-?31.*)(\.0)?"
_OTHER_TOPICS = ("amount", "money", "postcode", "code", "id", "personal_id")
_FIRST_LOAN, _LAST_LOAN = np.datetime64("1980-01-01"), np.datetime64("2049-12-31")
_FEWEST_DAYS, _FEWEST_MONTHS = 12, 3
_LONGEST_BOOK = np.timedelta64(40 * 365, "D")


def holds_digit_dates(cells: Cells, entry: Entry) -> bool:
    """Under a date's name, most cells must be dates. Under any other, they must also lie as a book's dates do."""
    if cells.distinct.str.len().max() < _FEWEST_DIGITS:
        return False
    sample = _sample(cells, entry.missing)
    digits = without_time(sample)
    if sample.empty or digits.str.len().max() < _FEWEST_DIGITS or _are_round(digits):
        return False
    if entry.role == "date" or entry.six_digits or name_suggests(entry.column, "date"):
        readings = [DateReading.of(sample, form) for form in get_args(SixDigits)]
        return any(np.average(each.readable, weights=cells.counts[sample.index]) >= 0.8 for each in readings)
    if entry.role == "feature" or name_suggests(entry.column, *_OTHER_TOPICS):
        return False
    return _speak_for_themselves(digits)


def _speak_for_themselves(digits: pd.Series) -> bool:
    if digits.str.fullmatch("[0-9]{7,8}").mean() >= _NEARLY_ALL:
        # Hardly any other number of eight digits is a day of the calendar.
        return len(digits) > 1 and bool(DateReading.of(digits).readable.mean() >= _NEARLY_ALL)
    if digits.str.fullmatch(_YEAR_AND_MONTH).mean() >= _NEARLY_ALL:
        return len(digits) >= _FEWEST_MONTHS
    if digits.str.fullmatch("[0-9]{3,6}").mean() < _NEARLY_ALL or (digits.str.len() == 6).mean() < 0.1:
        return False
    year_first, year_last = DateReading.of(digits, "yymmdd"), DateReading.of(digits, "ddmmyy")
    return any(map(_lie_as_loans_do, [year_first.day_first, year_last.day_first, year_last.month_first]))


def likeliest_forms(cells: Cells, missing: Sequence[str]) -> list[SixDigits]:
    """The way to read a column's dates of six digits, and then any other that fits about as well.

    It is the one that reads the most cells. Among those, it is the one whose dates lie closest together.
    """
    sample = _sample(cells, missing)
    if sample.empty or without_time(sample).str.fullmatch("[0-9]{3,6}").mean() < 0.5:
        return []
    readings = {form: DateReading.of(sample, form) for form in get_args(SixDigits)}
    most = max(reading.readable.sum() for reading in readings.values())
    room = {
        form: min(_room(reading.values("dmy")), _room(reading.values("mdy")))
        for form, reading in readings.items()
        if most and reading.readable.sum() == most
    }
    closest_first = sorted(room, key=room.__getitem__)
    # As days, these cells would all lie in the first twelve of their months.
    if closest_first[:1] == ["yyyymm"]:
        return ["yyyymm"]
    return [form for form in closest_first if form == "yyyymm" or room[form] <= 2 * room[closest_first[0]]]


def _sample(cells: Cells, missing: Sequence[str]) -> pd.Series:
    """Distinct cells from all through the column, labelled by their place in `cells.distinct`."""
    sample = cells.distinct[~cells.marked_blank].iloc[:: len(cells.distinct) // _SAMPLE + 1]
    return sample[~sample.str.fullmatch(_PLACEHOLDER) & ~sample.isin(missing)]


def _are_round(digits: pd.Series) -> bool:
    return len(digits) > 2 and digits.str.endswith(("00", "50")).mean() > 0.8


def _distinct(days: Days) -> Days:
    return np.unique(days[~np.isnat(days)]).astype("datetime64[D]")


def _is_monthly(days: Days) -> bool:
    """Whether these distinct days are the same day of each month, or each month's last."""
    return len(set(pd.DatetimeIndex(days).day)) == 1 or bool(pd.DatetimeIndex(days).is_month_end.all())


def _room(days: Days) -> int:
    """How many dates there could be from the first to the last: one for each day, or one for each month."""
    days = _distinct(days)
    if _is_monthly(days):
        days = days.astype("datetime64[M]")
    return int((days[-1] - days[0]).astype(int)) + 1


def _lie_as_loans_do(days: Days) -> bool:
    """Codes that are built of pairs of digits are often dates too, but they leave the last days or months out."""
    if np.mean(~np.isnat(days)) < _NEARLY_ALL:
        return False
    days = _distinct(days)
    if days[0] < _FIRST_LOAN or days[-1] > _LAST_LOAN or days[-1] - days[0] > _LONGEST_BOOK:
        return False
    calendar = pd.DatetimeIndex(days)
    if len(days) < _FEWEST_DAYS or calendar.month.nunique() < _FEWEST_MONTHS:
        return False
    if _is_monthly(days):
        return len(days) >= 0.75 * _room(days)
    months_passed = min(12, _room(days) // 30)
    if calendar.month.nunique() < 0.75 * months_passed:
        return False
    thirds_of_a_month = np.histogram(calendar.day, bins=[1, 11, 21, 32])[0]
    return bool(thirds_of_a_month.min() >= 0.15 * len(days))
