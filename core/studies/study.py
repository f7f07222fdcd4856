"""A study, before and after it is stored: its loans, its settings and its results."""

from functools import cached_property
from typing import Generic, Self, cast

from typing_extensions import TypeVar

from creditbench.errors import InputError
from creditbench.estimators.base import Scorer, State
from creditbench.estimators.registry import LLM, SCORERS, llm_scorer_among, tags_of
from creditbench.llm.access import LLMAccess
from creditbench.llm.session import LLMSession
from creditbench.llm.settings import LLMSettings
from creditbench.models.credit_model import CreditModel
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.split import Rows, stratified_sample
from creditbench.portfolio.split_portfolio import SplitPortfolio
from creditbench.prompts.variants import Hints
from creditbench.store.runs import Result
from creditbench.store.store import Store
from creditbench.studies.labels import Labels
from creditbench.studies.llm_rows import LLMRows
from creditbench.studies.payloads import LLMRecord, Payload, ScorerResult
from creditbench.studies.progress import Relay
from creditbench.studies.refused.inference import USUAL_ODDS, Inference
from creditbench.studies.settings import SETTINGS_BY_KIND, EvaluationSettings, RunSettings, StudySettings
from creditbench.text.vectors import CACHE

Settings = TypeVar("Settings", bound=StudySettings, default=StudySettings, covariant=True)
OtherSettings = TypeVar("OtherSettings", bound=StudySettings)
AnyPayload = TypeVar("AnyPayload", bound=Payload)


class PlannedStudy(Generic[Settings]):
    """Split loans and settings: enough to plan a study and to build its prompts, whether it is stored or not.

    It holds one person's key and progress, so it must not be shared between browser tabs.
    """

    def __init__(
        self, store: Store, loans: SplitPortfolio, settings: Settings, portfolio_id: str | None = None
    ) -> None:
        self.store, self.loans, self.settings = store, loans, settings
        self.progress = Relay()
        self.llms = LLMAccess(store.calls(portfolio_id), self.progress, settings.llm.max_cost)
        self.hints: dict[tuple[str, ...], Hints | None] = {}
        """By the columns that they are about. Finding them takes a fit, which an ablation's cells share."""
        if loans.schema.text_features:
            CACHE.stored = store.text_vectors

    @cached_property
    def results(self) -> dict[str, Result]:
        """What is stored, by key. Nothing is, until the study has been created."""
        return {}

    def read(self, key: str, payload: type[AnyPayload]) -> AnyPayload | None:
        """The result under that key, if it is stored."""
        if key not in self.results:
            return None
        return payload.of(self.results[key])

    def stored_state(self, key: str) -> State | None:
        """The fitted state that was stored with a result."""
        return None

    def session(self, llm: LLMSettings | None = None) -> LLMSession:
        """The session with the study's model, unless another is given."""
        return self.llms.session(llm or self.settings.llm)

    @property
    def _takes_answers(self) -> bool:
        """An evaluation fits nothing, and so has no use for them."""
        return bool(self.loans.schema.questions) and not isinstance(self.settings, EvaluationSettings)

    @property
    def awaits_answers(self) -> bool:
        """Whether its LLM has yet to answer the analyst's questions about texts."""
        return self._takes_answers and self.loans.schema.awaits_answers

    @property
    def asked_llms(self) -> list[LLMSettings]:
        """The language models that it asks, for its scorers or about texts."""
        return self.settings.models or ([self.settings.llm] if self._takes_answers else [])

    def some_of(self, rows: Rows, size: int | None) -> Rows:
        """At most `size` of the rows, with both outcomes in proportion. The study's seed fixes which."""
        return stratified_sample(rows, self.loans.portfolio.outcomes, size, self.settings.split.seed)

    @property
    def test_labels(self) -> Labels:
        """The outcomes and weights of the test rows."""
        return Labels.of(self.loans, self.loans.test)

    @property
    def llm_rows(self) -> LLMRows:
        """The test rows that an LLM scores."""
        return LLMRows(self.loans, self.settings.llm_rows, self.settings.split.seed)

    @property
    def dropped_columns(self) -> list[str]:
        """The portfolio's features that none of the study's scorers sees."""
        dropped = {self.loans.schema.column(name).name for name in self.settings.edited("drop")}
        return [name for name in self.loans.schema.feature_names if name in dropped]

    @property
    def columns(self) -> list[str]:
        """The columns that the study's scorers learn from: the portfolio's features, less any that are dropped."""
        dropped = set(self.dropped_columns)
        return [name for name in self.loans.schema.feature_names if name not in dropped]

    @property
    def described_columns(self) -> list[Column]:
        """The dictionary's entry for each of `columns`."""
        return [self.loans.schema.column(name) for name in self.columns]

    def tested_rows(self, name: str) -> Rows:
        """The test rows that the named scorer scores."""
        if tags_of(name).asks_about_applicants:
            return self.llm_rows.rows
        return self.loans.test

    @property
    def inference(self) -> Inference | None:
        """How a run infers the outcomes of its refused applicants, if it has any."""
        settings = self.settings
        if self.loans.refused is None or not isinstance(settings, RunSettings):
            return None
        odds = settings.reject_odds or USUAL_ODDS
        return Inference(self.loans.refused, settings.reject_method, odds, settings.split.seed)

    @property
    def llm_name(self) -> str:
        """The name that the LLM's scores are stored and shown under."""
        return llm_scorer_among(self.settings.scorers) or LLM

    @property
    def default_rate(self) -> float | None:
        """The stated rate, or else that of the training rows; None with neither."""
        return self.settings.default_rate or self.loans.training_rate


