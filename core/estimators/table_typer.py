"""Reading each column as numbers or as categories, whatever pandas type it comes in."""

import math
from collections.abc import Callable, Hashable, Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from creditbench.errors import InputError
from creditbench.estimators.forgetting import Forgetting
from creditbench.estimators.step import Step
from creditbench.portfolio.values.text import BLANK_IN_ANY_COLUMN, match_key

# What `infer_dtype` calls a column of Python objects that are all numbers or truth values.
_NUMERIC_OBJECTS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean"}
_TRUTH_VALUES = {"true": 1.0, "false": 0.0}


class TableTyper(Step):
    """Settles in `fit` which columns are numbers, and then gives those as floats and the others as categories of text.

    In `fit`, a column is a number if it holds numbers or truth values. Text and pandas' `category` type are categories,
    even if they look like numbers, because they may be codes. Dates are refused.

    In `transform`, a value takes its fitted column's kind. A number may come as text, but other text among numbers is
    refused. A category is recognised as 1, 1.0 or "1.0", and in any letter case; one that is not recognised stays as
    it is, and so is unseen. None, NaN, `pd.NA` and empty text are blanks. Columns that were not fitted pass through.

    >>> typer = TableTyper().fit(pd.DataFrame({"grade": pd.Categorical([1, 2]), "income": [900, 1200]}))
    >>> typer.transform(pd.DataFrame({"grade": [2.0, None, 3.0], "income": ["950", "", None]})).to_dict("list")
    {'grade': ['2', nan, '3'], 'income': [950.0, nan, nan]}
    """

    numbers_: list[str]
    levels_: dict[str, list[str]]
    """For each category column, its values as training spelled them."""

    def fit(self, X: pd.DataFrame, y: object = None) -> Self:
        """Note each column's kind, and each category column's values."""
        self.numbers_ = []
        self.levels_ = {}
        for name, values in X.items():
            if _holds_numbers(values):
                self.numbers_.append(name)
            else:
                _, distinct = _distinct(values)
                self.levels_[name] = sorted({text for text in map(_text, distinct) if text is not None})
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        """The table with each fitted column that it has in its fitted kind."""
        typed = X.copy(deep=False)
        for name, dtype in X.dtypes.items():
            if name in self.levels_:
                values = X[name]
                if (categories := _as_categories(values, self.levels_[name])) is not values:
                    typed[name] = categories
            elif dtype != np.float64 and name in self.numbers_:
                typed[name] = _as_numbers(X[name])
        return typed

    def keep_only(self, columns: Sequence[str]) -> None:
        """Let all other columns pass through from now on."""
        self.numbers_ = [name for name in self.numbers_ if name in columns]
        self.levels_ = {name: levels for name, levels in self.levels_.items() if name in columns}

    def forget(self, forgetting: Forgetting) -> None:
        for name, levels in self.levels_.items():
            kept = forgetting.kept_levels(name)
            self.levels_[name] = [level for level in levels if level in kept]

    def dump(self) -> dict[str, Any]:
        return {"numbers": list(self.numbers_), "levels": dict(self.levels_)}

    def load(self, state: dict[str, Any]) -> Self:
        self.numbers_ = list(state["numbers"])
        self.levels_ = dict(state["levels"])
        return self


def _holds_numbers(values: pd.Series) -> bool:
    if values.dtype == object:
        return pd.api.types.infer_dtype(values.dropna()) in _NUMERIC_OBJECTS
    return values.dtype.kind == "b" or pd.api.types.is_numeric_dtype(values)


def _distinct(values: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Each row's position among the distinct values, with -1 for a blank, and those values."""
    if values.dtype.kind == "M":
        raise InputError(f"{values.name!r} holds dates, which cannot be scored. Use a number of days or months.")
    try:
        positions, distinct = pd.factorize(values.array)
    except (TypeError, NotImplementedError):
        raise InputError(f"{values.name!r} must hold one number or text in each row, not a collection.") from None
    if values.dtype.kind == "f":
        # NumPy prints a single-precision 0.1 as 0.1, and Python as 0.10000000149.
        return positions, list(distinct.to_numpy())
    return positions, distinct.tolist()


def _as_numbers(values: pd.Series) -> np.ndarray:
    if _holds_numbers(values) and values.dtype != object:
        return values.to_numpy(float, na_value=np.nan)
    positions, distinct = _distinct(values)
    numbers = []
    for value in distinct:
        number = _number(value)
        if number is None:
            raise InputError(f"{values.name!r} held numbers in training, but {str(value)[:40]!r} is not a number.")
        numbers.append(number)
    return np.array([*numbers, np.nan])[positions]


def _number(value: Any) -> float | None:
    """The number that a value stands for: NaN for a blank, and None if it is no number."""
    if isinstance(value, Real):
        return float(value)
    text = str(value).strip().lower()
    if text in BLANK_IN_ANY_COLUMN:
        return math.nan
    try:
        number = float(_TRUTH_VALUES.get(text, text))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _as_categories(values: pd.Series, levels: Sequence[str]) -> pd.Series:
    """The values as categories of text, spelled as in `levels` where they are among them."""
    positions, distinct = _distinct(values)
    texts = [_text(value) for value in distinct]
    if not set(levels).issuperset(texts):
        texts = _respelled(distinct, texts, levels)
    if isinstance(values.dtype, pd.CategoricalDtype) and texts == distinct:
        return values
    categories = pd.Categorical(pd.array([*texts, None], dtype="str"))
    return pd.Series(categories[positions], values.index)


def _text(value: Any) -> str | None:
    """A value as a category, or None for a blank. A whole number has no decimals, whatever its type."""
    if isinstance(value, float | np.floating):
        if math.isnan(value):
            return None
        if value.is_integer():
            return str(int(value))
    text = str(value)
    return text if text.strip() else None


def _respelled(values: Sequence[Any], texts: Sequence[str | None], levels: Sequence[str]) -> list[str | None]:
    """For each value, the level that it stands for, or else its own text."""
    known = set(levels)
    by_key = _unambiguous(levels, match_key)
    by_number = _unambiguous(levels, _number)
    respelled = []
    for value, text in zip(values, texts, strict=True):
        if text is None or text in known:
            respelled.append(text)
        elif isinstance(value, str):
            respelled.append(by_key.get(match_key(text), text))
        else:
            # pandas reads the code "01" as 1, and turns True into 1.0 once a blank appears.
            respelled.append(by_number.get(_number(text), text))
    return respelled


def _unambiguous(levels: Sequence[str], key_of: Callable[[str], Hashable]) -> dict[Hashable, str]:
    """Each level by its key, leaving out those that have no key or share theirs."""
    by_key: dict[Hashable, list[str]] = {}
    for level in levels:
        by_key.setdefault(key_of(level), []).append(level)
    return {key: own[0] for key, own in by_key.items() if key is not None and len(own) == 1}
