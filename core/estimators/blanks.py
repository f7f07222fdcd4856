"""Blanks that training says too little about. They must never help an applicant."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from creditbench.estimators.encoding import common_levels
from creditbench.estimators.forgetting import Forgetting
from creditbench.estimators.step import Step
from creditbench.metrics.calibration import log_odds
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.rare_values import coarse, outer_bounds

# By column: the value that a blank is scored as.
StandIns = dict[str, float | str]
# With the two ends, one of these falls in each of a scorecard's bins.
_QUANTILES = [0.035, 0.075, 0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75, 0.85, 0.925, 0.965]
_APPLICANTS_TRIED = 16


def blanks_needed(rows: int) -> int:
    """How many of so many training rows must be blank before a blank can be judged: their root, from 10 to 100."""
    return int(np.clip(np.sqrt(rows), 10, 100))


def rarely_blank(training: pd.DataFrame) -> list[str]:
    """The columns with too few blanks to judge one by."""
    return training.columns[training.isna().sum() < blanks_needed(len(training))].tolist()


class RareBlanks(Step):
    """Replaces a blank with its column's riskiest value, in each column where training had too few blanks to judge by.

    It is fitted after the model, on the typed rows that the model learned from. `special_codes` lists each column's
    numbers that are no amounts. With `columns`, only those get a stand-in.

    >>> X = pd.DataFrame({"late_payments": [0.0, 1.0, 3.0] * 10})
    >>> blanks = RareBlanks().fit(X, pds_of=lambda rows: 0.1 + 0.2 * rows["late_payments"].to_numpy())
    >>> blanks.transform(pd.DataFrame({"late_payments": [1.0, None]}))["late_payments"].tolist()
    [1.0, 3.0]
    """

    stand_ins_: StandIns

    def __init__(
        self, special_codes: Mapping[str, tuple[float, ...]] | None = None, columns: Collection[str] | None = None
    ) -> None:
        self.special_codes = special_codes
        self.columns = columns

    def fit(self, X: pd.DataFrame, y: object = None, *, pds_of: Callable[[pd.DataFrame], Floats]) -> Self:
        """Find the training value of each column that raises some applicants' `pds_of` most."""
        codes = self.special_codes or {}
        names = [name for name in rarely_blank(X) if self.columns is None or name in self.columns]
        candidates = {name: _candidates(X[name], codes.get(name, ())) for name in names}
        trials = [(name, value) for name, values in candidates.items() for value in values]
        self.stand_ins_ = {}
        if trials:
            applicants = X.sample(min(_APPLICANTS_TRIED, len(X)), random_state=0)
            pds = pds_of(_with_each_candidate(applicants, candidates))
            risks = log_odds(pds).reshape(len(trials), -1).mean(axis=1)
            # In rising order of risk, each column's riskiest value is the last to be entered.
            self.stand_ins_ = dict(trials[number] for number in np.argsort(risks, kind="stable"))
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        filled = X.copy(deep=False)
        for name in self.stand_ins_.keys() & X.columns[X.isna().to_numpy().any(axis=0)]:
            value = self.stand_ins_[name]
            filled[name] = X[name].astype(float if isinstance(value, float) else object).fillna(value)
        return filled

    def forget(self, forgetting: Forgetting) -> None:
        """Replace each stand-in that is itself a rare value with one that scores the same."""
        self.stand_ins_ = {name: forgetting.stand_in(name, value) for name, value in self.stand_ins_.items()}

    def dump(self) -> dict[str, Any]:
        return dict(self.stand_ins_)

    def load(self, state: dict[str, Any]) -> Self:
        self.stand_ins_ = dict(state)
        return self


def _candidates(values: pd.Series, special_codes: tuple[float, ...]) -> list[float | str]:
    """The values to try: the common categories, or the special codes in use and numbers across the range."""
    if not pd.api.types.is_float_dtype(values):
        return [*common_levels(values)]
    numbers = values.to_numpy()
    codes = [code for code in special_codes if code in numbers]
    amounts = numbers[np.isfinite(numbers) & ~np.isin(numbers, codes)]
    if not len(amounts):
        return [*codes]
    low, high = outer_bounds(amounts)
    marks = coarse(np.quantile(amounts, _QUANTILES, method="nearest"), amounts)
    return [*codes, *sorted({low, *marks, high})]


def _with_each_candidate(applicants: pd.DataFrame, candidates: Mapping[str, list[float | str]]) -> pd.DataFrame:
    """A copy of the applicants for each candidate in turn, in which all have that value."""
    rows = np.tile(np.arange(len(applicants)), sum(map(len, candidates.values())))
    copies = {name: values.array.take(rows) for name, values in applicants.items()}
    start = 0
    for name, own in candidates.items():
        tried = np.repeat(own, len(applicants))
        copies[name][start : start + len(tried)] = tried
        start += len(tried)
    return pd.DataFrame(copies)
