"""Telling loans from the other rows below a header."""

import math
import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from creditbench.assets import load_toml
from creditbench.portfolio.files.header import BodyProfile, Row, filled, is_figure
from creditbench.portfolio.values.numbers import NumberReading, Spelled, spell
from creditbench.portfolio.values.text import BLANK_MARKERS, match_key

_LABEL_COLUMNS = 3
_FOOTER_ROWS = 10
_ROWS_SAMPLED = 200
_PROSE_IN_A_TEXT_COLUMN = 0.2
_COMMENT = re.compile(r"#\D|```|[-=*_]{3}")
# Among fewer rows, a figure may well equal the sum of the others by chance.
_FEWEST_ROWS_SUMMED = 8
# A sheet adds up the amounts that it stores, and saves them rounded as it shows them.
_LOST_IN_ROUNDING = 0.01


@dataclass(frozen=True)
class Body:
    """The rows below a header that are not blank, labelled by their place in the grid."""

    rows: pd.DataFrame
    fill: NDArray[np.int64]
    """For each row of the grid, how many cells are filled."""
    fields: NDArray[np.int64]
    profile: BodyProfile
    are_applicants: bool
    """An applicant who is taken for a note gets no answer, so doubt then keeps a row."""

    def rows_that_are_no_loans(self, header: Row | None) -> dict[int, str]:
        """The labels of repeated headers, notes and totals, each with its reason."""
        reasons: dict[int, str] = {}
        if header:
            first = next(position for position, name in enumerate(header) if name)
            suspects = self.rows[self.rows[first] == header[first]]
            reasons |= dict.fromkeys(suspects.index[(suspects == header).all(axis=1)], "repeated header")
        reasons |= dict.fromkeys(self._notes(), "note")
        reasons |= dict.fromkeys(self._labelled_totals(), "total")
        loans = self.rows.index[~self.rows.index.isin(list(reasons))]
        return reasons | dict.fromkeys(self._sums(loans), "total")

    def _notes(self) -> list[int]:
        is_sparse = self.fill[self.rows.index] <= max(2, self.profile.usual_fill / 3)
        whole = self.rows[~is_sparse]
        notes = []
        for label, *row in self.rows[is_sparse].itertuples():
            position, text = next((position, cell) for position, cell in enumerate(row) if cell)
            if filled(row) >= self.profile.usual_fill or text.casefold() in self.profile.recurring[position]:
                continue
            if _shape(text) in map(_shape, whole[position].head(50)):
                continue
            is_above_a_whole_row = label < max(whole.index[-1:], default=0)
            if self._is_a_typed_value(label, position, is_above_a_whole_row):
                continue
            is_among_applicants = self.are_applicants and is_above_a_whole_row
            if _COMMENT.match(text) or (not is_among_applicants and self._reads_as_a_note(label, position, text)):
                notes.append(label)
        return notes

    def _is_a_typed_value(self, label: int, position: int, is_above_a_whole_row: bool) -> bool:
        """Whether a sparse row's first text is a loan's own, such as an officer's remark, however it is worded."""
        if self.profile.figures[position] or self._is_cut_short(label):
            return False
        row = self.rows.loc[label].tolist()
        row[position] = ""
        others_fit = bool(self.profile.verdicts(row)) and self.profile.fits(row)
        column_has_prose = self._has_prose[position]
        if is_above_a_whole_row:
            return others_fit or column_has_prose
        # A footer is likelier down here, and it starts in the first column.
        return column_has_prose and (others_fit or position > 0)

    @cached_property
    def _has_prose(self) -> list[bool]:
        """For each column, whether sentences are usual in it. Rows of one cell may be notes, and do not count."""
        some = self.rows.head(_ROWS_SAMPLED)
        some = some[self.fill[some.index] > 1]
        shares = [cells[cells != ""].map(_is_prose).astype(bool).mean() for _, cells in some.items()]
        return [bool(share >= _PROSE_IN_A_TEXT_COLUMN) for share in shares]

    def _is_cut_short(self, label: int) -> bool:
        return bool(self.fields[label] < np.median(self.fields[self.rows.index[:1000]]))

    def _reads_as_a_note(self, label: int, position: int, text: str) -> bool:
        if self._is_cut_short(label) and self.fill[label] == 1 and not is_figure(text):
            return True
        is_prose = _is_prose(text)
        if self.are_applicants:
            return is_prose or self.fill[label - 1] == 0
        if self.profile.figures[position]:
            return not is_figure(text) and match_key(text) not in BLANK_MARKERS
        return is_prose or (" " in text and not self.profile.spaced[position])

    def _labelled_totals(self) -> list[int]:
        pattern, figures = load_toml("vocabulary.toml")["layout"]["total"], self.profile.figures
        totals = []
        for position in self.rows.columns[:_LABEL_COLUMNS]:
            suspects = self.rows[self.rows[position].str.fullmatch(pattern, case=False)]
            for label, *row in suspects.itertuples():
                others = [cell for i, cell in enumerate(row) if i != position and not figures[i]]
                if any(match_key(cell) not in BLANK_MARKERS and not is_figure(cell) for cell in others):
                    continue
                # With no other text column to be blank, only its place or its rarity tells it from a category.
                at_the_end = label in self.rows.index[-_FOOTER_ROWS:] and len(suspects) <= 3
                if figures[position] or at_the_end or (others and len(suspects) < len(self.rows) / 3):
                    totals.append(label)
        return totals

    def _sums(self, loans: pd.Index) -> list[int]:
        """Rows of totals under any label or none: the first row, or one near the end with the summaries below it."""
        if len(loans) <= _FEWEST_ROWS_SUMMED:
            return []
        is_odd = {label: self._is_odd(label) for label in [loans[0], *loans[-_FOOTER_ROWS:]]}
        if is_odd[loans[0]] and self._is_the_sum(loans[0], loans[1:]):
            return [loans[0]]
        for place in range(max(len(loans) - _FOOTER_ROWS, _FEWEST_ROWS_SUMMED), len(loans)):
            if is_odd[loans[place]] and self._is_the_sum(loans[place], loans[:place]):
                return [label for label in loans[place:] if is_odd[label]]
        return []

    def _is_odd(self, label: int) -> bool:
        """It may be no loan: it is unlike one, or its first cell could be a label."""
        return self._is_unlike_a_loan(label) or not is_figure(self.rows.loc[label].iloc[0])

    def _is_unlike_a_loan(self, label: int) -> bool:
        """It has gaps, or a cell that its column does not otherwise have."""
        row = self.rows.loc[label].tolist()
        return filled(row) < self.profile.usual_fill or not all(fits for _, fits in self.profile.verdicts(row))

    def _is_the_sum(self, label: int, others: pd.Index) -> bool:
        may_be_rounded = self._is_unlike_a_loan(label)
        for position, cell in enumerate(self.rows.loc[label]):
            total = spell(cell)
            if not total or not _may_be_a_sum(total, self.rows.loc[others[:200], position]):
                continue
            tally = self.rows.loc[others, position].value_counts()
            counts = tally.to_numpy()
            reading = NumberReading.of(tally.index.to_series(), counts)
            for value, values in ((total.point, reading.values(".")), (total.comma, reading.values(","))):
                if _adds_up(value, values, counts, may_be_rounded):
                    return True
        return False


