"""The scorecard and two tree ensembles, blended in log-odds by weights that the labels justify."""

from copy import copy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from creditbench.binning.card import PointsCard
from creditbench.estimators.base import Contributions, Params, Scorer, State
from creditbench.estimators.card.scorecard import Scorecard, StartsFromBeliefs
from creditbench.estimators.forgetting import Forgetting
from creditbench.estimators.trees.boosters import LightGBM
from creditbench.estimators.trees.forest import RandomForest
from creditbench.estimators.tuning import FOLDS, training_folds
from creditbench.metrics.calibration import fit_logistic, log_odds
from creditbench.metrics.calibrators import intercept_for_rate
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.sample.sample import Sample

_MEMBERS: dict[str, type[Scorer]] = {"scorecard": Scorecard, "random-forest": RandomForest, "lightgbm": LightGBM}
_FOREST_SIZE = 100
# Before any evidence, the trees' share grows with the bad loans, and is half of its limit at this many.
_TREE_SHARE_LIMIT, _HALFWAY_BAD_LOANS = 0.7, 8
_WEIGHT_SPREAD = 0.2
_FEWEST_BAD_FOR_TREES, _FEWEST_BAD_FOR_EVIDENCE = 2, 10
_SMALLEST_WEIGHT = 0.03


@dataclass(eq=False, repr=False)
class Hybrid(StartsFromBeliefs):
    """A `Scorecard` that gives way to a random forest and LightGBM as labels arrive.

    In `y`, -1 marks an unlabelled row. The trees join at 2 loans of the scarcer outcome, and obey the directions that
    the dictionary states. From 10, the weights are learned out of fold, which fits each member up to six times. Once
    fitted, `weights_` holds each member's weight. Its parameters are those of `Scorecard`, which describes them.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"income": range(1000, 5000, 100)})
    >>> hybrid = Hybrid(dictionary={"income": {"direction": "-"}}, default_rate=0.1)
    >>> hybrid.fit(X, [-1] * 40).weights_
    {'scorecard': 1.0}
    >>> list(hybrid.fit(X, [1] * 8 + [0] * 32).weights_)
    ['scorecard', 'random-forest', 'lightgbm']
    """

    title = "Hybrid"
    article = "the"
    tags = replace(StartsFromBeliefs.tags, has_trees=True, is_slow_to_explain=True)

    random_state: int | None = 1

    def _fit(self, sample: Sample) -> None:
        card = Scorecard(**self.get_params(deep=False)).fit_part(sample)
        self.params_ = card.params_
        self.members_: dict[str, Scorer] = {"scorecard": card}
        self.weights_, self.intercept_ = {"scorecard": 1.0}, 0.0
        self._held_out: Floats | None = None
        if sample.scarcer_outcomes < _FEWEST_BAD_FOR_TREES:
            return
        enforced = {factor.name: factor.enforced for factor in card.priors_ if factor.enforced}
        forest = RandomForest(_FOREST_SIZE, monotone=enforced, random_state=self._seed)
        self.members_["random-forest"] = forest.fit_part(sample)
        self.members_["lightgbm"] = LightGBM(monotone=enforced, random_state=self._seed).fit_part(sample)
        weights, self.intercept_ = self._blend(sample)
        # The scorecard stays, even at no weight, so that its points table can be read.
        weighed = zip(self.members_, weights.tolist(), strict=True)
        self.weights_ = {name: weight for name, weight in weighed if weight or self.members_[name] is card}
        self.members_ = {name: self.members_[name] for name in self.weights_}

    def _blend(self, sample: Sample) -> tuple[Floats, float]:
        """The members' weights, and the intercept."""
        scarcer = sample.scarcer_outcomes
        share = _TREE_SHARE_LIMIT * scarcer / (scarcer + _HALFWAY_BAD_LOANS)
        prior = np.array([1 - share, share / 2, share / 2])
        if scarcer < _FEWEST_BAD_FOR_EVIDENCE:
            return prior, 0.0
        plain, settled = self._members_out_of_fold(sample, prior)
        is_scored = np.flatnonzero(~np.isnan(plain).any(axis=1))
        scored = sample.take(is_scored)
        if not scored.scarcer_outcomes:
            return prior, 0.0
        self._held_out = np.full(len(sample), np.nan)
        for fit, held in scored.folds(FOLDS, self._seed):
            # Each row is blended by weights and an intercept that were learned without it.
            weights, intercept = _stacked(scored.take(fit), plain[is_scored[fit]], prior)
            self._held_out[is_scored[held]] = expit(settled[is_scored[held]] @ weights + intercept)
        return _stacked(scored, plain[is_scored], prior)

    def _members_out_of_fold(self, sample: Sample, weights: Floats) -> tuple[Floats, Floats]:
        """Each member's log-odds from a refit that did not see the row, with NaN for rows in no fold.

        The first are from the rows as they are, which the blend learns from as every model does. The second follow
        the rules for rare categories and blanks, as an applicant's would. `weights` say which values are riskiest.
        """
        plain = np.full((len(sample), len(weights)), np.nan)
        settled = plain.copy()
        for fit, held in training_folds(sample, self._seed):
            training = sample.take(fit)
            X = sample.X.iloc[held]
            refit = copy(self)
            refit.steps_ = {}
            refit.members_ = {name: member.copy_to_refit().fit_part(training) for name, member in self.members_.items()}
            refit.weights_ = dict(zip(self.members_, weights.tolist(), strict=True))
            plain[held] = refit._by_member(X)
            refit.settle_rare_values(training, only_for=X)
            settled[held] = refit._by_member(refit.prepared(X))
        return plain, settled

    def _by_member(self, X: pd.DataFrame) -> Floats:
        return log_odds(np.column_stack([member.predict_pd(X) for member in self.members_.values()]))

    def held_out_pds(self) -> Floats | None:
        """Those that the blend was learned from, if there were enough labels to learn it."""
        return self._held_out

    def settled_numbers(self) -> Params:
        """Each member's weight."""
        return self.weights_

    @property
    def scorecard(self) -> Scorecard:
        """The member that can be read as points."""
        card = self.members_["scorecard"]
        assert isinstance(card, Scorecard)
        return card

    @property
    def is_a_card(self) -> bool:
        """Whether the trees were left out."""
        return len(self.weights_) == 1

    def points_card(self) -> PointsCard:
        """Return the scorecard's card. Without trees, it takes on the blend's weight and intercept too."""
        card = self.scorecard.points_card().scoring_blanks_as(self.stand_ins_)
        if self.is_a_card:
            return card.rescaled(card.scaling, self.weights_["scorecard"], self.intercept_)
        return card

    def number_edges(self) -> dict[str, set[float]]:
        """For each column, the edges of all its members."""
        members = [member.number_edges() or {} for member in self.members_.values()]
        return {name: set().union(*(own.get(name, ()) for own in members)) for name in self.needed_columns}

    def _pds(self, X: pd.DataFrame) -> Floats:
        weighted = [weight * logit(self.members_[name].predict_pd(X)) for name, weight in self.weights_.items()]
        return expit(sum(weighted) + self.intercept_)

    def _contributions(self, X: pd.DataFrame) -> Contributions:
        values, base = pd.DataFrame(0.0, X.index, self.columns_), self.intercept_
        for name, weight in self.weights_.items():
            member = self.members_[name]
            if member.tags.is_slow_to_explain:
                # A forest's SHAP values would take ten times as long as all the rest.
                assert isinstance(member, RandomForest)
                part = _in_log_odds(member.path_contributions(X))
            else:
                part = member.contributions(X)
            values += weight * part.values
            base += weight * part.base
        return Contributions(values, base)

    def for_scoring_only(self) -> Self:
        for member in self.members_.values():
            member.for_scoring_only()
        return self

    def _forget(self, forgetting: Forgetting) -> None:
        for member in self.members_.values():
            member.forget(forgetting)

    def _state(self) -> State:
        members = {name: member.dump() for name, member in self.members_.items()}
        return {"members": members, "params": {"weights": self.weights_, "intercept": self.intercept_}}

    def _restore(self, state: State) -> None:
        self._held_out = None
        self.weights_, self.intercept_ = state["params"]["weights"], state["params"]["intercept"]
        self.members_ = {name: _MEMBERS[name]().load(own) for name, own in state["members"].items()}


