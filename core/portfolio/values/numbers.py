"""Numbers as people type them."""

import math
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from creditbench.assets import load_toml
from creditbench.portfolio.values.text import BLANK_MARKERS, match_key

Mark = Literal[".", ","]
Side = Literal["debit", "credit"]

_PLAIN = r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?"
_COULD_BE_THOUSANDS = r"-?[1-9][0-9]{0,2}\.[0-9]{3}"
_CURRENCY = load_toml("vocabulary.toml")["numbers"]["currency"]
# Any short word before digits in groups is a currency too, such as one that the vocabulary lacks.
_PREFIX = rf"{_CURRENCY}|[^\W\d_]{{1,4}}\.?(?= ?[1-9][0-9]{{0,2}}(?:[.,' ][0-9]{{3}})+(?![0-9]))"
_CELL = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<currency>{_PREFIX})? ?(?P<inner_sign>-?)"
    r"(?P<digits>[0-9][0-9.,' ]*?|[.,][0-9]+)(?P<exponent>[eE][-+]?[0-9]{1,3})?(?P<end_sign>-?)"
    rf" ?(?P<unit>%|{_CURRENCY}|[^\W\d_]+(?:/[^\W\d_]+)?\.?)?"
)
_SIDE = re.compile(r"^(dr|cr|db)\.? |(?<![^\W\d])(dr|cr|db)\.?$", re.IGNORECASE)
# The dash in 5.000,- and 5,000/- stands for no cents, and is no minus sign.
_NO_CENTS = re.compile(r"(?<=[0-9])(?:[.,]-++|/[-=])(?=\D*$)")
_SPELLINGS = {
    mark: re.compile(
        rf"(?P<whole>[0-9]*|[1-9][0-9]{{0,2}}(?:[{other}' ][0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}})"
        rf"(?:[{mark}](?P<fraction>[0-9]*))?"
    )
    for mark, other in ((".", ","), (",", "."))
}
_SAME_UNIT = {"usd": "$", "us$": "$", "eur": "€", "euro": "€", "gbp": "£", "meses": "mes", "jahre": "jahr"}
_MAGNITUDES = {"m", "mm", "mn", "mil", "mio", "bn", "b", "million", "millones", "thousand", "lakh"}


class Spelled(NamedTuple):
    """A cell's value if the decimal mark is a point, and if it is a comma; NaN where it cannot be."""

    point: float
    comma: float
    unit: str
    side: Side | None = None
    """From a ledger's DR or CR. The column decides which of them is negative."""


def spell(cell: str) -> Spelled | None:
    """Read a cell as a number under either decimal mark; None if it is no number.

    >>> spell("(1.234,50 €)")[:3], spell("1.234")[:3]
    ((nan, -1234.5, '€'), (1.234, 1234.0, ''))
    """
    text = unicodedata.normalize("NFKC", cell).replace("−", "-").replace("–", "-").replace("’", "'").strip()
    side: Side | None = None
    if marked := _SIDE.search(text):
        side = "credit" if "c" in marked[0].lower() else "debit"
    text = _NO_CENTS.sub("", _SIDE.sub("", text)).strip()
    bracketed = re.fullmatch(r"([^\d(]*)\((.+)\)([^\d)]*)", text)
    match = _CELL.fullmatch("".join(bracketed.groups()) if bracketed else text)
    if not match:
        return None
    negative = bracketed or "-" in (match["sign"], match["inner_sign"], match["end_sign"])
    unit, scale = match["unit"] or "", -1 if negative else 1
    if unit.casefold() == "k":
        unit, scale = "", scale * 1000
    elif match["currency"] and unit.casefold() in _MAGNITUDES:
        return None
    point, comma = (scale * _value(match["digits"], match["exponent"] or "", mark) for mark in ".,")
    if math.isnan(point) and math.isnan(comma):
        return None
    return Spelled(point, comma, match["currency"] or unit, side)


def _value(digits: str, exponent: str, mark: str) -> float:
    match = _SPELLINGS[mark].fullmatch(digits.strip())
    if not match:
        return math.nan
    value = float(f"{re.sub(r'[^0-9]', '', match['whole'])}.{match['fraction'] or 0}{exponent}")
    return value if math.isfinite(value) else math.nan


def unit_key(unit: str) -> str:
    """Equal for spellings of one unit, such as `EUR` and `€`."""
    key = unit.casefold().rstrip(".")
    key = _SAME_UNIT.get(key) or (key.removesuffix("s") if len(key) > 3 else key)
    return _SAME_UNIT.get(key, key)


def is_currency(unit: str) -> bool:
    """Whether the vocabulary lists this unit as a currency."""
    return re.fullmatch(f"(?:{_CURRENCY}) 1", f"{unit} 1") is not None


def is_doubtful_unit(unit: str) -> bool:
    """A magnitude or a letter, as in "2M" and "12B". It is a unit only if all of a column's cells have it."""
    return unit.casefold() in _MAGNITUDES or (unit.isalpha() and len(unit) == 1)


