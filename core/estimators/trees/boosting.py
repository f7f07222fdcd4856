"""What the boosters share: settings that suit the book's size, in terms common to all three."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from sklearn.base import clone

from creditbench.estimators.base import ClassWeight, Params, fitting_weights
from creditbench.estimators.trees.ensemble import Matrix, TreeScorer
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.dictionary import Direction
from creditbench.portfolio.sample.sample import Sample
from creditbench.portfolio.sample.target import Outcomes

PATIENCE = 50
_MOST_ROUNDS = 800
_FEWEST_ROWS_TO_HOLD_OUT, _FEWEST_BAD_TO_HOLD_OUT = 1500, 100
_LARGE_BOOK = 20_000
_SETTINGS = ("rounds", "learning_rate", "leaves", "leaf_rows", "column_share", "l2")


class Encoded(NamedTuple):
    """A sample as the boosting libraries take it."""

    matrix: Matrix
    y: Outcomes
    weights: Floats | None


def shallow_trees(rows: int) -> Params:
    """Settings for a small book. The libraries' own leaf sizes would leave 10 to 40 rows with no split at all."""
    return {
        "rounds": int(np.clip(rows // 2, 100, 300)),
        "learning_rate": 0.03,
        "leaves": 8,
        "leaf_rows": int(np.clip(rows // 10, 1, 10)),
        "column_share": 0.3,
        "l2": min(5, rows / 20),
    }


def deep_trees(rows: int) -> Params:
    """Settings for a large book."""
    leaf = int(np.clip(rows // 400, 15, 1000))
    return {"rounds": 250, "learning_rate": 0.05, "leaves": 31, "leaf_rows": leaf, "column_share": 0.5, "l2": 1.0}


@dataclass(eq=False, repr=False)
class Booster(TreeScorer):
    """Gradient boosting whose settings, where they are left as None, follow the book's size.

    A small book gets shallow trees and a large one deep trees. In between, a fifth of the training rows chooses
    between the two, and the number of rounds. A subclass writes `_boost`, in its library's own terms.
    """

    rounds: int | None = None
    learning_rate: float | None = None
    leaves: int | None = None
    leaf_rows: int | None = None
    column_share: float | None = None
    l2: float | None = None
    monotone: Mapping[str, Direction] | None = None
    class_weight: ClassWeight = None
    random_state: int | None = 1
    text: Collection[str] = field(default=(), kw_only=True)

    @property
    def _stated(self) -> Params:
        return {name: getattr(self, name) for name in _SETTINGS if getattr(self, name) is not None}

    def _fit(self, sample: Sample) -> None:
        self.params_ = self._stated
        if len(self.params_) < len(_SETTINGS):
            self.params_ = self._suited_params(sample) | self._stated
        self._fit_encoder(sample)
        self._boost(self._encoded(sample), None)

    def _suited_params(self, sample: Sample) -> Params:
        rows = len(sample)
        if rows < _FEWEST_ROWS_TO_HOLD_OUT or sample.scarcer_outcomes < _FEWEST_BAD_TO_HOLD_OUT:
            return shallow_trees(rows)
        if rows > _LARGE_BOOK:
            return deep_trees(rows)
        if not (folds := sample.folds(5, self._seed)):
            return shallow_trees(rows)
        training, held = map(sample.take, folds[0])
        trials = []
        for params in (shallow_trees(rows), deep_trees(rows)):
            trial = clone(self).set_params(**params | self._stated).fit_part(training, stop_on=held)
            pds = trial.predict_pd(held.X)
            loss = np.average(-np.log(np.where(held.y, pds, 1 - pds) + 1e-12), weights=held.weights)
            trials.append((loss, trial.params_))
        return min(trials, key=lambda trial: trial[0])[1]

    def _fit_stopping_early(self, sample: Sample, held: Sample) -> None:
        """Boost until the held-out rows stop gaining, and keep that number of rounds in `params_`."""
        self.params_ = shallow_trees(len(sample)) | self._stated | {"rounds": _MOST_ROUNDS}
        self._fit_encoder(sample)
        self.params_["rounds"] = self._boost(self._encoded(sample), self._encoded(held))

    def _encoded(self, sample: Sample) -> Encoded:
        return Encoded(self.encoder_.transform(sample.X), sample.y, fitting_weights(sample, self.class_weight))

    def _boost(self, training: Encoded, held: Encoded | None) -> int:
        """Fit and keep a model with `params_`, and return its number of rounds."""
        raise NotImplementedError

    def search_space(self, rows: int) -> Params:
        """All settings but the number of rounds, which early stopping finds."""
        from scipy.stats import loguniform, uniform

        leaf_rows = np.geomspace(4, 90, 30) * max(1, rows / _LARGE_BOOK)
        return {
            "learning_rate": loguniform(0.025, 0.125),
            "leaves": np.geomspace(4, 63, 30).astype(int).tolist(),
            "leaf_rows": np.clip(leaf_rows, 1, max(rows / 10, 1)).astype(int).tolist(),
            "column_share": uniform(0.2, 0.8),
            "l2": loguniform(0.1, 20),
        }