def _adds_up(total: float, values: NDArray[np.float64], counts: NDArray[np.int64], may_be_rounded: bool) -> bool:
    if counts[values > 0].sum() < _FEWEST_ROWS_SUMMED:
        return False
    tolerance = 1e-6
    # A code such as 99999999 is close to the sum of any column that holds it once more.
    if may_be_rounded and np.nanmax(values) < 0.9 * total:
        tolerance = _LOST_IN_ROUNDING
    return math.isclose(total, np.nansum(values * counts), rel_tol=tolerance, abs_tol=0.005)


def _may_be_a_sum(total: Spelled, some_cells: pd.Series) -> bool:
    """A quick test that spares adding up a large file: a total is no smaller than its terms."""
    largest = abs(np.fmax(total.point, total.comma))
    has_a_term = False
    for term in filter(None, map(spell, some_cells)):
        if abs(np.fmin(term.point, term.comma)) > largest:
            return False
        has_a_term = True
    return has_a_term


def _is_prose(text: str) -> bool:
    return ":" in text or len(text.split()) > 4


def _shape(text: str) -> str:
    """Equal for ids of one kind, whatever their lengths and separators: `APP-7` and `APP 10`."""
    return re.sub(r"\d+", "9", re.sub(r"[\W_]+", "", text.casefold()))
