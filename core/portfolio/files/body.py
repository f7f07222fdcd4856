"""Telling loans from the other rows below a header."""

import math
import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from creditbench.assets import load_toml
from creditbench.portfolio.files.header import BodyProfile, Row, filled, is_figure
from creditbench.portfolio.values.numbers import NumberReading, spell
from creditbench.portfolio.values.text import BLANK_MARKERS, match_key

_LABEL_COLUMNS = 3
_FOOTER_ROWS = 10


def rows_that_are_no_loans(
    body: pd.DataFrame, fill: NDArray[np.int64], fields: pd.Series, header: Row | None, profile: BodyProfile
) -> dict[int, str]:
    """Row labels with the reason. `fill` and `fields` count each row's filled cells and its fields."""
    reasons: dict[int, str] = {}
    if header:
        first = next(position for position, name in enumerate(header) if name)
        suspects = body[body[first] == header[first]]
        reasons |= dict.fromkeys(suspects.index[(suspects == header).all(axis=1)], "repeated header")
    usual_fields = fields.median()
    for label, *row in body[fill <= max(2, profile.usual_fill / 3)].itertuples():
        if _is_note(row, profile, cut_short=fields[label] < usual_fields):
            reasons[label] = "note"
    reasons |= dict.fromkeys(_labelled_totals(body, profile), "total")
    loans = body.index[~body.index.isin(list(reasons))]
    if len(loans) > 3 and _sums_the_rest(body, loans, profile):
        reasons[loans[-1]] = "total"
    return reasons


def _is_note(row: Row, profile: BodyProfile, cut_short: bool) -> bool:
    """An applicant with little more than an id is no note, and must stay."""
    position, text = next((position, cell) for position, cell in enumerate(row) if cell)
    if filled(row) >= profile.usual_fill or text.casefold() in profile.recurring[position]:
        return False
    if (cut_short and filled(row) == 1 and not is_figure(text)) or re.match(r"#\D|```|[-=*_]{3}", text):
        return True
    if profile.figures[position]:
        return not is_figure(text) and match_key(text) not in BLANK_MARKERS
    return ":" in text or len(text.split()) > (4 if profile.spaced[position] else 1)


def _labelled_totals(body: pd.DataFrame, profile: BodyProfile) -> list[int]:
    pattern = load_toml("vocabulary.toml")["layout"]["total"]
    totals = []
    for position in body.columns[:_LABEL_COLUMNS]:
        suspects = body[body[position].str.fullmatch(pattern, case=False)]
        for label, *row in suspects.itertuples():
            others = [cell for i, cell in enumerate(row) if i != position and not profile.figures[i]]
            if any(match_key(cell) not in BLANK_MARKERS and not is_figure(cell) for cell in others):
                continue
            # With no other text column to be blank, only its place or its rarity tells it from a category.
            at_the_end = label in body.index[-_FOOTER_ROWS:] and len(suspects) <= 3
            if profile.figures[position] or at_the_end or (others and len(suspects) < len(body) / 3):
                totals.append(label)
    return totals


def _sums_the_rest(body: pd.DataFrame, loans: pd.Index, profile: BodyProfile) -> bool:
    """A totals row without a label: it has gaps, and a figure that is the sum of its column."""
    last = body.loc[loans[-1]].tolist()
    if filled(last) >= profile.usual_fill or not all(is_figure(cell) for cell in last if cell):
        return False
    for position, cell in enumerate(last):
        if total := spell(cell):
            tally = body.loc[loans[:-1], position].value_counts()
            counts = tally.to_numpy()
            reading = NumberReading.of(tally.index.to_series(), counts)
            for value, values in ((total.point, reading.values(".")), (total.comma, reading.values(","))):
                several = counts[np.abs(values) > 0].sum() > 2
                if several and value and math.isclose(value, np.nansum(values * counts), rel_tol=1e-6):
                    return True
    return False
