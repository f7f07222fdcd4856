"""Contributions for a scorer that has none of its own, found by replacing values and scoring again."""

from collections.abc import Callable, Iterable, Mapping

import pandas as pd

from creditbench.metrics.calibration import log_odds
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.rare_values import coarse
from creditbench.portfolio.sample.sample import Sample

# By column. None is a blank.
TypicalValues = dict[str, float | str | None]
PDsOf = Callable[[pd.DataFrame], Floats]


def typical_values(sample: Sample) -> TypicalValues:
    """Each category's commonest value, and each number's median, rounded so that it points to no borrower."""
    typical: TypicalValues = {}
    for name in sample.X:
        present = sample.X[name].dropna()
        present = present[~present.isin(sample.special_codes.get(name, ()))]
        if present.empty:
            typical[name] = None
        elif pd.api.types.is_float_dtype(present):
            typical[name] = coarse([present.median()], present)[0]
        else:
            typical[name] = str(present.mode().iloc[0])
    return typical


def contributions_by_replacing(
    pds_of: PDsOf, X: pd.DataFrame, typical: Mapping[str, float | str | None]
) -> tuple[pd.DataFrame, float]:
    """Each value's log-odds against the typical applicant, and that applicant's own log-odds.

    An applicant is turned into the typical one a column at a time, and each column is credited with the step that it
    makes. That is done in both directions and averaged. The results add up to the score, and a column that the scorer
    ignores gets 0. They are the Shapley values wherever no more than two columns interact at once.
    """
    names = list(typical)
    forwards, base = _steps(pds_of, X, typical, names)
    backwards, _ = _steps(pds_of, X, typical, reversed(names))
    return (forwards + backwards[names]) / 2, base


def _steps(
    pds_of: PDsOf, X: pd.DataFrame, typical: Mapping[str, float | str | None], order: Iterable[str]
) -> tuple[pd.DataFrame, float]:
    """How far the log-odds fall as each column is replaced in turn, and where they end."""
    changed = X.copy()
    before = log_odds(pds_of(changed))
    steps = {}
    for name in order:
        changed[name] = _all_equal_to(typical[name], X[name])
        after = log_odds(pds_of(changed))
        steps[name] = before - after
        before = after
    return pd.DataFrame(steps, X.index), float(before[0])


def _all_equal_to(value: float | str | None, like: pd.Series) -> pd.Series:
    if isinstance(like.dtype, pd.CategoricalDtype) and value is not None and value not in like.cat.categories:
        like = like.cat.add_categories([value])
    return pd.Series(value, like.index, like.dtype)
