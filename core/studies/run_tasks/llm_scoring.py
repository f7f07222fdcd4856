"""A run's LLM scores, stored in stages so that the first ones can be seen while the rest arrive."""

from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from creditbench.errors import StoppedError
from creditbench.estimators.llm import Answers, LLMScorer
from creditbench.llm.questions import Question
from creditbench.portfolio.split import Rows
from creditbench.studies.centring import centring_map, centring_rows
from creditbench.studies.fitting import current_llm
from creditbench.studies.llm_rows import drawn
from creditbench.studies.models import check_same_llm
from creditbench.studies.payloads import LLMRecord, ScorerResult
from creditbench.studies.run_tasks.saving import scorer_result
from creditbench.studies.settings import RunSettings
from creditbench.studies.study import PlannedStudy, StoredStudy
from creditbench.studies.tasks import Task

_STAGE = "Scoring applicants with the LLM"
# The first stage is small, so that even a slow model soon has something to show.
_FIRST_TEST_ROWS, _FIRST_CENTRING_ROWS = 30, 12


def training_rows(study: PlannedStudy[RunSettings]) -> Rows:
    """The training rows that the LLM scores: for centring its PDs, and if asked for a calibrator or a cut-off."""
    rows = centring_rows(study, study.settings.prompt)
    if study.settings.llm_scores_training:
        rows = np.union1d(rows, study.some_of(study.loans.partition.validation, study.settings.training_rows))
    return rows


def tasks(study: PlannedStudy[RunSettings]) -> list[Task]:
    """A task for each stage, or none if every score is stored."""
    if _is_complete(study):
        return []
    scoring = _Scoring(study)
    return [
        Task("Preparing the LLM", partial(scoring.score, rows), study.settings.llm, partial(scoring.questions, rows))
        for rows in scoring.stages
    ]


def _is_complete(study: PlannedStudy[RunSettings]) -> bool:
    stored = study.read(study.llm_name, ScorerResult)
    if stored is None or stored.llm is None:
        return False
    has_gaps = stored.llm.totals.failed or _asked(stored) < len(study.llm_rows)
    return not has_gaps and len(stored.train_rows) == len(training_rows(study))


def _asked(stored: ScorerResult | None) -> int:
    """How many test rows the stored scores cover."""
    if stored is None or stored.llm is None:
        return 0
    if stored.drawn is None:
        # A result from before draws were stored may still have had rows pending.
        return len(stored.test) - stored.llm.pending
    return stored.asked


def _stages(study: PlannedStudy[RunSettings]) -> list[Rows]:
    """The second stage brings the remaining training rows. Each has as many test rows as all before it."""
    test, training = study.llm_rows.queue, training_rows(study)
    if len(test) <= _FIRST_TEST_ROWS:
        return [np.union1d(test, training)]
    ends = [_FIRST_TEST_ROWS]
    while 2 * ends[-1] < len(test):
        ends.append(2 * ends[-1])
    first, second, *later = np.split(test, ends)
    first = np.union1d(first, study.some_of(centring_rows(study, study.settings.prompt), _FIRST_CENTRING_ROWS))
    # Without outcomes, a row may serve both for centring and as a test row. It is scored once.
    second = np.setdiff1d(np.union1d(second, training), first)
    remaining = [np.setdiff1d(rows, np.union1d(first, second)) for rows in later]
    return [rows for rows in (first, second, *remaining) if len(rows)]


class _Scoring:
    """What the stages share: the scorer, and the answers so far."""

    def __init__(self, study: PlannedStudy[RunSettings]) -> None:
        self._study = study
        self.stages = _stages(study)
        self._queue = np.concatenate(self.stages)
        self._answers = Answers([], study.settings.prompt)

    @cached_property
    def _scorer(self) -> LLMScorer:
        return current_llm(self._study)

    def questions(self, rows: Rows) -> list[Question]:
        return self._scorer.questions(self._study.loans.features(rows))

    def score(self, rows: Rows, study: StoredStudy[RunSettings]) -> None:
        stored = study.read(study.llm_name, ScorerResult)
        done = len(self._answers.replies)
        if not done:
            if stored:
                check_same_llm(study)
            study.session().check_unasked(self.questions(self._queue))
        with study.progress.part_of(_STAGE, done, len(rows), len(self._queue)):
            answers = self._scorer.answers(study.loans.features(rows), _STAGE)
        self._answers = replace(answers, replies=self._answers.replies + answers.replies)
        waiting = self._queue[done + len(rows) :]
        asked = np.setdiff1d(study.llm_rows.rows, waiting)
        # A resumed run keeps its stored scores on show until it has passed them.
        if not len(waiting) or len(asked) > _asked(stored):
            self._save(study, asked)
        if not len(waiting) and np.isnan(study.llm_result().test).all():
            raise StoppedError(f"Every LLM call failed: {self._answers.first_error}. Resume to try them again.")

    def _save(self, study: StoredStudy[RunSettings], asked: Rows) -> None:
        pds, prompt = np.full(len(study.loans.portfolio.outcomes), np.nan), self._scorer.prompt_.settings
        pds[self._queue[: len(self._answers.replies)]] = self._answers.pds
        rows = training_rows(study)
        centring = centring_map(study, prompt, rows, pds[rows])
        if centring is None and len(centring_rows(study, prompt)):
            raise StoppedError(
                f"Every LLM call on a training row failed: {self._answers.first_error}. Resume to retry."
            )
        session = study.session()
        record = LLMRecord(
            totals=self._answers.totals,
            model=session.identity,
            pending=len(study.llm_rows) - len(asked),
            calls_at_once=session.runtime.calls_at_once(),
        )
        test = np.where(np.isin(study.loans.test, asked), pds[study.loans.test], np.nan)
        result = scorer_result(study.loans, study.settings, study.llm_name, test, rows, pds[rows], centring)
        warnings = [*result.warnings, *map(str, self._scorer.text_warnings(study.loans.features(asked)))]
        result = result.replace(llm=record, drawn=drawn(study.loans.test, asked), warnings=warnings)
        study.save(study.llm_name, result, self._scorer.dump())
