"""One column of text cells, and its values once its kind is known."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.values.answers import DOUBTFUL, NO_ANSWERS, STEERED
from creditbench.portfolio.values.dates import DateReading, SixDigits
from creditbench.portfolio.values.free_text import clean_text
from creditbench.portfolio.values.numbers import NumberReading, spell
from creditbench.portfolio.values.text import BLANK_IN_ANY_COLUMN, BLANK_MARKERS, match_key, tidy, yes_no_keys

_MANY_NUMBERS, _MOST_MARKERS, _FEWEST_OF_A_MARKER = 16, 5, 3


def missing_codes(column: Column) -> list[float]:
    """The numbers that a column's dictionary entry lists as missing."""
    return [float(n.comma if np.isnan(n.point) else n.point) for n in map(spell, column.missing) if n]


def blank_codes(column: Column) -> list[float]:
    """Those of a column's `missing_codes` that are read as blank, and not kept as special codes."""
    return [code for code in missing_codes(column) if code not in column.special_codes]


def _are_among(cells: pd.Series, texts: Iterable[str]) -> NDArray[np.bool_]:
    """The same as `isin`, which converts the texts one by one and is many times slower for it."""
    return np.array(pc.is_in(pa.array(cells), pa.array(texts, pa.large_string())))


class Cells:
    """A column of text, which can be read as any kind. All work is done once for each distinct cell."""

    def __init__(self, text: pd.Series, unit: str = "") -> None:
        self.codes, distinct = pd.factorize(text)
        self.distinct = pd.Series(distinct, dtype="str")
        self.counts = np.bincount(self.codes, minlength=len(distinct))
        self._unit = unit
        self._dates: dict[SixDigits | None, DateReading] = {}

    @cached_property
    def numbers(self) -> NumberReading:
        """The distinct cells, read as numbers."""
        return NumberReading.of(self.distinct, self.counts, self._unit)

    def dates(self, six_digits: SixDigits | None) -> DateReading:
        """The distinct cells, read as dates."""
        if six_digits not in self._dates:
            self._dates[six_digits] = DateReading.of(self.distinct, six_digits)
        return self._dates[six_digits]

    @cached_property
    def keys(self) -> list[str]:
        """For each distinct cell, a text that is equal for spellings of the same thing."""
        return [match_key(cell) for cell in self.distinct.tolist()]

    @cached_property
    def _lowered(self) -> pd.Series:
        return self.distinct.str.lower()

    @cached_property
    def marked_blank(self) -> NDArray[np.bool_]:
        """Which distinct cells say that they are blank, such as `n/a`."""
        return _are_among(self._lowered.str.removesuffix("."), BLANK_MARKERS)

    def read(self, column: Column, known: Sequence[str] | None = None) -> tuple[pd.Series, NDArray[np.bool_]]:
        """Each row's value, and which distinct cells are unreadable.

        A category takes its commonest spelling. If a model's categories are `known`, no cell depends on another: it
        takes the spelling of the one that it matches, and else stays as it is written.
        """
        unreadable = np.zeros(len(self.distinct), dtype=bool)
        if column.question:
            codes = column.codes | {cell: answer for answer, cell in STEERED.items()}
            return self._categories(column.replace(missing=NO_ANSWERS, codes=codes), known), self.among(DOUBTFUL)
        if column.kind == "category":
            return self._categories(column, known), unreadable
        if column.kind == "text":
            texts = self.distinct
            if column.is_text_feature:
                texts = pd.Series(map(clean_text, texts.tolist()), dtype="str").mask(self.among(column.missing))
            return texts.where(texts != "").take(self.codes).reset_index(drop=True), unreadable
        stated_blank = self.among([*column.missing, *column.markers])
        if column.kind == "date":
            reading = self.dates(column.six_digits)
            dates = reading.values(column.date_order)
            dates[stated_blank] = np.datetime64("NaT", "s")
            return pd.Series(dates[self.codes]), ~reading.readable & ~self.marked_blank & ~stated_blank
        values = self.numbers.values(column.decimal)
        values = np.where(self.numbers.sides == column.negative_side, -np.abs(values), values)
        is_missing = np.isin(values, missing_codes(column)) | stated_blank
        values[is_missing & ~np.isin(values, column.special_codes)] = np.nan
        unreadable = ~self.numbers.readable & ~stated_blank
        # Where all gaps were markers, a true blank must not pass for one.
        if not column.markers or "" in column.markers:
            unreadable &= ~self.numbers.blank
        return pd.Series(values[self.codes]), unreadable

    def among(self, texts: Sequence[str]) -> NDArray[np.bool_]:
        """Which distinct cells are one of these texts, in any letter case."""
        return _are_among(self._lowered, [text.lower() for text in texts])

    @cached_property
    def markers(self) -> list[str]:
        """The few recurring words among many different numbers, such as `no turnover`."""
        has_digits = self.distinct.str.contains("[0-9]").to_numpy()
        is_error = self.distinct.str.startswith("#").to_numpy()
        is_word = ~has_digits & ~self.marked_blank & ~is_error & (self.counts >= _FEWEST_OF_A_MARKER)
        words = self.distinct[is_word].str.lower().unique().tolist()
        if has_digits.sum() < _MANY_NUMBERS or len(words) > _MOST_MARKERS:
            return []
        return sorted(words)

    def _categories(self, column: Column, known: Sequence[str] | None) -> pd.Series:
        blanks = BLANK_IN_ANY_COLUMN | {match_key(value) for value in column.missing}
        if "+" not in (self.keys if known is None else known) and "-" not in (known or ()):
            blanks |= {"-", "--", "–", "—"}
        meanings = {match_key(code): meaning for code, meaning in column.codes.items()}
        if meanings:
            blanks |= BLANK_MARKERS - {match_key(text) for text in [*meanings, *meanings.values(), *(known or ())]}
        names = [meanings.get(key) or tidy(cell) for key, cell in zip(self.keys, self.distinct, strict=True)]
        present = [index for index, key in enumerate(self.keys) if key not in blanks]
        synonyms = yes_no_keys(map(match_key, [names[index] for index in present] if known is None else known))

        def identity(name: str) -> str:
            return synonyms.get(key := match_key(name), key)

        spelling = {identity(name): name for name in known or ()}
        spelled = spelling.setdefault if known is None else spelling.get
        for index in sorted(present, key=lambda i: (-self.counts[i], names[i])):
            names[index] = spelled(identity(names[index]), names[index])
        every = dict.fromkeys([*spelling.values(), *(names[index] for index in present)])
        levels = {name: code for code, name in enumerate(sorted(every, key=match_key))}
        level_of = np.full(len(names), -1)
        level_of[present] = [levels[names[index]] for index in present]
        categories = pd.Index(list(levels), dtype="str")
        return pd.Series(pd.Categorical.from_codes(level_of[self.codes], categories))
