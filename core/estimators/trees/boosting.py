"""What the boosters share: settings that suit the book's size, in terms common to all three."""

from typing import Self

import numpy as np
import pandas as pd

from creditbench.estimators.base import Params
from creditbench.estimators.encoding import Encoder
from creditbench.estimators.trees.ensemble import Matrix, TreeScorer
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.sample.target import Outcomes

Sample = tuple[Matrix, Outcomes, Floats | None]
PATIENCE = 50
_MOST_ROUNDS = 800
_FEWEST_ROWS_TO_HOLD_OUT, _FEWEST_BAD_TO_HOLD_OUT = 1500, 100
_LARGE_BOOK = 20_000


def shallow_trees(rows: int) -> Params:
    # The libraries' own leaf sizes would leave 10 to 40 rows with no split at all.
    leaf = int(np.clip(rows // 10, 1, 10))
    rounds = int(np.clip(rows // 2, 100, 300))
    return {
        "rounds": rounds,
        "rate": 0.03,
        "leaves": 8,
        "leaf_rows": leaf,
        "columns": 0.3,
        "l2": min(5, rows / 20),
    }


def deep_trees(rows: int) -> Params:
    leaf = int(np.clip(rows // 400, 15, 1000))
    return {"rounds": 250, "rate": 0.05, "leaves": 31, "leaf_rows": leaf, "columns": 0.5, "l2": 1.0}


class Booster(TreeScorer):
    """A small book gets shallow trees and a large one deep trees.

    In between, a fifth of the training rows chooses between the two, and the number of rounds.
    """

    def _fit(self, X: pd.DataFrame, y: Outcomes) -> None:
        self.params_ = self.params_ or self._suited_params(X, y)
        self.encoder_ = Encoder.fit(self.context.columns, X)
        self._boost(self._sample(X, y), None)

    def _suited_params(self, X: pd.DataFrame, y: Outcomes) -> Params:
        if len(y) < _FEWEST_ROWS_TO_HOLD_OUT or np.bincount(y).min() < _FEWEST_BAD_TO_HOLD_OUT:
            return shallow_trees(len(y))
        if len(y) > _LARGE_BOOK:
            return deep_trees(len(y))
        if not (folds := self.context.folds(X, y, 5)):
            return shallow_trees(len(y))
        fit, held = folds[0]
        trials = []
        for params in (shallow_trees(len(y)), deep_trees(len(y))):
            trial = type(self)(self.context, params).fit_fold(X.iloc[fit], y[fit], X.iloc[held], y[held])
            pds = trial.predict_pd(X.iloc[held])
            trials.append((-np.log(np.where(y[held], pds, 1 - pds) + 1e-12).mean(), trial.params_))
        return min(trials, key=lambda trial: trial[0])[1]

    def fit_fold(self, X: pd.DataFrame, y: Outcomes, held: pd.DataFrame, held_y: Outcomes) -> Self:
        self.params_ = (self.params or shallow_trees(len(y))) | {"rounds": _MOST_ROUNDS}
        self.encoder_ = Encoder.fit(self.context.columns, X)
        self.params_["rounds"] = self._boost(self._sample(X, y), self._sample(held, held_y))
        return self

    def _sample(self, X: pd.DataFrame, y: Outcomes) -> Sample:
        return self.encoder_.transform(X), y, self._weights(y)

    def _boost(self, training: Sample, held: Sample | None) -> int:
        """Fit and keep a model with `params_`, and return its number of rounds."""
        raise NotImplementedError

    def sample_params(self, random: np.random.Generator, rows: int) -> Params:
        return {
            "rate": float(10 ** random.uniform(-1.6, -0.9)),
            "leaves": int(2 ** random.uniform(2, 6)),
            "leaf_rows": max(1, int(min(2 ** random.uniform(2, 6.5) * max(1, rows / 20_000), rows / 10))),
            "columns": float(random.uniform(0.2, 1)),
            "l2": float(10 ** random.uniform(-1, 1.3)),
        }
