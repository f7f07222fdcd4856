"""Where refused applicants are, and next to no loan is. Whatever is inferred there is extrapolation."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from creditbench.binning.regression import FEWEST_LOANS
from creditbench.lending.drift import Spread
from creditbench.messages import Message
from creditbench.options import Options
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.rare_values import FEWEST_SHARING, coarse, outer_bounds
from creditbench.portfolio.values.numbers import format_number

_MOST_ROWS, _MOST_COLUMNS, _MOST_LEVELS, _MOST_GAPS = 20_000, 20, 30, 8
_LEAST_SHARE = 0.01
# A gap has this many times fewer loans than it would if loans and refused were alike. Chance does not do that.
_TIMES_FEWER = 20
Marked = NDArray[np.bool_]


class Gap(Options):
    """A kind of applicant that is common among the refused and all but absent among the loans."""

    where: str
    share_of_refused: float
    """Less those who are in an earlier gap, so that the shares add up."""
    loans: int


def find_gaps(columns: list[Column], loans: pd.DataFrame, refused: pd.DataFrame) -> list[Gap]:
    """The gaps that one column shows, and then those that take two, each the largest that is left."""
    loans, refused = (own.sample(min(len(own), _MOST_ROWS), random_state=0) for own in (loans, refused))
    shifts = {column.name: Spread.of(loans[column.name]).shift(refused[column.name])["psi"] for column in columns}
    columns = sorted(columns, key=lambda column: -shifts[column.name])[:_MOST_COLUMNS]
    conditions = [
        found for column in columns for found in _conditions(column, loans[column.name], refused[column.name])
    ]
    words, own, theirs = zip(*conditions, strict=True)
    of_loans, left = np.array(own, dtype=np.float32), np.array(theirs, dtype=np.float32)
    # Each count is of the rows that meet two conditions, so the diagonal counts those that meet one.
    loan_counts = of_loans @ of_loans.T
    gaps: list[Gap] = []
    while len(gaps) < _MOST_GAPS:
        counts = left @ left.T
        expected = counts * len(loans) / len(refused)
        is_empty = (loan_counts < FEWEST_LOANS) & (_TIMES_FEWER * np.maximum(loan_counts, 1) <= expected)
        counts *= is_empty & (counts >= max(FEWEST_SHARING, _LEAST_SHARE * len(refused)))
        if not counts.any():
            break
        first = second = int(counts.diagonal().argmax())
        if not counts[first, first]:
            first, second = divmod(int(counts.argmax()), len(counts))
        where = words[first] if first == second else Message("gap-both", first=words[first], second=words[second])
        share = float(counts[first, second]) / len(refused)
        gaps.append(Gap(where=str(where), share_of_refused=share, loans=int(loan_counts[first, second])))
        left = left * (1 - left[first] * left[second])
    return gaps


def _conditions(column: Column, loans: pd.Series, refused: pd.Series) -> Iterator[tuple[Message, Marked, Marked]]:
    """Plain statements about a column, each with the loans and the refused whom it fits. None names a rare value."""
    label = column.label
    own, theirs = column.quantities(loans), column.quantities(refused)
    yield Message("gap-blank", label=label), own.isna().to_numpy(), theirs.isna().to_numpy()
    if column.kind == "category":
        counts = theirs.value_counts().head(_MOST_LEVELS)
        for level in counts.index[counts >= FEWEST_SHARING]:
            yield (
                Message("gap-level", label=label, level=level),
                (own == level).to_numpy(),
                (theirs == level).to_numpy(),
            )
        is_new = theirs.notna() & ~theirs.isin(own.unique())
        yield Message("gap-new-level", label=label), np.zeros(len(own), dtype=bool), is_new.to_numpy()
    elif column.kind == "number" and len(present := np.sort(own.dropna().to_numpy())):
        # The loans' fifth lowest and highest values find a limit to which a few exceptions were made.
        nearly_outermost = present[:FEWEST_SHARING][-1], present[-FEWEST_SHARING:][0]
        marks = [*nearly_outermost, *np.quantile(present, np.arange(1, 10) / 10, method="lower")]
        for edge in sorted({*outer_bounds(present), *coarse(marks, present)}):
            named = {"label": label, "edge": format_number(edge)}
            yield Message("gap-below", **named), (own < edge).to_numpy(), (theirs < edge).to_numpy()
            yield Message("gap-above", **named), (own > edge).to_numpy(), (theirs > edge).to_numpy()
