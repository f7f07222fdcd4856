"""From the analyst's columns to a matrix of numbers, and from that matrix's contributions back."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field

from creditbench.binning.bins import Bins
from creditbench.estimators.forgetting import FORGOTTEN, Forgetting
from creditbench.estimators.step import Step
from creditbench.metrics.estimate import Floats
from creditbench.options import Options
from creditbench.portfolio.dictionary import Direction
from creditbench.portfolio.values.text import match_key, yes_no_keys

_MOST_LEVELS = 60


def common_levels(values: pd.Series, most: int = _MOST_LEVELS) -> list[str]:
    """The commonest values, in alphabetical order."""
    counts = values.value_counts()
    ranked = sorted(counts[counts > 0].items(), key=lambda item: (-item[1], match_key(item[0])))
    return sorted((level for level, _ in ranked[:most]), key=match_key)


class _StoredEncoder(Options):
    """Checks an encoder's state as it is read."""

    names: tuple[str, ...]
    levels: dict[str, tuple[str, ...]]
    special_codes: dict[str, tuple[float, ...]] = Field(default_factory=dict)


class Encoder(Step):
    """Turns a typed table into a matrix. Numbers stay as they are, and a category becomes one indicator a level.

    A category has indicators for its 60 commonest levels and for a blank, and any other level sets none. A number is
    followed by an indicator for each of its `special_codes`, and is blank where one of those is set.

    >>> X = pd.DataFrame({"income": [900.0, None], "housing": ["own", "rent"]})
    >>> Encoder().fit_transform(X).tolist()
    [[900.0, 1.0, 0.0, 0.0], [nan, 0.0, 1.0, 0.0]]
    """

    names_: tuple[str, ...]
    levels_: dict[str, tuple[str, ...]]
    codes_: dict[str, tuple[float, ...]]

    def __init__(self, special_codes: Mapping[str, tuple[float, ...]] | None = None) -> None:
        self.special_codes = special_codes

    def fit(self, X: pd.DataFrame, y: object = None) -> Self:
        """Take float columns as numbers, and find the levels of all others."""
        categories = [name for name, dtype in X.dtypes.items() if not pd.api.types.is_float_dtype(dtype)]
        self.names_ = tuple(X)
        self.levels_ = {name: tuple(common_levels(X[name])) for name in categories}
        self.codes_ = {name: codes for name, codes in (self.special_codes or {}).items() if name in X}
        return self

    def forget(self, forgetting: Forgetting) -> None:
        """A rare level's indicator stays in its place, under a name that no value can have."""
        for name, levels in self.levels_.items():
            kept = forgetting.kept_levels(name)
            renamed = [level if level in kept else f"{FORGOTTEN} {place}" for place, level in enumerate(levels)]
            self.levels_[name] = tuple(renamed)

    def dump(self) -> dict[str, Any]:
        return _StoredEncoder(names=self.names_, levels=self.levels_, special_codes=self.codes_).model_dump()

    def load(self, state: dict[str, Any]) -> Self:
        stored = _StoredEncoder(**state)
        self.names_ = stored.names
        self.levels_ = stored.levels
        self.codes_ = stored.special_codes
        return self

    @property
    def widths(self) -> list[int]:
        """How many encoded columns each of the analyst's becomes."""
        return [1 + len(self.levels_.get(name, ())) + len(self.codes_.get(name, ())) for name in self.names_]

    @property
    def is_number(self) -> NDArray[np.bool_]:
        """Which encoded columns are numbers, and not indicators."""
        marks = np.zeros(sum(self.widths), dtype=bool)
        marks[np.cumsum([0, *self.widths])[:-1]] = [name not in self.levels_ for name in self.names_]
        return marks

    def constraints(self, directions: Mapping[str, Direction]) -> list[int]:
        """For each encoded column: 1 if risk may only rise with it, -1 if only fall, and else 0."""
        signs = []
        for name in self.names_:
            sign = {"+": 1, "-": -1, None: 0}[directions.get(name)]
            if name in self.levels_:
                meanings = yes_no_keys(keys := [match_key(level) for level in self.levels_[name]])
                signs += [sign * {"yes": 1, "no": -1, None: 0}[meanings.get(key)] for key in keys] + [0]
            else:
                signs += [sign] + [0] * len(self.codes_.get(name, ()))
        return signs

    def transform(self, X: pd.DataFrame) -> NDArray[np.float32]:
        """The matrix, with NaN for a blank number."""
        matrix = np.empty((len(X), sum(self.widths)), dtype=np.float32)
        numbers = [name for name in self.names_ if name not in self.levels_]
        matrix[:, self.is_number] = np.clip(X[numbers].to_numpy(float), -1e30, 1e30)
        for name, width, end in zip(self.names_, self.widths, np.cumsum(self.widths), strict=True):
            if name in self.levels_:
                bins = Bins(groups=[[level] for level in self.levels_[name]])
                matrix[:, end - width : end] = bins.positions(X[name])[:, None] == np.arange(width)
            elif name in self.codes_:
                has_code = X[name].to_numpy(float)[:, None] == np.array(self.codes_[name])
                matrix[has_code.any(axis=1), end - width] = np.nan
                matrix[:, end - width + 1 : end] = has_code
        return matrix

    def gather(self, encoded: Floats, index: pd.Index) -> pd.DataFrame:
        """Sum values of the encoded columns back into the analyst's."""
        starts = np.cumsum([0, *self.widths[:-1]])
        return pd.DataFrame(np.add.reduceat(encoded, starts, axis=1), index=index, columns=list(self.names_))
