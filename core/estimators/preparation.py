"""The chain of steps through which every row passes before a scorer's model sees it."""

from collections.abc import Sequence
from typing import Any, Self

import pandas as pd

from creditbench.estimators.blanks import RareBlanks, StandIns
from creditbench.estimators.forgetting import Forgetting
from creditbench.estimators.step import Step
from creditbench.estimators.table_typer import TableTyper
from creditbench.portfolio.sample.sample import Sample

# By the key under which each is stored, in the order in which a row passes them. These are fitted before the model,
# which learns from their output.
_BEFORE_THE_MODEL: dict[str, type[Step]] = {"types": TableTyper}
# The rule for rare blanks is fitted after the model, because it asks the model which values are riskiest.
_BLANKS = "stand_ins"
_STEPS = _BEFORE_THE_MODEL | {_BLANKS: RareBlanks}


class Preparation:
    """A scorer's fitted steps. A step that was not fitted, or that a stored model lacks, is skipped."""

    def __init__(self) -> None:
        self.steps: dict[str, Step] = {}

    def learn(self, sample: Sample) -> Sample:
        """Fit the steps that come before the model, and return the rows that the model learns from."""
        for key, step in _BEFORE_THE_MODEL.items():
            self.steps[key] = step()
            sample = self.steps[key].learn(sample)
        return sample

    def end_with(self, blanks: RareBlanks) -> None:
        """Add the fitted rule for rare blanks."""
        self.steps[_BLANKS] = blanks

    @property
    def stand_ins(self) -> StandIns:
        """By column, the value that a rare blank is scored as."""
        return self.steps[_BLANKS].stand_ins_ if _BLANKS in self.steps else {}

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        """The rows as the model takes them."""
        for step in self.steps.values():
            X = step.transform(X)
        return X

    def keep_only(self, columns: Sequence[str]) -> None:
        """Have each step drop what it knows about any other column."""
        for step in self.steps.values():
            step.keep_only(columns)

    def forget(self, forgetting: Forgetting) -> None:
        """Have each step drop its rare values."""
        for step in self.steps.values():
            step.forget(forgetting)

    def dump(self) -> dict[str, Any]:
        """Each step's state under its key."""
        return {key: step.dump() for key, step in self.steps.items()}

    def load(self, state: dict[str, Any]) -> Self:
        """Take on the steps that a scorer's state holds."""
        self.steps = {key: step().load(state[key]) for key, step in _STEPS.items() if key in state}
        return self
