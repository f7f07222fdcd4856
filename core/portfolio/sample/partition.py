"""Each row's part in a study. Every fit, fold and figure takes its rows from here."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from creditbench.portfolio.portfolio import Portfolio
from creditbench.portfolio.sample.target import UNLABELLED, Outcomes
from creditbench.portfolio.split import Rows, SplitSettings, split_rows, stratified_sample

_MOST_VALIDATION_ROWS = 200


class Status(IntEnum):
    """These numbers are stored, so they never change."""

    TRAIN = 0
    VALIDATION = 1
    """A training row that no prompt learns from, kept for calibrating an LLM and choosing between prompts."""
    TEST = 2
    UNLABELLED = 3
    """It has no outcome, but scorers may learn the columns' spread from it."""
    BEYOND_THE_CAP = 4
    """It would be a test row, if their number were not capped."""
    UNDATED = 5
    TRAINING_BORROWER = 6
    """A later loan of a borrower whom the training rows hold."""
    LATER_UNLABELLED = 7
    """It has no outcome and dates from the test period, so nothing may be learned from it."""
    LEFT_OUT = 8
    """For a reason that is not recorded."""
    EXCLUDED = 9
    """By the sample's design. The schema's exclusions say why."""


@dataclass(frozen=True, eq=False)
class Partition:
    """Each array has a value for every row of the portfolio."""

    status: NDArray[np.int8]
    groups: Rows
    """Rows that share a number are duplicates or one borrower's, and stay together in any fold."""
    periods: Rows | None = None
    """For an out-of-time split: the rank of each row's date, and -1 for none."""

    @classmethod
    def draw(cls, portfolio: Portfolio, settings: SplitSettings, groups: Rows) -> "Partition":
        """Split a portfolio as the settings say. Without outcomes, every row within the cap is a test row."""
        outcomes = portfolio.outcomes
        train, candidates = split_rows(portfolio, settings, groups)
        test = stratified_sample(candidates, outcomes, settings.test_rows, settings.seed)
        status = cls.of_rows(train, test, groups, outcomes, settings.seed).status
        left_out = status == Status.LEFT_OUT
        status[left_out] = Status.BEYOND_THE_CAP
        periods = None
        if settings.time_column is not None and len(train):
            periods = pd.factorize(portfolio.quantities(settings.time_column), sort=True)[0]
            is_later = periods > periods[train].max()
            status[left_out & np.isin(groups, groups[train])] = Status.TRAINING_BORROWER
            status[is_later & (outcomes == UNLABELLED)] = Status.LATER_UNLABELLED
            status[periods < 0] = Status.UNDATED
        status[portfolio.excluded] = Status.EXCLUDED
        return cls(status, groups, periods)

    @classmethod
    def of_rows(cls, train: Rows, test: Rows, groups: Rows, outcomes: Outcomes, seed: int) -> "Partition":
        """From training and test rows. Some stored runs have only those, so the draw must never change."""
        status = np.where(outcomes == UNLABELLED, Status.UNLABELLED, Status.LEFT_OUT).astype(np.int8)
        status[train], status[test] = Status.TRAIN, Status.TEST
        size = min(_MOST_VALIDATION_ROWS, len(train) // 3)
        status[stratified_sample(train, outcomes, size, seed)] = Status.VALIDATION
        return cls(status, groups)

    def rows(self, *statuses: Status) -> Rows:
        """The rows with any of these statuses, in the file's order."""
        return np.flatnonzero(np.isin(self.status, statuses))

    @cached_property
    def train(self) -> Rows:
        """All training rows, the validation rows among them."""
        return self.rows(Status.TRAIN, Status.VALIDATION)

    @cached_property
    def validation(self) -> Rows:
        """The training rows that no prompt learns from."""
        return self.rows(Status.VALIDATION)

    @cached_property
    def test(self) -> Rows:
        """The rows that scorers are judged on."""
        return self.rows(Status.TEST)

    @cached_property
    def reference(self) -> Rows:
        """The rows that scorers may learn the columns' spread from. Without training, those are all that are left."""
        if not len(self.train):
            return np.flatnonzero(self.status != Status.EXCLUDED)
        return self.rows(Status.TRAIN, Status.VALIDATION, Status.UNLABELLED)
