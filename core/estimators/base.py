"""What every scorer is given, and what it offers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin

from creditbench.errors import InputError
from creditbench.llm.questions import Question
from creditbench.llm.session import LLMSession
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.dictionary import Column, Direction
from creditbench.portfolio.sample.partition import Fold, Partition, shuffled_folds
from creditbench.portfolio.sample.target import UNLABELLED, Meaning, Outcomes
from creditbench.prompts.settings import PromptSettings
from creditbench.prompts.variants import Hints

Params = dict[str, Any]
State = dict[str, Any]
FactorEdit = Literal["flip", "drop"]


class CannotFitError(InputError):
    """The labels at hand are too few for this scorer."""


@dataclass(frozen=True, eq=False)
class Context:
    """What a study hands to its scorers. Arrays and series are indexed by the portfolio's row numbers."""

    columns: Sequence[Column]
    seed: int = 1
    scored_names: Sequence[str] = ()
    """The study's scored columns, which stay the same where a refit has more or fewer."""
    class_weights: bool = False
    partition: Partition | None = None
    llm: LLMSession | None = None
    prompt: PromptSettings = field(default_factory=PromptSettings)
    meaning: Meaning = "default"
    guidance: str = ""
    example_groups: pd.Series | None = None
    find_hints: Callable[[pd.DataFrame, Outcomes], Hints] | None = None
    default_rate: float | None = None
    factor_edits: Mapping[str, FactorEdit] = field(default_factory=dict)
    monotone: Mapping[str, Direction] = field(default_factory=dict)
    """Directions that the forest and LightGBM must obey."""

    def __deepcopy__(self, memo: Any) -> Self:
        """scikit-learn's `clone` copies parameters; the clones must share one call cache."""
        return self

    def folds(self, X: pd.DataFrame, y: Outcomes, count: int, repeat: int = 0) -> list[Fold]:
        """Positions to fit on and to hold out. A fold that would leave one outcome to fit on is left out."""
        if self.partition is None:
            return shuffled_folds(y, np.arange(len(X)), count, self.seed + repeat)
        return self.partition.folds(X.index.to_numpy(), y, count, self.seed + repeat)


@dataclass(frozen=True)
class Contributions:
    """For each applicant, `base` plus the row's values is the score on the named scale."""

    values: pd.DataFrame
    base: float
    scale: Literal["log-odds", "probability"] = "log-odds"


class Scorer(ClassifierMixin, BaseEstimator):
    """`X` holds the context's columns, found by name. In `y`, 1 is bad, 0 is good and -1 is unlabelled."""

    title: ClassVar[str]
    needs_labels: ClassVar[bool] = True
    uses_llm: ClassVar[bool] = False
    explains: ClassVar[bool] = True

    def __init__(self, context: Context, params: Params | None = None) -> None:
        self.context = context
        self.params = params

    def fit(self, X: pd.DataFrame, y: Outcomes) -> Self:
        y = np.asarray(y, dtype=np.int8)
        if self.needs_labels:
            X, y = X[y != UNLABELLED], y[y != UNLABELLED]
            if len(np.unique(y)) < 2:
                raise CannotFitError(f"{self.title} needs both bad and good loans to learn from.")
        self.classes_ = np.array([0, 1])
        self.params_: Params = dict(self.params or {})
        self._fit(X, y)
        return self

    def predict_proba(self, X: pd.DataFrame) -> Floats:
        pds = self.predict_pd(X)
        return np.column_stack([1 - pds, pds])

    def predict(self, X: pd.DataFrame) -> Outcomes:
        """An applicant without a score is not approved."""
        return (~(self.predict_pd(X) < 0.5)).astype(np.int8)

    def _fit(self, X: pd.DataFrame, y: Outcomes) -> None:
        raise NotImplementedError

    def predict_pd(self, X: pd.DataFrame) -> Floats:
        """NaN where there is no score."""
        raise NotImplementedError

    def contributions(self, X: pd.DataFrame) -> Contributions:
        raise InputError(f"{self.title} has no contributions per feature.")

    def questions(self, X: pd.DataFrame) -> list[Question]:
        """The LLM calls that it takes to fit on `X` or, for a scorer that asks about applicants, to score it."""
        return []

    def held_out_pds(self) -> Floats | None:
        """Out-of-fold PDs of the rows just fitted on, from a scorer whose fit had to work them out anyway."""
        return None

    def sample_params(self, random: np.random.Generator, rows: int) -> Params | None:
        """One candidate for a search, or None if there is nothing to tune."""
        return None

    def fit_fold(self, X: pd.DataFrame, y: Outcomes, held: pd.DataFrame, held_y: Outcomes) -> Self:
        """Fit for one fold of a search, stopping early on the held-out rows where that applies."""
        return self.fit(X, y)

    def dump(self) -> State:
        """The fitted model as JSON values."""
        return {"params": self.params_, **self._state()}

    def load(self, state: State) -> Self:
        self.classes_ = np.array([0, 1])
        self.params_ = state["params"]
        self._restore(state)
        return self

    def _state(self) -> State:
        return {}

    def _restore(self, state: State) -> None:
        """Scorers that learn nothing have nothing to restore."""

    def _weights(self, y: Outcomes) -> Floats | None:
        return (len(y) / (2 * np.bincount(y)))[y] if self.context.class_weights else None
