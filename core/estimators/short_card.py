"""A short card of whole points that copies a smoother model. With few labels, its own bins would be mostly noise."""

from copy import copy
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pandas as pd

from creditbench.binning.bins import Bins
from creditbench.binning.card import PointsCard
from creditbench.binning.evidence import Tally
from creditbench.binning.maker import CardMaker
from creditbench.binning.plan import BinPlan
from creditbench.binning.scaling import Scaling
from creditbench.binning.search import BinRules
from creditbench.binning.selection import SelectionRules
from creditbench.binning.turning import TurningPoints
from creditbench.estimators.base import TEXTS, State
from creditbench.estimators.card.scorecard import Scorecard, StartsFromBeliefs
from creditbench.estimators.hybrid import Hybrid
from creditbench.estimators.inputs import scored_columns
from creditbench.estimators.step import Step
from creditbench.estimators.whole_points import WholePoints
from creditbench.metrics.calibrators import intercept_for_rate
from creditbench.metrics.estimate import Floats, each_weight
from creditbench.portfolio.dictionary import Direction
from creditbench.portfolio.rare_values import FEWEST_SHARING
from creditbench.portfolio.sample.sample import Sample

Teacher = Literal["scorecard", "hybrid"]
_TEACHERS: dict[str, type[Scorecard | Hybrid]] = {"scorecard": Scorecard, "hybrid": Hybrid}
_SYNTHETIC_ROWS = 10_000
# The teacher's PDs carry no noise, so only the card's length limits its bins and factors.
_BIN_RULES = BinRules(least_share=0.04, cut_cost=0.3)
_SELECTION_RULES = SelectionRules(least_information=0.002, most_lines=45)


@dataclass(eq=False, repr=False)
class ShortCard(WholePoints, StartsFromBeliefs):
    """A card of whole points, at most 45 lines long, that copies a `Hybrid` or a `Scorecard`.

    In `y`, -1 marks an unlabelled row. The card learns its teacher's PDs for 10,000 synthetic applicants, each a mix
    of the training rows' values. It cannot copy interactions. Once fitted, `card_.table()` lists the points.

    Parameters
    ----------
    llm, base_url, dictionary, default_rate, flip, views, random_state, text
        As for `Scorecard`.
    teacher
        "hybrid" or "scorecard".
    bins, scaling
        Given bins, and the scale of the points. Creditbench's own runs set them.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"income": range(1000, 5000, 100)})
    >>> card = ShortCard(dictionary={"income": {"direction": "-"}}, default_rate=0.1).fit(X, [-1] * 40)
    >>> pds = card.predict_proba(X)[:, 1]
    >>> bool(pds[0] > pds[-1]), round(float(pds.mean()), 2)
    (True, 0.1)
    """

    title = "Short card"
    article = "the"
    tags = replace(StartsFromBeliefs.tags, has_whole_points=True)

    teacher: Teacher = "hybrid"
    bins: BinPlan | None = None
    scaling: Scaling | None = None
    random_state: int | None = 1

    def maker(self, sample: Sample) -> CardMaker:
        """It learns from the teacher, which is fitted here."""
        shared = {name: getattr(self, name) for name in Scorecard().get_params()}
        self.teacher_ = _TEACHERS[self.teacher](**shared).fit_part(sample)
        self.params_ = self.teacher_.params_
        X = _mixed_rows(sample, np.random.default_rng(self._seed))
        pds = self.teacher_.predict_pd(X)
        columns = {column.name: column for column in scored_columns(sample, self.dictionary)}
        rate = float(np.average(self.teacher_.predict_pd(sample.X), weights=sample.weights))
        scaling = self.scaling or Scaling()
        rows, turning_points = Tally(pds, 1 - pds), TurningPoints(sample)
        return _Copier(X, rows, columns, scaling, _BIN_RULES, _SELECTION_RULES, turning_points, sample, rate)

    @property
    def scorecard(self) -> Scorecard:
        """The teacher's, which holds the beliefs that it started from."""
        return self.teacher_.scorecard

    def _keep_steps(self, steps: dict[str, Step]) -> None:
        """The teacher keeps its own heads, because it also scores texts that are not on the card."""
        if TEXTS in steps:
            self.teacher_.steps_[TEXTS] = copy(steps[TEXTS])
        super()._keep_steps(steps)

    def doubt_rare_blanks(self, sample: Sample, only_for: pd.DataFrame | None = None) -> None:
        """The teacher doubts them too, so that the two can be compared. A fold has no more use for its teacher."""
        super().doubt_rare_blanks(sample, only_for)
        if only_for is None:
            self.teacher_.doubt_rare_blanks(sample)

    def teacher_pds(self, X: pd.DataFrame) -> Floats:
        """The PDs of the scorecard or the hybrid that it copies."""
        return self.teacher_.predict_pd(X)

    def for_scoring_only(self) -> Self:
        """Drop its teacher, which knows of every column."""
        if hasattr(self, "teacher_"):
            del self.teacher_
        return super().for_scoring_only()

    def _state(self) -> State:
        if not hasattr(self, "teacher_"):
            return super()._state()
        return super()._state() | {"teacher": self.teacher, "teacher_state": self.teacher_.dump()}

    def _restore(self, state: State) -> None:
        super()._restore(state)
        if "teacher" in state:
            self.teacher = state["teacher"]
            self.teacher_ = _TEACHERS[self.teacher]().load(state["teacher_state"])


@dataclass(frozen=True, eq=False)
class _Copier(CardMaker):
    """Its rows are synthetic. The card gives the `real` rows the teacher's mean PD, `rate`."""

    real: Sample
    rate: float

    def bins(self, name: str, direction: Direction | None = None) -> Bins:
        """One borrower's number recurs among synthetic rows, and must not pass for a special code."""
        bins, values = super().bins(name, direction), self.real.X[name][self.real.is_observed]
        suspected = set(bins.specials) - set(self.columns[name].special_codes)
        rare = {code for code in suspected if 0 < (values == code).sum() < FEWEST_SHARING}
        return bins.replace(specials=[code for code in bins.specials if code not in rare])

    def card(self, plan: BinPlan) -> PointsCard:
        card = super().card(plan)
        X = self.real.X
        shift = intercept_for_rate(card.scaling.log_odds(card.totals(X)), self.rate, self.real.weights)
        return card.replace(base=card.base + round(shift * card.scaling.per_log_odds))


def _mixed_rows(sample: Sample, random: np.random.Generator) -> pd.DataFrame:
    """Each takes about half of its values from one real row, and each of the rest from any other."""
    weights = each_weight(sample.weights, len(sample))
    own, *others = random.choice(len(sample), (sample.X.shape[1] + 1, _SYNTHETIC_ROWS), p=weights / weights.sum())
    columns = {}
    for (name, values), other in zip(sample.X.items(), others, strict=True):
        columns[name] = values.array[np.where(random.random(_SYNTHETIC_ROWS) < 0.5, own, other)]
    return pd.DataFrame(columns)
