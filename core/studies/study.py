"""A stored study, opened: its book, its settings, its results and its models."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from creditbench.errors import InputError
from creditbench.estimators.base import Scorer, State
from creditbench.estimators.llm import LLMScorer
from creditbench.estimators.registry import SCORERS
from creditbench.llm.budget import Budget
from creditbench.llm.questions import Progress, no_progress
from creditbench.llm.session import LLMSession, Usage
from creditbench.llm.settings import LLMSettings
from creditbench.metrics.calibrators import Calibrator
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.book import Book
from creditbench.portfolio.portfolio import restore_portfolio
from creditbench.portfolio.split import Rows, stratified_sample
from creditbench.prompts.settings import PromptSettings
from creditbench.prompts.variants import Hints
from creditbench.store.runs import Result
from creditbench.store.store import Store
from creditbench.studies.settings import KINDS, StudySettings

_CENTRING_ROWS = 48
_CHECK_ROWS = 50


class Bench:
    """A book and settings: enough to build scorers and prompts, before or after the study is stored."""

    def __init__(self, store: Store, book: Book, settings: StudySettings, portfolio_id: str | None = None) -> None:
        self.store, self.book, self.portfolio_id = store, book, portfolio_id
        self.settings: Any = settings
        self.progress: Progress = no_progress
        self.api_key: str | None = None
        self.usage = Usage()
        self.budget = Budget(settings.llm.max_cost)
        self.sessions: dict[LLMSettings, LLMSession] = {}
        self.hints: dict[tuple[str, ...], Hints | None] = {}

    @cached_property
    def results(self) -> dict[str, Result]:
        """What is stored, by key. Nothing is, until the study has been created."""
        return {}

    def stored_model(self, key: str) -> State | None:
        """The fitted state that was stored with a result."""
        return None

    def session(self, llm: LLMSettings | None = None) -> LLMSession:
        llm = llm or self.settings.llm
        if llm not in self.sessions:
            calls = self.store.calls(self.portfolio_id)
            self.sessions[llm] = LLMSession(llm, calls, self.report, self.usage, self.budget, self.api_key)
        return self.sessions[llm]

    def use_key(self, api_key: str | None) -> None:
        if api_key != self.api_key:
            self.api_key = api_key
            for session in self.sessions.values():
                session.use_key(api_key)

    def report(self, stage: str, done: int, total: int) -> None:
        self.progress(stage, done, total)

    @contextmanager
    def part_of(self, stage: str, before: int, size: int, whole: int) -> Iterator[None]:
        """Report the stage's progress as `size` units that follow `before` others, of `whole` in all."""
        watcher = self.progress

        def report(own_stage: str, done: int, total: int) -> None:
            if own_stage == stage:
                done, total = before + done * size // total, whole
            watcher(own_stage, done, total)

        self.progress = report
        try:
            yield
        finally:
            self.progress = watcher

    @property
    def columns(self) -> list[str]:
        """The columns that the study's scorers learn from: the book's features, less any that are dropped."""
        dropped = {self.book.schema.column(name).name for name in self.settings.edited("drop")}
        return [name for name in self.book.schema.feature_names if name not in dropped]

    def sample(self, rows: Rows, size: int | None) -> Rows:
        return stratified_sample(rows, self.book.portfolio.outcomes, size, self.settings.split.seed)

    @property
    def default_rate(self) -> float | None:
        """The stated rate, or else that of the training rows; None with neither."""
        if self.settings.default_rate is not None or not len(self.book.train):
            return self.settings.default_rate
        return float(self.book.outcomes(self.book.train).mean())

    def centring_rows(self, prompt: PromptSettings) -> Rows:
        """The rows whose raw PDs show an LLM's constant bias. None for a prompt whose PDs stay raw."""
        if not prompt.is_centred or self.default_rate is None:
            return self.book.train[:0]
        validation = self.book.partition.validation
        return self.sample(validation if len(validation) else self.book.reference, _CENTRING_ROWS)

    def centring(self, prompt: PromptSettings, rows: Rows, raw_pds: Floats) -> Calibrator | None:
        """What removes that bias, from the raw PDs of `rows`, which hold the centring rows."""
        pds = raw_pds[np.isin(rows, self.centring_rows(prompt)) & ~np.isnan(raw_pds)]
        if not len(pds) or self.default_rate is None:
            return None
        return Calibrator.centring(pds, self.default_rate)


