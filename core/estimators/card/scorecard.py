"""An additive scorecard that starts from an LLM's beliefs about the columns, and learns from any labels."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import logit

from creditbench.binning.card import CardFactor, PointsCard
from creditbench.binning.scaling import Scaling
from creditbench.estimators.base import CannotFitError, Scorer, State
from creditbench.estimators.card.factors import PriorFactor
from creditbench.estimators.card.interview import ColumnView, Interview
from creditbench.estimators.card.posterior import learn_log_odds
from creditbench.estimators.card.prior import settled, with_direction, with_level_risks
from creditbench.estimators.card_scorer import CardScorer, counting
from creditbench.estimators.forgetting import Forgetting
from creditbench.estimators.inputs import Dictionary, described, named_texts, scored_columns
from creditbench.estimators.meanings import Drafting
from creditbench.estimators.tags import ScorerTags
from creditbench.llm.questions import Question
from creditbench.llm.session import LLMSession
from creditbench.llm.standalone import session_for
from creditbench.metrics.calibrators import intercept_for_rate
from creditbench.metrics.estimate import Floats
from creditbench.metrics.ranking import auc
from creditbench.options import as_list
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.sample.sample import Sample
from creditbench.portfolio.split import stratified_sample

_MOST_ROWS = 60_000
# A stated default rate weighs as much as this many labelled loans.
_STATED_RATE_ROWS = 20


@dataclass(eq=False, repr=False)
class StartsFromBeliefs(Scorer):
    """What the scorecard, the hybrid and the short card share: parameters, and the questions about the columns."""

    tags = ScorerTags(needs_labels=False, needs_llm=True, explains=True, has_points=True)

    llm: str | LLMSession | None = None
    base_url: str | None = None
    dictionary: Dictionary | None = None
    default_rate: float | None = None
    flip: Collection[str] = ()
    views: Mapping[str, ColumnView] | None = None
    text: Collection[str] = field(default=(), kw_only=True)

    @property
    def _holds_beliefs(self) -> bool:
        return any([self.llm, self.dictionary, self.default_rate, self.flip, self.views])

    @property
    def scorecard(self) -> "Scorecard":
        """Once fitted: the card that holds its beliefs."""
        raise NotImplementedError

    def questions(self, X: pd.DataFrame) -> list[Question]:
        """List the questions about the columns of `X` that a fit would put to the LLM."""
        interview = self._interview(X, named_texts(self.text, self.dictionary))
        return interview.questions() if interview else []

    def _interview(self, X: pd.DataFrame, texts: Collection[str]) -> Interview | None:
        """Nothing is asked about a text column, because risk is known to rise with its score."""
        X = X[[name for name in X if name not in texts]]
        if self.llm is None or self.views is not None or X.columns.empty:
            return None
        session = session_for(self.llm, self.base_url)
        columns = described(X, self.dictionary)
        return Interview(session, columns, X, Drafting.of(session, columns, self.dictionary))


@dataclass(eq=False, repr=False)
class Scorecard(CardScorer, StartsFromBeliefs):
    """A card of points that starts from beliefs about the columns, and so works with no labels, a few or many.

    In `y`, -1 marks an unlabelled row. It learns from at most 60,000 labels and a category's 25 commonest values, and
    finds no interactions. Once fitted, `card_` holds the points, and `priors_` what was believed about each column.

    Parameters
    ----------
    llm, base_url
        The model that is asked about the columns: `local:HUB_ID_OR_FOLDER`, `local:FILE.gguf`, or `openai:MODEL` with
        an optional address. It sees no applicant. With None, only the dictionary's directions are known in advance.
    dictionary
        By column: its `label`, and its `direction`, which is "+" if more is riskier and "-" if safer.
    default_rate
        The expected share of bad loans. It is needed unless `y` has both outcomes.
    flip
        The columns whose believed direction is turned round.
    views
        The LLM's answers from an earlier fit's `params_["views"]`, so that nothing is asked.
    random_state
        The seed.
    text
        The columns that hold free text. Each is scored by what its texts mean.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"income": range(1000, 5000, 100)})
    >>> card = Scorecard(dictionary={"income": {"direction": "-"}}, default_rate=0.1).fit(X, [-1] * 40)
    >>> pds = card.predict_proba(X)[:, 1]
    >>> bool(pds[0] > pds[-1]), round(float(pds.mean()), 2)
    (True, 0.1)
    """

    title = "Scorecard"
    article = "the"

    random_state: int | None = 1

    def _fit(self, sample: Sample) -> None:
        rate = self._rate(sample.labelled())
        factors = settled(self._factors_with_priors(sample), sample.X)
        log_odds = [np.array(factor.prior) for factor in factors]
        known = sample.take(stratified_sample(np.flatnonzero(sample.y >= 0), sample.y, _MOST_ROWS, self._seed))
        if known.scarcer_outcomes:
            positions = [factor.bins.positions(known.X[factor.name]) for factor in factors]
            log_odds = learn_log_odds(factors, positions, known, float(logit(rate)))
            factors = [_with_objection(factor, own, known) for factor, own in zip(factors, positions, strict=True)]
        self.priors_ = factors
        self.card_ = counting(_card(factors, log_odds, known if len(known) else sample, rate), sample.observed().X)
        self.means_ = {factor.name: 0.0 for factor in factors}
        self.labels_ = int((sample.observed().y >= 0).sum())

    def _rate(self, known: Sample) -> float:
        if self.default_rate is None and not known.scarcer_outcomes:
            raise CannotFitError("With no outcomes or one class, the scorecard needs a default rate (--default-rate).")
        seen = 0.0
        if len(known):
            seen = float(np.average(known.y, weights=known.weights))
        if self.default_rate is None:
            return seen
        return (len(known) * seen + _STATED_RATE_ROWS * self.default_rate) / (len(known) + _STATED_RATE_ROWS)

    def _factors_with_priors(self, sample: Sample) -> list[PriorFactor]:
        X, views = sample.X, self.views or {}
        if interview := self._interview(sample.observed().X, sample.texts):
            views = interview.views()
        self.params_ = {"views": views}
        columns = scored_columns(sample, self.dictionary)
        return [self._with_prior(column, X[column.name], views.get(column.name, ColumnView())) for column in columns]

    def _with_prior(self, column: Column, values: pd.Series, view: ColumnView) -> PriorFactor:
        factor = PriorFactor.of(column, values).replace(meaning=view.meaning)
        is_flipped = column.name in as_list(self.flip)
        sign = -1 if is_flipped else 1
        if not factor.has_direction:
            risks = [dict(view.levels).get(level, np.nan) for level in factor.bins.levels]
            return with_level_risks(factor, sign * np.array(risks))
        if column.direction or is_flipped:
            belief = sign * {"+": 1.0, "-": -1.0, None: view.direction}[column.direction]
            return with_direction(factor, belief, enforced="+" if belief > 0 else "-")
        if factor.may_be_codes:
            # Nobody can know which way codes run, so the belief counts only once the analyst has flipped it.
            return with_direction(factor, 0.0)
        return with_direction(factor, view.direction)

    @property
    def scorecard(self) -> "Scorecard":
        return self

    def _forget(self, forgetting: Forgetting) -> None:
        self.card_ = self.card_.with_categories(lambda factor: factor.pooling(forgetting.kept_levels(factor.name)))
        self.priors_ = [
            factor.keeping(forgetting.kept_levels(factor.name)) if factor.bins.groups else factor
            for factor in self.priors_
        ]

    def _state(self) -> State:
        priors = [factor.model_dump() for factor in self.priors_]
        return super()._state() | {"priors": priors, "labels": self.labels_}

    def _restore(self, state: State) -> None:
        super()._restore(state)
        self.priors_ = [PriorFactor(**fields) for fields in state["priors"]]
        self.labels_ = state["labels"]


def _card(factors: list[PriorFactor], log_odds: list[Floats], sample: Sample, rate: float) -> PointsCard:
    """Turn the log-odds into points, with the base points that give the sample a mean PD of `rate`."""
    scaling = Scaling()
    in_points = [_in_points(factor, own, scaling) for factor, own in zip(factors, log_odds, strict=True)]
    card = PointsCard(base=0, factors=in_points, scaling=scaling)
    intercept = intercept_for_rate(card.totals(sample.X) / scaling.per_log_odds, rate, sample.weights)
    return card.replace(base=scaling.score(intercept))


def _in_points(factor: PriorFactor, log_odds: Floats, scaling: Scaling) -> CardFactor:
    """The average training row gets zero points. So does a code, a blank or another value that no training row had."""
    counts = np.array(factor.counts)
    centred = log_odds - counts @ log_odds / counts.sum()
    centred[factor.bins.size :] *= counts[factor.bins.size :] > 0
    points = scaling.per_log_odds * centred
    return CardFactor(
        name=factor.name, label=factor.label, bins=factor.bins, points=points.tolist(), rows=factor.counts
    )


def _with_objection(factor: PriorFactor, positions: np.ndarray, known: Sample) -> PriorFactor:
    filled = (positions < factor.bins.size) & known.is_observed
    alone = auc(known.y[filled], np.array(factor.prior)[positions[filled]])
    if not alone.below(0.5):
        return factor
    return factor.replace(objection=f"the loans that the prior calls riskier defaulted less often: AUC {alone:.2f}")
