"""From what scikit-learn's tools pass to a classifier, to the typed table and outcomes that scorers work on."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from creditbench.binning.text_bins import ScoredText
from creditbench.errors import InputError
from creditbench.estimators.table_typer import TableTyper
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.dictionary import Column, plain_label
from creditbench.portfolio.rare_values import stock_levels
from creditbench.portfolio.sample.sample import Sample
from creditbench.portfolio.sample.target import OUTCOME_NAMES, Outcomes

# By column name: a `Column`, or a mapping of some of its fields, such as `label` and `direction`.
Dictionary = Mapping[str, Column | Mapping[str, Any]]


def has_names(X: ArrayLike) -> bool:
    """Whether columns can be found by name, and not only by position."""
    return isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns)


def named_texts(text: Collection[str], dictionary: Dictionary | None) -> list[str]:
    """The columns that a scorer's `text` names, and those to which its dictionary gives the kind "text"."""
    named = [text] if isinstance(text, str) else list(text)
    return named + [name for name, entry in (dictionary or {}).items() if dict(entry).get("kind") == "text"]


def sample_of(
    X: pd.DataFrame,
    y: Outcomes,
    weights: Floats | None,
    groups: ArrayLike | None,
    dictionary: Dictionary | None,
    texts: Collection[str] = (),
) -> Sample:
    """A user's rows as a study would hand them over: typed, and with what the dictionary says of their values."""
    check_consistent_length(X, y, groups)
    borrowers = None
    if groups is not None:
        borrowers = pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]
    texts = tuple(name for name in X if name in texts)
    X = TableTyper().fit(X.drop(columns=list(texts))).transform(X).astype(dict.fromkeys(texts, "str"))
    special_codes = {}
    public_levels = {}
    for column in described(X.drop(columns=list(texts)), dictionary):
        if column.kind == "category":
            public_levels[column.name] = stock_levels(column, X[column.name].dropna().unique())
        elif column.special_codes:
            special_codes[column.name] = column.special_codes
    sample = Sample(X, y, weights, borrowers, special_codes=special_codes, public_levels=public_levels, texts=texts)
    if weights is None:
        return sample
    return sample.take(weights > 0)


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


def scored_columns(sample: Sample, dictionary: Dictionary | None) -> list[Column]:
    """As `described`, for prepared rows, in which each text has given way to its score."""
    columns = described(sample.X, dictionary)
    as_score = {"direction": "+", "special_codes": ()}
    return [ScoredText(**dict(own) | as_score) if own.name in sample.texts else own for own in columns]
