"""From what scikit-learn's tools pass to a classifier, to the typed table and outcomes that scorers work on."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from creditbench.errors import InputError
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.dictionary import Column, plain_label
from creditbench.portfolio.sample.target import OUTCOME_NAMES, Outcomes

# By column name: a `Column`, or a mapping of some of its fields, such as `label` and `direction`.
Dictionary = Mapping[str, Column | Mapping[str, Any]]


def has_names(X: ArrayLike) -> bool:
    """Whether columns can be found by name, and not only by position."""
    return isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns)


def typed(table: pd.DataFrame) -> pd.DataFrame:
    """Numbers as floats, and any other column as categories of text."""
    columns = {}
    for name, values in table.items():
        if pd.api.types.is_datetime64_any_dtype(values):
            raise InputError(f"{name!r} holds dates, which cannot be scored. Use a number of days or months.")
        if pd.api.types.is_numeric_dtype(values):
            columns[name] = values.astype(float)
        else:
            columns[name] = values.astype("str").astype("category")
    return pd.DataFrame(columns)


def outcomes_of(y: ArrayLike, may_be_unlabelled: bool) -> tuple[NDArray[Any], Outcomes]:
    """The two classes, and each row's outcome. The second class, in sorted order, is the bad outcome."""
    if y is None:
        raise InputError("This classifier requires y to be passed, but the target y is None.")
    labels = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
    check_classification_targets(labels)
    classes, positions = np.unique(labels, return_inverse=True)
    if may_be_unlabelled and set(classes.tolist()) <= set(OUTCOME_NAMES):
        return np.array([0, 1]), labels.astype(np.int8)
    if len(classes) > 2:
        raise InputError(f"Only binary classification is supported. The target has {len(classes)} classes.")
    return classes, positions.astype(np.int8)


def weights_of(sample_weight: ArrayLike | None, y: Outcomes) -> Floats | None:
    """One weight for each outcome, checked."""
    if sample_weight is None:
        return None
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, ensure_non_negative=True)
    check_consistent_length(weights, y)
    if weights.ndim != 1 or not weights.any():
        raise InputError("The sample weights must be one number for each row, and not all zero.")
    return weights


def described(X: pd.DataFrame, dictionary: Dictionary | None) -> list[Column]:
    """`X`'s columns, with what the dictionary says about them."""
    columns = []
    for name, values in X.items():
        stated = dict((dictionary or {}).get(name, {}))
        guessed = {"label": plain_label(name), "label_is_guessed": "label" not in stated}
        kind = "category"
        if pd.api.types.is_float_dtype(values):
            kind = "number"
        columns.append(Column(**guessed | stated | {"name": name, "kind": kind}))
    return columns
