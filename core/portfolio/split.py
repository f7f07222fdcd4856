"""Which rows train and which test."""

from datetime import date
from typing import Annotated, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field, model_validator

from creditbench.errors import InputError
from creditbench.messages import Message
from creditbench.options import Options
from creditbench.portfolio.groups import groups_by
from creditbench.portfolio.portfolio import Portfolio
from creditbench.portfolio.sample.target import UNLABELLED

Rows = NDArray[np.int64]


def _iso_day(value: object) -> str:
    """A month or a year stands for its first day. Other forms are refused, because 03/04 can be read in two ways."""
    text = str(value).strip().removesuffix(" 00:00:00")
    try:
        return date.fromisoformat(text + {4: "-01-01", 7: "-01"}.get(len(text), "")).isoformat()
    except ValueError:
        raise ValueError(f"{text!r} is not a day written as year, month and day, such as 2024-07-01.") from None


Day = Annotated[str, BeforeValidator(_iso_day)]


class SplitSettings(Options):
    """`test_size` is a share of the labelled rows, and `test_rows` caps their number."""

    test_size: float = Field(default=0.2, gt=0, lt=1)
    seed: int = Field(default=1, ge=0, lt=2**31 - 10**6)
    test_rows: int | None = Field(default=None, ge=1)
    stratify_by: str | None = None
    time_column: str | None = None
    borrower_column: str | None = None
    test_from: Day | None = None
    """The first day of the test period, in place of a share."""
    window_months: int | None = Field(default=None, ge=1, le=1200)
    """A loan that is younger than this on the day `as_of` is excluded, whether it has gone bad or not."""
    as_of: Day | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.window_months is None) != (self.as_of is None):
            raise InputError("A performance window needs both its months (--window-months) and its day (--as-of).")
        if (self.test_from or self.as_of) and self.time_column is None:
            raise InputError("A test period or a performance window needs the loans' dates (--time-column).")
        return self


def stratified_order(strata: NDArray[np.integer], seed: int, each_first: bool = False) -> Rows:
    """A shuffle of the positions in which every start holds the strata in proportion.

    With `each_first` it opens with one of each stratum, however rare.
    """
    shuffled, place, size = _shuffled_within(strata, seed)
    progress = (place + 0.5) / size - (each_first & (place == 0))
    return shuffled[np.argsort(progress, kind="stable")]


def balanced_order(strata: NDArray[np.integer], seed: int) -> Rows:
    """A shuffle of the positions in which the strata take turns, for as long as each lasts.

    Within a stratum the order is that of `stratified_order`, so both kinds of sample share their rows.
    """
    shuffled, place, _ = _shuffled_within(strata, seed)
    return shuffled[np.argsort(place, kind="stable")]


def _shuffled_within(strata: NDArray[np.integer], seed: int) -> tuple[Rows, Rows, Rows]:
    """A shuffle of the positions, with each one's place in its stratum, and that stratum's size."""
    shuffled = np.random.default_rng(seed).permutation(len(strata))
    members = pd.Series(shuffled).groupby(strata[shuffled])
    return shuffled, members.cumcount().to_numpy(), members.transform("size").to_numpy()


def stratified_sample(rows: Rows, outcomes: NDArray[np.integer], size: int | None, seed: int) -> Rows:
    """At most `size` of the rows, with both outcomes among them. A larger sample holds a smaller one."""
    if size is None or size >= len(rows):
        return rows
    return np.sort(rows[stratified_order(outcomes[rows], seed, each_first=True)[:size]])


def split_rows(portfolio: Portfolio, settings: SplitSettings, groups: Rows) -> tuple[Rows, Rows]:
    """The training rows, and the rows that may be tested on before any cap."""
    outcomes = portfolio.outcomes
    labelled = np.flatnonzero(outcomes != UNLABELLED)
    if not len(labelled):
        return labelled, np.flatnonzero(~portfolio.excluded)
    if settings.time_column is not None:
        return _out_of_time(portfolio, settings, labelled, groups)
    strata = outcomes.astype(np.int64)
    if settings.stratify_by is not None:
        strata += 2 * groups_by(portfolio, settings.stratify_by).cat.codes.to_numpy(np.int64)
    in_test = _stratified(strata[labelled], groups[labelled], settings)
    return labelled[~in_test], labelled[in_test]


