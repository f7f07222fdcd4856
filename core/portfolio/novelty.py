"""Values that a scorer never met in training, so that its score for them is a guess."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from creditbench.portfolio.book import Book
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.values.numbers import format_number

# A value is far out beyond this share of the training range, on either side.
_MARGIN = 0.5


@dataclass(frozen=True)
class TrainingRange:
    columns: list[Column]
    levels: dict[str, list[str]]
    bounds: dict[str, tuple[float, float]]
    had_blanks: set[str]
    whole: set[str]
    """The number columns that held no fractions."""

    @classmethod
    def of(cls, book: Book) -> "TrainingRange":
        training, columns = (
            book.features(book.train if len(book.train) else book.reference),
            book.schema.features,
        )
        return cls(
            columns,
            {c.name: training[c.name].dropna().unique().tolist() for c in columns if c.kind != "number"},
            {c.name: (training[c.name].min(), training[c.name].max()) for c in columns if c.kind == "number"},
            {c.name for c in columns if training[c.name].isna().any()},
            {c.name for c in columns if c.kind == "number" and not (training[c.name] % 1 > 0).any()},
        )

    def far_outside(self, name: str, values: np.ndarray) -> np.ndarray:
        low, high = self.bounds[name]
        margin = _MARGIN * (high - low)
        return (values < (max(low - margin, 0) if low >= 0 else low - margin)) | (values > high + margin)

    def flags(self, X: pd.DataFrame, unreadable: Mapping[str, pd.Series] | None = None) -> pd.Series:
        """What is wrong with each row, or "". `unreadable` holds each column's unreadable cells, by row."""
        notes = [pd.Series([], dtype="str")]
        for column in self.columns:
            name, values = column.name, X[column.name]
            garbled = (unreadable or {}).get(name, notes[0])
            notes.append(f"{name}: unreadable value '" + garbled + "'")
            if name not in self.had_blanks:
                blank = values.index[values.isna()].difference(garbled.index)
                notes.append(pd.Series(f"{name}: blank, which training never had", blank, dtype="str"))
            if column.kind == "number":
                far = values[self.far_outside(name, values.to_numpy())].map(format_number).astype("str")
                notes.append(f"{name}: " + far + " is far outside the training range")
            else:
                unseen = values[values.notna() & ~values.isin(self.levels[name])].astype("str")
                notes.append(f"{name}: unseen category '" + unseen + "'")
        return pd.concat(notes).groupby(level=0).agg("; ".join).reindex(X.index, fill_value="").astype("str")