def _stacked(sample: Sample, scores: Floats, prior: Floats) -> tuple[Floats, float]:
    """The weights for the members' out-of-fold log-odds, and the intercept that then meets the default rate."""
    weights = _positive_weights(sample, scores, prior)
    rate = float(np.average(sample.y, weights=sample.weights))
    return weights, intercept_for_rate(scores @ weights, rate, sample.weights)


def _positive_weights(sample: Sample, scores: Floats, prior: Floats) -> Floats:
    """Logistic regression that is pulled towards the prior weights. A member with next to no weight is left out."""
    centred = scores - scores.mean(axis=0)
    active = np.ones(len(prior), dtype=bool)
    weights = np.zeros(len(prior))
    while active.any():
        design = np.column_stack([centred[:, active], np.ones(len(sample))])
        precision = np.diag([*[_WEIGHT_SPREAD**-2] * int(active.sum()), 0])
        offset = centred[:, active] @ prior[active]
        moves, _ = fit_logistic(design, sample.y.astype(float), offset, precision, sample.evidence_weights)
        weights[active] = prior[active] + moves[:-1]
        weakest = int(np.argmin(np.where(active, weights, np.inf)))
        if weights[weakest] >= _SMALLEST_WEIGHT:
            return weights
        active[weakest], weights[weakest] = False, 0
    return prior * _SMALLEST_WEIGHT


def _in_log_odds(contributions: Contributions) -> Contributions:
    """Contributions in probability keep their proportions, and are stretched to add up in log-odds."""
    base, moved = contributions.base, contributions.values.sum(axis=1).to_numpy()
    moved = np.where(np.abs(moved) < 1e-9, 1e-9, moved)
    stretch = (logit(base + moved) - logit(base)) / moved
    return Contributions(contributions.values.mul(stretch, axis=0), float(logit(base)))