@dataclass(frozen=True)
class NumberReading:
    """A column's distinct cells, read under either decimal mark."""

    point: NDArray[np.float64]
    comma: NDArray[np.float64]
    blank: NDArray[np.bool_]
    unit: str
    sides: NDArray[np.object_]
    """Each cell's `Side`, or None."""
    units: NDArray[np.object_]
    """Each cell's own unit, or an empty text."""

    @classmethod
    def of(cls, distinct: pd.Series, counts: NDArray[np.int64], unit: str = "") -> "NumberReading":
        """Read the cells as one column. One in another unit than `unit`, or than the commonest one, is unreadable."""
        written = cls.as_written(distinct)
        has_unit = written.units != ""
        unit = unit or _commonest_unit(written, counts)
        is_foreign = has_unit.copy()
        is_foreign[has_unit] = [unit_key(own) != unit_key(unit) for own in written.units[has_unit]]
        smaller = np.fmin(written.point, written.comma)
        if unit == "%" and has_unit.any() and np.nanmedian(smaller[has_unit]) > 1:
            # Among percentages, a bare 0.135 may mean 13.5%.
            is_foreign |= ~has_unit & (smaller > 0) & (smaller < 1)
        written.point[is_foreign] = written.comma[is_foreign] = np.nan
        return replace(written, unit=unit)

    @classmethod
    def as_written(cls, distinct: pd.Series) -> "NumberReading":
        """Read each cell by itself, whatever its unit."""
        plain = distinct.str.fullmatch(_PLAIN).to_numpy()
        plain = plain & ~distinct.str.fullmatch(_COULD_BE_THOUSANDS).to_numpy()
        point, comma = np.full(len(distinct), np.nan), np.full(len(distinct), np.nan)
        point[plain] = distinct[plain].astype("float64[pyarrow]").to_numpy(float)
        whole = plain & ~distinct.str.contains(".", regex=False).to_numpy()
        comma[whole] = point[whole]
        blank = np.zeros(len(distinct), dtype=bool)
        units = np.full(len(distinct), "", dtype=object)
        sides = np.full(len(distinct), None)
        for index, cell in zip(np.flatnonzero(~plain), distinct[~plain].tolist(), strict=True):
            if spelled := spell(cell):
                point[index], comma[index], sides[index] = spelled.point, spelled.comma, spelled.side
                units[index] = spelled.unit
            else:
                blank[index] = match_key(cell) in BLANK_MARKERS
        return cls(point, comma, blank, "", sides, units)

    @property
    def readable(self) -> NDArray[np.bool_]:
        """Which cells are a number under either mark."""
        return ~(np.isnan(self.point) & np.isnan(self.comma))

    @property
    def ambiguous(self) -> NDArray[np.bool_]:
        """Which cells are two different numbers under the two marks."""
        return ~np.isnan(self.point) & ~np.isnan(self.comma) & (self.point != self.comma)

    @property
    def proven_marks(self) -> set[Mark]:
        """The decimal marks that some cell cannot be read without."""
        marks: dict[Mark, NDArray[np.float64]] = {".": self.comma, ",": self.point}
        return {mark for mark, other in marks.items() if (self.readable & np.isnan(other)).any()}

    @property
    def thousands_mark(self) -> Mark | None:
        """The decimal mark under which the ambiguous cells are thousands, if they all agree."""
        larger = np.abs(self.point[self.ambiguous]) > np.abs(self.comma[self.ambiguous])
        if larger.all():
            return "."
        return None if larger.any() else ","

    @property
    def negative_side(self) -> Side:
        """A debit, unless credits alone are marked to tell them from the rest."""
        sides = set(self.sides[self.readable])
        return "credit" if sides == {"credit", None} else "debit"

    def values(self, decimal: Mark | None) -> NDArray[np.float64]:
        """The numbers, under that mark where a cell allows it. Without one, the mark is a point."""
        first, second = self.point, self.comma
        if decimal == ",":
            first, second = second, first
        return np.where(np.isnan(first), second, first)


def _commonest_unit(written: NumberReading, counts: NDArray[np.int64]) -> str:
    tally: Counter[str] = Counter()
    for index in np.flatnonzero(written.units != ""):
        tally[written.units[index]] += counts[index]
    unit = max(tally, key=tally.__getitem__, default="")
    if is_doubtful_unit(unit) and tally.total() < counts[~written.blank].sum():
        return ""
    return unit


def format_number(value: float) -> str:
    """A number as text: to the cent from ten up, and to four significant digits below.

    >>> format_number(1234.567), format_number(0.0123456), format_number(36.0)
    ('1234.57', '0.01235', '36')
    """
    if abs(value) >= 10:
        return np.format_float_positional(value, precision=2, trim="-")
    return np.format_float_positional(value + 0.0, precision=4, fractional=False, trim="-")