def _stratified(strata: Rows, groups: Rows, settings: SplitSettings) -> NDArray[np.bool_]:
    # Odd strata are bad. A group with any bad loan counts as bad, since those are the scarce ones.
    members = pd.Series(strata + (strata % 2) * (strata.max() + 1) * 2).groupby(groups, sort=False)
    group_strata, sizes = members.max().to_numpy(), members.size().to_numpy()
    order = stratified_order(group_strata, settings.seed)
    wanted = np.ceil(round(settings.test_size * len(strata), 6))
    chosen = np.zeros(len(order), dtype=bool)
    chosen[order] = np.cumsum(sizes[order]) - sizes[order] / 2 < wanted
    for outcome in (0, 1):
        # However few they are, each side needs a loan of each outcome.
        of_outcome = order[group_strata[order] % 2 == outcome]
        if len(of_outcome):
            chosen[of_outcome[0]], chosen[of_outcome[-1]] = True, False
    return chosen[members.ngroup().to_numpy()]


def _out_of_time(portfolio: Portfolio, settings: SplitSettings, labelled: Rows, groups: Rows) -> tuple[Rows, Rows]:
    """The latest loans test. Undated loans, and later loans of a training borrower, are on neither side."""
    times = loan_dates(portfolio, settings).iloc[labelled].dropna()
    if times.nunique() < 2:
        raise InputError(f"{times.name!r} needs at least two different dates for an out-of-time split.")
    if settings.test_from is None:
        latest_share = times.quantile(1 - settings.test_size, interpolation="higher")
        first_test = max(latest_share, times[times > times.min()].min())
    elif not times.min() < (first_test := pd.Timestamp(settings.test_from)) <= times.max():
        raise InputError(
            f"A test period from {settings.test_from} leaves one side empty: the loans with an outcome run from "
            f"{times.min():%Y-%m-%d} to {times.max():%Y-%m-%d}."
        )
    train, later = times.index[times < first_test].to_numpy(), times.index[times >= first_test].to_numpy()
    return train, later[~np.isin(groups[later], groups[train])]


def loan_dates(portfolio: Portfolio, settings: SplitSettings) -> pd.Series:
    """The time column. It may hold numbers, unless the settings name a day."""
    column = portfolio.schema.column(settings.time_column or "")
    names_a_day = settings.test_from or settings.as_of
    if column.kind != "date" and (names_a_day or column.kind != "number"):
        raise InputError(f"{column.name!r} holds no dates, so the loans cannot be placed in time by it.")
    require_settled_dates(portfolio, column.name)
    return portfolio.quantities(column.name)


def within_the_window(portfolio: Portfolio, settings: SplitSettings) -> Portfolio:
    """Exclude the loans that are too young to judge. Keeping only the bad ones among them would bias the sample."""
    if settings.as_of is None:
        return portfolio
    window_ends = loan_dates(portfolio, settings) + pd.DateOffset(months=settings.window_months)
    reason = Message("step-window", months=settings.window_months, as_of=settings.as_of)
    return portfolio.without(str(reason), (window_ends > pd.Timestamp(settings.as_of)).to_numpy())


def require_settled_dates(portfolio: Portfolio, name: str) -> None:
    """Raise if the order of day, month and year in that column is a guess."""
    for finding in portfolio.schema.findings:
        if finding.code == "ambiguous-digits" and finding.column == name:
            raise InputError(finding.message)
        if finding.code == "ambiguous-date" and finding.column == name:
            raise InputError(Message("unsettled-date", **finding.params))
