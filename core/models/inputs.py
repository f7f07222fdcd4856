"""What a model expects of an applicant, and which values it never met in training."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from creditbench.estimators.blanks import blanks_needed
from creditbench.messages import Message
from creditbench.models.flags import Flags
from creditbench.options import Options
from creditbench.portfolio.book import Book
from creditbench.portfolio.derived import with_sources
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.sample.target import Target
from creditbench.portfolio.split import Rows
from creditbench.portfolio.values.numbers import format_number

# A value is far out beyond this share of the training range, on either side.
_MARGIN = 0.5


class Seen(Options):
    """What the training rows held in one scored column."""

    blanks: int
    levels: tuple[str, ...] = ()
    bounds: tuple[float, float] | None = None
    """For numbers: the lowest and the highest."""
    usual: tuple[float, float, float] | None = None
    """For numbers: the 5th, 50th and 95th percentiles."""
    is_whole: bool = False
    is_open: bool = False
    """It holds dates or free text, so every applicant may bring a new value."""

    @classmethod
    def of(cls, column: Column, values: pd.Series) -> "Seen":
        """From the column's training values."""
        present, blanks = values.dropna(), int(values.isna().sum())
        if column.kind == "category":
            return cls(blanks=blanks, levels=present.unique().tolist())
        if column.kind != "number":
            return cls(blanks=blanks, is_open=True)
        if present.empty:
            return cls(blanks=blanks)
        return cls(
            blanks=blanks,
            bounds=(present.min(), present.max()),
            usual=present.quantile([0.05, 0.5, 0.95]).tolist(),
            is_whole=not (present % 1 > 0).any(),
        )

    @property
    def is_constant(self) -> bool:
        """Whether all training rows were alike, so that the model has learned nothing from the column."""
        if self.bounds is None:
            return len(self.levels) + bool(self.blanks) <= 1 and not self.is_open
        return not self.blanks and self.bounds[0] == self.bounds[1]

    def is_far_outside(self, values: pd.Series) -> pd.Series:
        """Beyond the range by over half its width, or negative where nothing was."""
        if self.bounds is None:
            return values.notna()
        low, high = self.bounds
        margin = _MARGIN * (high - low)
        floor = low - margin if low < 0 else max(low - margin, 0)
        return (values < floor) | (values > high + margin)


class InputRules(Options):
    """How to read an applicant's cells, and what the model knows of their values."""

    columns: tuple[Column, ...]
    """All columns of the training file. Those that are not scored serve monitoring."""
    seen: dict[str, Seen]
    """For each column that is scored, or that a scored one is derived from."""
    spellings: dict[str, tuple[str, ...]]
    """The categories of the columns that are needed or protected, or that define the outcome."""
    target: Target | None
    rows: int
    """The number of training rows."""
    most_blanks: int
    """The most blanks in one row that enough training rows had."""

    @classmethod
    def of(cls, book: Book, scored: list[str]) -> "InputRules":
        """For a model that has learned these columns from the book."""
        schema, table = book.schema, book.portfolio.table
        rows = book.train if len(book.train) else book.reference
        used = with_sources(scored, schema.columns)
        blanks_a_row = np.sort(table[[column.name for column in used]].iloc[rows].isna().sum(axis=1))[::-1]
        needed = blanks_needed(len(rows))
        defining = schema.target.rule.columns if schema.target and schema.target.rule else []
        spelled = with_sources([*scored, *defining, *(column.name for column in schema.protected)], schema.columns)
        return cls(
            columns=schema.columns,
            seen={column.name: Seen.of(column, table[column.name].iloc[rows]) for column in used},
            spellings={c.name: table[c.name].cat.categories.tolist() for c in spelled if c.kind == "category"},
            target=schema.target,
            rows=len(rows),
            most_blanks=blanks_a_row[needed - 1] if needed <= len(rows) else 0,
        )

    @property
    def asked(self) -> list[Column]:
        """The columns that an applicant must bring. The derived ones are worked out from them."""
        return [column for column in self.columns if column.name in self.seen and not column.term]

    @property
    def asked_names(self) -> list[str]:
        """The names of `asked`."""
        return [column.name for column in self.asked]

    def column(self, name: str) -> Column:
        """By its exact name."""
        return next(column for column in self.columns if column.name == name)

    def flags(self, X: pd.DataFrame, unreadable: Mapping[str, pd.Series] | None = None) -> Flags:
        """The values whose score is a guess. `unreadable` holds a column's unreadable cells, and NaN for the rest."""
        raised: list[tuple[Message, Rows]] = []
        for column in map(self.column, self.seen):
            if self.seen[column.name].is_constant:
                continue
            values = X[column.name].reset_index(drop=True)
            garbled = (unreadable or {}).get(column.name, pd.Series(np.nan, values.index))
            raised += self._column_flags(column, values, garbled)
        informative = [name for name, seen in self.seen.items() if not seen.is_constant] or list(self.seen)
        blanks, columns = X[informative].isna().sum(axis=1).to_numpy(), len(informative)
        is_mostly_blank = (blanks == columns) | (blanks > max(self.most_blanks, columns / 2))
        return Flags(len(X), tuple(raised)).plus(Message("mostly-blank"), is_mostly_blank)

    def _column_flags(self, column: Column, values: pd.Series, garbled: pd.Series) -> Iterator[tuple[Message, Rows]]:
        name, seen = column.name, self.seen[column.name]
        for cell, rows in _by_value(garbled):
            yield Message("unreadable-value", column=name, cell=cell), rows
        blank = np.flatnonzero(values.isna() & garbled.isna())
        if not seen.blanks:
            yield Message("unseen-blank", column=name), blank
        elif seen.blanks < blanks_needed(self.rows):
            yield Message("rare-blank", column=name, rows=seen.blanks), blank
        if column.kind == "number":
            for value, rows in _by_value(values[seen.is_far_outside(values)]):
                yield Message("far-outside", column=name, value=format_number(float(value))), rows
        elif not seen.is_open:
            for value, rows in _by_value(values[~values.isin(seen.levels)]):
                yield Message("unseen-category", column=name, value=value), rows


def _by_value(values: pd.Series) -> Iterator[tuple[str | float, Rows]]:
    """Each value that is not blank, with the labels of its rows."""
    if len(present := values.dropna()):
        for value, positions in present.groupby(present, observed=True).indices.items():
            yield value, present.index.to_numpy()[positions]