class StoredStudy(PlannedStudy[Settings]):
    """A stored run, ablation, learning curve or evaluation, opened."""

    def __init__(self, store: Store, run: str, loans: SplitPortfolio | None = None) -> None:
        self.id, self.record = run, store.runs.get(run)
        settings = cast(Settings, SETTINGS_BY_KIND[self.record.kind](**self.record.settings))
        # A worker may have stored the answers since these loans were read.
        if loans is None or loans.schema.awaits_answers:
            loans = store.loans(run)
        super().__init__(store, loans, settings, self.record.portfolio_id)
        self.results_stamp = (store.runs.last_saved(run), repr(self.record.settings))
        self.loaded: dict[str, Scorer] = {}
        """The fitted scorers that have been loaded and checked."""
        self.models: dict[tuple[str, ...], CreditModel] = {}
        """Those scorers, ready for new applicants: by name and the columns that rules add."""

    def of_kind(self, settings: type[OtherSettings]) -> "StoredStudy[OtherSettings]":
        """This study, for something that only one kind can do."""
        if not isinstance(self.settings, settings):
            raise InputError(f"{self.id} is of the kind {self.record.kind}, and this needs the kind {settings.kind}.")
        return cast(StoredStudy[OtherSettings], self)

    def reopened(self) -> Self:
        """Open the study again, with whatever a worker has stored since."""
        return type(self)(self.store, self.id, self.loans)

    def asking_for(self, settings: StudySettings) -> "StoredStudy":
        """The study as it would be with other settings, to plan what they add. Nothing is stored."""
        study: StoredStudy = self.reopened()
        study.settings = settings
        return study

    @cached_property
    def results(self) -> dict[str, Result]:
        return self.store.runs.results(self.record, self.loans)

    def stored_state(self, key: str) -> State | None:
        return self.store.runs.model(self.id, key)

    def save(self, key: str, payload: Payload, state: State | None = None) -> None:
        """Store a result, with any fitted state that gave it."""
        result = payload.to_result()
        self.store.runs.save_result(self.id, key, result, state)
        self.results[key] = result
        self.models.clear()

    @property
    def model_names(self) -> list[str]:
        """The scorers that are fitted and stored. Only a run has any."""
        if self.record.kind != "run":
            return []
        return [name for name in SCORERS if name in self.results]

    def require_scorer(self, name: str) -> str:
        """The name, if it is one of `model_names`."""
        if name not in self.model_names:
            held = ", ".join(self.model_names) or "none"
            raise InputError(f"The {self.record.kind} {self.id} holds no {name!r} model. Its models: {held}.")
        return name

    def scored(self, name: str) -> ScorerResult:
        """What a run stored for one of its scorers."""
        return ScorerResult.of(self.results[self.require_scorer(name)])

    @property
    def has_llm_scores(self) -> bool:
        """Whether it is a run in which an LLM has scored applicants."""
        return self.llm_name in self.model_names

    def llm_result(self) -> ScorerResult:
        """What a run stored for its LLM."""
        return self.scored(self.llm_name)

    def llm_record(self) -> LLMRecord:
        """How a run's LLM scores came about."""
        record = self.llm_result().llm
        assert record is not None
        return record
