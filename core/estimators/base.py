"""What every scorer offers."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags, check_random_state, compute_class_weight
from sklearn.utils.validation import check_is_fitted, validate_data

from creditbench.binning.card import PointsCard
from creditbench.errors import InputError
from creditbench.estimators.attribution import TypicalValues, contributions_by_replacing, typical_values
from creditbench.estimators.blanks import RareBlanks, StandIns
from creditbench.estimators.forgetting import Forgetting
from creditbench.estimators.inputs import Dictionary, has_names, named_texts, outcomes_of, sample_of, weights_of
from creditbench.estimators.step import Step
from creditbench.estimators.table_typer import TableTyper
from creditbench.estimators.tags import ScorerTags
from creditbench.estimators.text_scores import TextScores
from creditbench.llm.questions import Question
from creditbench.messages import Message, listing
from creditbench.metrics.estimate import Floats, each_weight
from creditbench.portfolio.sample.sample import Sample
from creditbench.text.encoder import TextEncoder

Params = dict[str, Any]
State = dict[str, Any]
# As in scikit-learn. A dictionary has the keys 0 for good and 1 for bad.
ClassWeight = Literal["balanced"] | dict[int, float] | None
_STATE_VERSION = 2
TEXTS = "texts"
# The preparing steps, by the key under which each is stored, in the order in which a row passes them.
_BEFORE_THE_MODEL: dict[str, type[Step]] = {TEXTS: TextScores, "types": TableTyper}
# The rule for rare blanks is fitted after the model, because it asks the model which values are riskiest.
_BLANKS = "stand_ins"
_STEPS = _BEFORE_THE_MODEL | {_BLANKS: RareBlanks}


class CannotFitError(InputError):
    """The labels at hand are too few for this scorer."""


@dataclass(frozen=True)
class Contributions:
    """For each applicant, `base` plus the row's values is the score on the named scale."""

    values: pd.DataFrame
    base: float
    scale: Literal["log-odds", "probability"] = "log-odds"