@dataclass(frozen=True)
class Model:
    """A stored scorer, with its calibrator."""

    name: str
    scorer: Scorer
    calibrator: Calibrator | None

    def pds(self, X: pd.DataFrame) -> Floats:
        raw = self.scorer.predict_pd(X)
        return self.calibrator.apply(raw) if self.calibrator else raw


class StaleModelError(InputError):
    """A stored model no longer loads, or no longer gives its own scores."""


class Study(Bench):
    def __init__(self, store: Store, run: str, book: Book | None = None) -> None:
        self.id = run
        self.record = store.runs.get(run)
        settings = KINDS[self.record.kind](**self.record.settings)
        super().__init__(store, book or load_book(store, run), settings, self.record.portfolio_id)
        self._models: dict[str, Model] = {}
        self.results_stamp = (store.runs.last_saved(run), repr(self.record.settings))

    def reopened(self) -> "Study":
        """With whatever a worker has stored since."""
        return Study(self.store, self.id, self.book)

    def asking_for(self, settings: StudySettings) -> "Study":
        """As it would be with other settings, to plan what they add. Nothing is stored."""
        study = self.reopened()
        study.settings = settings
        return study

    @cached_property
    def results(self) -> dict[str, Result]:
        return self.store.runs.results(self.id)

    def stored_model(self, key: str) -> State | None:
        return self.store.runs.model(self.id, key)

    def save(self, key: str, result: Result, model: State | None = None) -> None:
        """Store a result, with any fitted state that gave it."""
        self.store.runs.save_result(self.id, key, result, model)
        self.results[key] = result
        self._models.pop(key, None)

    @property
    def model_names(self) -> list[str]:
        return [name for name in SCORERS if name in self.results] if self.record.kind == "run" else []

    def require_scorer(self, name: str) -> str:
        if name not in self.model_names:
            held = ", ".join(self.model_names) or "none"
            raise InputError(f"The {self.record.kind} {self.id} holds no {name!r} model. Its models: {held}.")
        return name

    def model(self, name: str) -> Model:
        if self.require_scorer(name) not in self._models:
            self._models[name] = Model(name, self._load(name), self.calibrator(name))
        return self._models[name]

    def llm_scorer(self) -> LLMScorer:
        scorer = self.model("llm").scorer
        assert isinstance(scorer, LLMScorer)
        return scorer

    def calibrator(self, name: str) -> Calibrator | None:
        fields = self.results[name].facts.get("calibrator")
        return Calibrator(**fields) if fields else None

    def is_centred(self, name: str) -> bool:
        """Whether the scorer's calibrator only moves its PDs to the default rate, and has seen no outcome."""
        return bool(self.results[name].facts.get("is_centred"))

    def _load(self, name: str) -> Scorer:
        refit = f"Its stored results stand. Refit it as a new run: `creditbench refit {self.id}`."
        try:
            from creditbench.studies.fitting import new_scorer

            # In the first release, only the scorecard and the hybrid left dropped columns out.
            columns = self.columns if name in ("scorecard", "hybrid") else self.book.schema.feature_names
            scorer = new_scorer(self, name).load(self.stored_model(name) or {}, columns)
            # An LLM's scores would come from the cache, which proves nothing.
            check = None if name == "llm" else scorer.predict_pd(self.book.features(self.book.test[:_CHECK_ROWS]))
        except Exception as error:
            raise StaleModelError(f"The stored {name} model no longer loads ({error}). {refit}") from error
        if check is not None and not np.allclose(check, self.results[name].arrays["test_raw"][:_CHECK_ROWS], atol=1e-6):
            raise StaleModelError(f"The stored {name} model no longer gives its run's scores. {refit}")
        return scorer

    def check_same_llm(self) -> None:
        """Before new applicants are put to the model: where its weights are known, they must be the validated ones."""
        before, now = self.results["llm"].facts["model"].get("revision"), self.session().identity.get("revision")
        if before and now and before != now:
            raise StaleModelError(
                f"The files of {self.settings.llm.name} have changed since this run. Refit it as a new run: "
                f"`creditbench refit {self.id}`."
            )


def load_book(store: Store, run: str) -> Book:
    """A stored run's rows, read and split as they were when it was made."""
    record = store.runs.get(run)
    stored = store.portfolios.get(record.portfolio_id)
    portfolio = restore_portfolio(stored.name, store.portfolios.raw(stored.id), store.runs.schema(run))
    return Book(portfolio, store.runs.partition(run, portfolio.outcomes))
