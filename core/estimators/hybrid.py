"""The scorecard and two tree ensembles, blended in log-odds by weights that the labels justify."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from creditbench.estimators.base import Contributions, Params, Scorer, State
from creditbench.estimators.card.scorecard import Scorecard
from creditbench.estimators.trees.boosters import LightGBM
from creditbench.estimators.trees.forest import RandomForest
from creditbench.estimators.tuning import FOLDS, out_of_fold
from creditbench.llm.questions import Question
from creditbench.metrics.calibration import fit_logistic, log_odds
from creditbench.metrics.calibrators import intercept_for_rate
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.dictionary import Direction
from creditbench.portfolio.sample.target import Outcomes

_MEMBERS: dict[str, type[Scorer]] = {
    "scorecard": Scorecard,
    "random-forest": RandomForest,
    "lightgbm": LightGBM,
}
_FOREST_SIZE = {"n_estimators": 100}
# Before any evidence, the trees' share grows with the bad loans, and is half of its limit at this many.
_TREE_SHARE_LIMIT, _HALFWAY_BAD_LOANS = 0.7, 8
_WEIGHT_SPREAD = 0.2
_FEWEST_BAD_FOR_TREES, _FEWEST_BAD_FOR_EVIDENCE = 2, 10
_SMALLEST_WEIGHT = 0.03


class Hybrid(Scorer):
    title = "Hybrid"
    needs_labels = False
    uses_llm = True

    def _fit(self, X: pd.DataFrame, y: Outcomes) -> None:
        self._held_out: Floats | None = None
        scarcer = int(min((y == 0).sum(), (y == 1).sum()))
        names = list(self.params_.get("weights", _MEMBERS)) if scarcer >= _FEWEST_BAD_FOR_TREES else ["scorecard"]
        settings = {"random-forest": _FOREST_SIZE} | self.params_.get("members", {})
        self.members_ = {"scorecard": self._member("scorecard", settings.get("scorecard")).fit(X, y)}
        enforced = {factor.name: factor.enforced for factor in self.scorecard.factors_ if factor.enforced}
        self.members_ |= {name: self._member(name, settings.get(name), enforced).fit(X, y) for name in names[1:]}
        if len(names) == 1:
            self.params_ |= {"weights": {"scorecard": 1.0}, "intercept": 0.0}
        elif "weights" not in self.params_:
            self.params_ |= self._blend(X, y, scarcer)
        self.members_ = {name: self.members_[name] for name in self.params_["weights"]}
        self.params_["members"] = {name: member.params_ for name, member in self.members_.items()}

    def _member(self, name: str, params: Params | None = None, enforced: dict[str, Direction] | None = None) -> Scorer:
        """The trees may neither bring back a dropped factor nor go against an enforced direction."""
        kept = [column for column in self.context.columns if self.context.factor_edits.get(column.name) != "drop"]
        return _MEMBERS[name](replace(self.context, columns=kept, monotone=enforced or {}), params)

    def _blend(self, X: pd.DataFrame, y: Outcomes, scarcer: int) -> State:
        share = _TREE_SHARE_LIMIT * scarcer / (scarcer + _HALFWAY_BAD_LOANS)
        weights = np.array([1 - share, share / 2, share / 2])
        without_evidence = {"weights": dict(zip(self.members_, weights.tolist(), strict=True)), "intercept": 0.0}
        if scarcer < _FEWEST_BAD_FOR_EVIDENCE:
            return without_evidence
        scores = log_odds(np.column_stack([out_of_fold(member, X, y) for member in self.members_.values()]))
        held = ~np.isnan(scores).any(axis=1)
        if len(np.unique(y[held])) < 2:
            return without_evidence
        self._held_out = np.full(len(y), np.nan)
        self._held_out[held] = self._blended_out_of_fold(X[held], y[held], scores[held], weights)
        weights = _stacked(scores[held], y[held], weights)
        # The scorecard stays, even at no weight, so that its points table can be read.
        kept = {name: float(w) for name, w in zip(self.members_, weights, strict=True) if w or name == "scorecard"}
        return {
            "weights": kept,
            "intercept": intercept_for_rate(scores[held] @ weights, float(y[held].mean())),
        }

    def _blended_out_of_fold(self, X: pd.DataFrame, y: Outcomes, scores: Floats, prior: Floats) -> Floats:
        """Each row's out-of-fold `scores`, blended by weights and an intercept that were learned without it."""
        pds = np.full(len(y), np.nan)
        for fit, held in self.context.folds(X, y, FOLDS):
            weights = _stacked(scores[fit], y[fit], prior)
            pds[held] = expit(scores[held] @ weights + intercept_for_rate(scores[fit] @ weights, float(y[fit].mean())))
        return pds

    def held_out_pds(self) -> Floats | None:
        return self._held_out

    def questions(self, X: pd.DataFrame) -> list[Question]:
        return Scorecard(self.context).questions(X)

    @property
    def scorecard(self) -> Scorecard:
        card = self.members_["scorecard"]
        assert isinstance(card, Scorecard)
        return card

    def predict_pd(self, X: pd.DataFrame) -> Floats:
        weighted = (
            weight * logit(self.members_[name].predict_pd(X)) for name, weight in self.params_["weights"].items()
        )
        return expit(sum(weighted) + self.params_["intercept"])

    def contributions(self, X: pd.DataFrame) -> Contributions:
        parts = [(w, _in_log_odds(self.members_[name].contributions(X))) for name, w in self.params_["weights"].items()]
        base = self.params_["intercept"] + sum(weight * part.base for weight, part in parts)
        values: pd.DataFrame = sum(weight * part.values for weight, part in parts)
        return Contributions(values.reindex(columns=[c.name for c in self.context.columns], fill_value=0.0), base)

    def _state(self) -> State:
        return {"members": {name: member.dump() for name, member in self.members_.items()}}

    def _restore(self, state: State) -> None:
        self._held_out = None
        self.members_ = {name: self._member(name).load(own) for name, own in state["members"].items()}


def _stacked(scores: Floats, y: Outcomes, prior: Floats) -> Floats:
    """Logistic regression on out-of-fold log-odds, pulled towards the prior weights, and never negative."""
    centred = scores - scores.mean(axis=0)
    active = np.ones(len(prior), dtype=bool)
    weights = np.zeros(len(prior))
    while active.any():
        design = np.column_stack([centred[:, active], np.ones(len(y))])
        precision = np.diag([*[_WEIGHT_SPREAD**-2] * int(active.sum()), 0])
        moves = fit_logistic(design, y.astype(float), centred[:, active] @ prior[active], precision)[0]
        weights[active] = prior[active] + moves[:-1]
        weakest = int(np.argmin(np.where(active, weights, np.inf)))
        if weights[weakest] >= _SMALLEST_WEIGHT:
            return weights
        active[weakest], weights[weakest] = False, 0
    return prior * _SMALLEST_WEIGHT


def _in_log_odds(contributions: Contributions) -> Contributions:
    """Contributions in probability keep their proportions, and are stretched to add up in log-odds."""
    if contributions.scale == "log-odds":
        return contributions
    base, moved = contributions.base, contributions.values.sum(axis=1).to_numpy()
    moved = np.where(np.abs(moved) < 1e-9, 1e-9, moved)
    stretch = (logit(base + moved) - logit(base)) / moved
    return Contributions(contributions.values.mul(stretch, axis=0), float(logit(base)))