class Scorer(ClassifierMixin, BaseEstimator):
    """A binary classifier whose second class is the bad outcome.

    A subclass writes `_fit` and `_pds`, and `_state` and `_restore` to be stored. Its `tags` say what it needs and
    what it can do. With `_contributions` it explains itself, and with `search_space` it can be tuned. All of these get
    rows that have passed through `steps_`, the preparing steps that are fitted and stored with the model.
    Its parameters can be the fields of a dataclass, with `eq=False, repr=False` to leave those to scikit-learn.
    """

    title: ClassVar[str]
    article: ClassVar[str] = ""
    """What stands before its title in a sentence, as in "the hybrid"."""
    tags: ClassVar[ScorerTags] = ScorerTags()
    random_state: int | None = 1
    dictionary: Dictionary | None = None
    text: Collection[str] = ()
    steps_: dict[str, Step]
    typical_: TypicalValues
    """The applicant whom its contributions are measured against, unless it `explains` itself."""
    _settled_texts: dict[str, float | None] | None = None

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn from loans.

        Parameters
        ----------
        X
            A data frame with numbers, text and blanks, or an array of numbers.
        y
            1 for a bad loan and 0 for a good one.
        sample_weight
            The number of loans that each row stands for.
        groups
            Rows of one group, such as a borrower's loans, stay together wherever the fit holds rows out.
        """
        table = self._table_to_fit(X)
        classes, outcomes = outcomes_of(y, may_be_unlabelled=not self.tags.needs_labels)
        if self._holds_beliefs and classes.tolist() != [0, 1]:
            raise InputError(f"{self.title} must know which outcome is bad. Give y as 1 for bad and 0 for good.")
        if absent := [name for name in named_texts(self.text, None) if name not in table]:
            raise InputError(f"The text column {listing(absent)} is not among the columns to fit on.")
        weights, texts = weights_of(sample_weight, outcomes), named_texts(self.text, self.dictionary)
        self.fit_sample(sample_of(table, outcomes, weights, groups, self.dictionary, texts))
        self.classes_, self.n_features_in_ = classes, table.shape[1]
        return self

    def fit_sample(
        self, sample: Sample, *, only_for: pd.DataFrame | None = None, stop_on: Sample | None = None
    ) -> Self:
        """Fit the preparing steps and the model, on rows that are checked already.

        A fit that will score no other rows than `only_for`, such as a fold, gives them the same PDs for less work.
        A booster stops adding trees once the held-out rows `stop_on` no longer gain.
        """
        steps = {key: step() for key, step in _BEFORE_THE_MODEL.items()}
        if sample.texts and self.tags.learns_risk:
            steps[TEXTS].set_params(settled=self._settled_texts)
        else:
            del steps[TEXTS]
        for step in steps.values():
            sample = step.learn(sample)
            if stop_on is not None:
                stop_on = replace(stop_on, X=step.transform(stop_on.X))
        self.fit_part(sample, stop_on)
        self._keep_steps(steps)
        return self.settle_rare_values(sample, only_for)

    def _keep_steps(self, steps: dict[str, Step]) -> None:
        """Take on the fitted steps, with only what they know of the columns that the model came to need."""
        self.steps_ = steps
        for step in steps.values():
            step.keep_only(self.needed_columns)

    def fit_part(self, sample: Sample, stop_on: Sample | None = None) -> Self:
        """Fit the model alone, as a part of something that prepares the rows itself. It scores rows as they come."""
        if self.tags.needs_labels:
            sample = sample.labelled()
            if not sample.scarcer_outcomes:
                raise CannotFitError(f"{self.title} needs both bad and good loans to learn from, not one class.")
        self._expect(list(sample.X))
        if self.tags.has_contributions and not self.tags.explains:
            self.typical_ = typical_values(sample)
        if stop_on is None:
            self._fit(sample)
        else:
            self._fit_stopping_early(sample, stop_on)
        return self

    def settle_rare_values(self, sample: Sample, only_for: pd.DataFrame | None = None) -> Self:
        """End a fit on these prepared rows: forget their rare categories, and doubt their rare blanks."""
        forgetting = Forgetting.of_sample(sample)
        self.forget(forgetting)
        if self.tags.learns_risk:
            self.doubt_rare_blanks(sample, only_for)
            # The riskiest value, which a blank is scored as, may be a rare one.
            for step in self.steps_.values():
                step.forget(forgetting)
        return self

    def doubt_rare_blanks(self, sample: Sample, only_for: pd.DataFrame | None = None) -> None:
        """From now on, score a blank as its column's riskiest value wherever these rows hold too few blanks."""
        columns = self.needed_columns
        if only_for is not None:
            has_blanks = self.prepared(only_for).isna().any()
            columns = [name for name in columns if has_blanks[name]]
        blanks = RareBlanks(sample.special_codes, columns).fit(sample.X[sample.is_judged], pds_of=self._pds)
        self.steps_[_BLANKS] = blanks

    def forget(self, forgetting: Forgetting) -> Self:
        """From now on, hold no rare value, and score a rare category as one that training never met."""
        for step in self.steps_.values():
            step.forget(forgetting)
        self.typical_ = {name: value and forgetting.stand_in(name, value) for name, value in self.typical_.items()}
        self._forget(forgetting)
        return self

    @property
    def stand_ins_(self) -> StandIns:
        """By column, the value that a rare blank is scored as."""
        return self.steps_[_BLANKS].stand_ins_ if _BLANKS in self.steps_ else {}

    def prepared(self, X: Any) -> pd.DataFrame:
        """The applicants as the model takes them. Columns are found by name, in any order and among any others."""
        check_is_fitted(self)
        if not has_names(X):
            numbers = validate_data(self, X, reset=False, dtype=float, ensure_all_finite="allow-nan")
            X = pd.DataFrame(numbers, columns=self.columns_)
        if missing := [name for name in self.needed_columns if name not in X]:
            raise InputError(f"The applicants lack the column {listing(missing)}, which the scorer was fitted on.")
        if repeated := [name for name in X.columns[X.columns.duplicated()] if name in self.needed_columns]:
            raise InputError(f"The applicants have the column {listing(repeated)} more than once.")
        for step in self.steps_.values():
            X = step.transform(X)
        return X

    @property
    def text_columns(self) -> list[str]:
        """Once fitted: the `needed_columns` that it takes as text. Floats in one of them count as the texts' scores."""
        return list(self.steps_[TEXTS].heads_) if TEXTS in self.steps_ else []

    @property
    def text_encoder(self) -> TextEncoder | None:
        """Once fitted: what reads its `text_columns`, if it has any."""
        return self.steps_[TEXTS].encoder_ if self.text_columns else None

    def text_scores(self, X: pd.DataFrame) -> pd.DataFrame:
        """The score of each text, for those of its `text_columns` that `X` has. A blank text gives NaN."""
        texts = X[[name for name in self.text_columns if name in X]]
        return self.steps_[TEXTS].transform(texts) if self.text_columns else texts

    def for_scoring_only(self) -> Self:
        """Drop whatever it holds about its training that no score and no reason needs."""
        return self

    @property
    def needed_columns(self) -> list[str]:
        """The columns that it scores by, among those that it was fitted on."""
        return self.columns_

    def predict_pd(self, X: ArrayLike) -> Floats:
        """Each applicant's probability of the bad outcome, or NaN where there is no score."""
        return self._pds(self.prepared(X))

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Each applicant's probabilities of the good outcome and of the bad, in two columns."""
        pds = self.predict_pd(X)
        return np.column_stack([1 - pds, pds])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The likelier outcome. An applicant without a score counts as bad, and so is not approved."""
        is_good = self.predict_pd(X) < 0.5
        return self.classes_[np.where(is_good, 0, 1)]

    def contributions(self, X: ArrayLike) -> Contributions:
        """What each column adds to each applicant's score, against the average training applicant."""
        return self._contributions(self.prepared(X))

    @property
    def is_a_card(self) -> bool:
        """Once fitted: whether its score is the sum of the points in `points_card`, with nothing beside them."""
        return self.tags.has_points

    def points_card(self) -> PointsCard:
        """Return the fitted card, before any calibration. A scorer whose tags say that it has points must give one."""
        raise InputError(f"{self.title} has no points table. Choose a scorecard.")

    @property
    def is_additive(self) -> bool:
        """Once fitted: whether its log-odds are a sum over the columns, so that one value is safest for everyone."""
        return self.is_a_card

    def number_edges(self) -> dict[str, set[float]] | None:
        """For each number, the values at which the score steps or stops moving. None if they are not known."""
        if not self.is_a_card:
            return None
        return {factor.name: set(factor.bins.edges or ()) for factor in self.points_card().factors}

    def teacher_pds(self, X: pd.DataFrame) -> Floats | None:
        """The PDs of the model that it was fitted to copy, if there is one."""
        return None

    def questions(self, X: pd.DataFrame) -> list[Question]:
        """The LLM calls that it takes to fit on `X` or, for a scorer that asks about applicants, to score it."""
        return []

    def held_out_pds(self) -> Floats | None:
        """Out-of-fold PDs of the rows just fitted on, from a scorer whose fit had to work them out anyway."""
        return None

    def search_space(self, rows: int) -> Params:
        """For each parameter that is worth tuning on so many rows, its values or their distribution."""
        return {}

    def copy_to_refit(self) -> Self:
        """An unfitted copy that keeps what this fit settled on, which `params_` holds, and the texts that it chose."""
        refit = clone(self).set_params(**self.params_)
        if TEXTS in self.steps_:
            refit._settled_texts = self.steps_[TEXTS].variances_
        return refit

    def settled_numbers(self) -> Params:
        """What the fit settled on, for people to read."""
        return self.params_

    def fit_warnings(self) -> list[Message]:
        """What the analyst must know about the fit that was just made."""
        return list(self.steps_[TEXTS].left_out_.values()) if TEXTS in self.steps_ else []

    def dump(self) -> State:
        """The fitted model as JSON values."""
        state = {"version": _STATE_VERSION, "columns": self.columns_}
        state |= {key: step.dump() for key, step in self.steps_.items()}
        if self.typical_:
            state["typical"] = self.typical_
        return state | self._state()

    def load(self, state: State) -> Self:
        """Take on the fitted model that `dump` wrote."""
        self._expect(state["columns"])
        self.steps_ = {key: step().load(state[key]) for key, step in _STEPS.items() if key in state}
        self.typical_ = state.get("typical", {})
        self._restore(state)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.classifier_tags.multi_class = False
        return tags

    def _fit(self, sample: Sample) -> None:
        raise NotImplementedError

    def _fit_stopping_early(self, sample: Sample, held: Sample) -> None:
        """Only a model that is built in rounds has any use for the held-out rows."""
        self._fit(sample)

    def _pds(self, X: pd.DataFrame) -> Floats:
        raise NotImplementedError

    def _contributions(self, X: pd.DataFrame) -> Contributions:
        if not self.typical_:
            raise InputError(f"{self.title} has no contributions per feature.")
        typical = {name: self.typical_[name] for name in self.needed_columns}
        return Contributions(*contributions_by_replacing(self._pds, X, typical))

    def _forget(self, forgetting: Forgetting) -> None:
        """A scorer whose state names categories must drop the rare ones."""

    def _state(self) -> State:
        return {}

    def _restore(self, state: State) -> None:
        """Scorers that learn nothing have nothing to restore."""

    @property
    def _holds_beliefs(self) -> bool:
        """Whether it starts with a view of what is risky, so that the two classes cannot be swapped."""
        return False

    @property
    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**30))

    def _expect(self, columns: list[str]) -> None:
        self.columns_ = columns
        self.n_features_in_ = len(columns)
        self.classes_ = np.array([0, 1])
        self.params_: Params = {}
        self.typical_ = {}
        self.steps_ = {}

    def _table_to_fit(self, X: ArrayLike) -> pd.DataFrame:
        if has_names(X):
            return validate_data(self, X, skip_check_array=True).reset_index(drop=True)
        numbers = validate_data(self, X, dtype=float, ensure_all_finite="allow-nan")
        return pd.DataFrame(numbers).add_prefix("x")


def fitting_weights(sample: Sample, class_weight: ClassWeight) -> Floats | None:
    """The sample's weights, times the weight of each row's outcome."""
    if class_weight is None:
        return sample.weights
    weights = each_weight(sample.weights, len(sample))
    by_outcome = compute_class_weight(class_weight, classes=np.array([0, 1]), y=sample.y, sample_weight=weights)
    return weights * by_outcome[sample.y]
