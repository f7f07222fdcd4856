"""A study's life: created, carried out by whichever process holds its lock, cancelled and resumed."""

import platform
import time
from contextlib import suppress
from dataclasses import replace
from importlib import metadata
from typing import Any

from filelock import Timeout

from creditbench.errors import CancelledError, InputError, StoppedError
from creditbench.llm.questions import Progress, no_progress
from creditbench.portfolio.files.reader import Source
from creditbench.portfolio.portfolio import Portfolio
from creditbench.portfolio.split_portfolio import SplitPortfolio, split_and_audit
from creditbench.store.records import RunRecord
from creditbench.store.store import Store
from creditbench.studies import text_encoding
from creditbench.studies.answers import answering_tasks
from creditbench.studies.heritage import inherited
from creditbench.studies.kinds import evaluation
from creditbench.studies.kinds.registry import KINDS
from creditbench.studies.refused.reading import with_refused
from creditbench.studies.settings import EvaluationSettings, RunSettings, StudySettings
from creditbench.studies.study import StoredStudy
from creditbench.studies.tasks import Task

_LIBRARIES = (
    "creditbench",
    "numpy",
    "pandas",
    "scikit-learn",
    "lightgbm",
    "xgboost",
    "xgboost-cpu",
    "onnxruntime",
    "xllamacpp",
    "torch",
    "transformers",
    "openai",
)
_SECONDS_BETWEEN_WRITES = 0.5


def checked_split(portfolio: Portfolio, settings: StudySettings, rejects: Source | None = None) -> SplitPortfolio:
    """The portfolio, split and audited, with a run's refused applicants. Raises if the study cannot be done on it."""
    if isinstance(settings, EvaluationSettings):
        loans = evaluation.whole_book(portfolio)
    else:
        loans = split_and_audit(portfolio, settings.split)
    if isinstance(settings, RunSettings):
        loans = with_refused(loans, settings.split, rejects)
    elif rejects is not None:
        raise InputError("Only a run takes refused applicants.")
    KINDS[settings.kind].check(loans, settings)
    return loans


def create_study(store: Store, loans: SplitPortfolio, settings: StudySettings, name: str | None = None) -> StoredStudy:
    """Store the portfolio and a queued study, with any policies that it inherits. No work is done yet."""
    KINDS[settings.kind].check(loans, settings)
    portfolio = loans.portfolio
    portfolio_id = store.portfolios.add(portfolio.name, portfolio.raw, portfolio.schema.setup)
    name = name or (portfolio.name if settings.kind == "run" else f"{portfolio.name}: {settings.kind}")
    run = store.runs.add(portfolio_id, loans, settings.kind, name, settings, _versions())
    for scorer, policy in inherited(loans, settings).items():
        store.lending.save_policy(run, scorer, policy)
    return StoredStudy(store, run, loans)


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for library in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    return versions


def requeue(study: StoredStudy, settings: StudySettings) -> StoredStudy:
    """Make a study ready to go on, perhaps with settings that ask for more."""
    if study.store.runs.get(study.id).status == "running":
        raise InputError(f"The run {study.id} is being worked on by another process.")
    KINDS[settings.kind].check(study.loans, settings)
    study.store.runs.update(
        study.id, settings=settings, status="queued", message="", cancel_requested=False, progress={}
    )
    return study.reopened()


class _Reporter:
    """Writes progress to the store, and raises there if the run was cancelled."""

    def __init__(self, study: StoredStudy, watcher: Progress) -> None:
        self.study, self.watcher = study, watcher
        self.stage, self.first_step, self.written = "", (0.0, -1), 0.0

    def __call__(self, stage: str, done: int, total: int) -> None:
        now, is_new = time.monotonic(), stage != self.stage
        self.watcher(stage, done, total)
        if is_new:
            self.stage, self.first_step = stage, (0.0, done)
        elif not self.first_step[0] and done > self.first_step[1]:
            # The first step includes loading the model, so the pace is taken from there on.
            self.first_step = (now, done)
        if not is_new and now - self.written < _SECONDS_BETWEEN_WRITES:
            return
        started, done_then = self.first_step
        left = None
        if started and done > done_then:
            left = (now - started) / (done - done_then) * (total - done)
        self.written = now
        progress = {"stage": stage, "done": done, "total": total, "seconds_left": left}
        if self.study.store.runs.update(self.study.id, progress=progress, usage=_usage(self.study)):
            raise CancelledError("Cancelled. Resume to go on from here.")


def calls_made(record: RunRecord) -> dict[str, int]:
    """A study's calls, failures and tokens, over all attempts."""
    counts = record.usage.get("all_attempts", {})
    return {name: counts.get(name, 0) for name in ("calls", "failed", "prompt_tokens", "completion_tokens")}


def _usage(study: StoredStudy) -> dict[str, Any]:
    """The counts are those of the latest attempt. `all_attempts`, the cost and the adjustments are those of all."""
    latest, earlier = vars(study.llms.usage), calls_made(study.record)
    adjustments = [note for session in study.llms.sessions.values() for note in session.adjustments]
    models = [session.identity for session in study.llms.sessions.values() if session.has_been_used]
    priced = all(llm.prices is not None for llm in study.asked_llms)
    return latest | {
        "all_attempts": {name: count + latest[name] for name, count in earlier.items()},
        "models": models or study.record.usage.get("models", []),
        "cost": study.llms.budget.spent if priced else None,
        "adjustments": list(dict.fromkeys(study.record.usage.get("adjustments", []) + adjustments)),
    }


def _work_through(study: StoredStudy, tasks: list[Task]) -> None:
    for done, task in enumerate(tasks):
        # Each report of progress is also a point at which a cancelled study stops.
        study.progress(task.title, done, len(tasks))
        task.work(study)


def execute(study: StoredStudy, watcher: Progress = no_progress) -> None:
    """Do the work in this process. The record says how it ended; only bad input and bugs raise."""
    runs = study.store.runs
    try:
        lock = runs.lock(study.id).acquire(timeout=2)
    except Timeout:
        raise InputError(f"The run {study.id} is being worked on by another process.") from None
    with lock, study.progress.watched_by(_Reporter(study, watcher)):
        study.llms.budget.spent = study.record.usage.get("cost") or 0.0
        runs.update(study.id, status="running", message="")
        ending: dict[str, Any] = {"status": "finished", "message": ""}
        try:
            # The audit of the answers can change which columns are scored, and so which tasks follow.
            _work_through(study, answering_tasks(study))
            _work_through(study, [*text_encoding.tasks(study), *KINDS[study.record.kind].tasks(study)])
        except (CancelledError, KeyboardInterrupt):
            ending = {"status": "cancelled", "message": "Cancelled. Resume to go on from here."}
        except StoppedError as error:
            ending = {"status": "stopped", "message": str(error)}
        except Exception as error:
            if isinstance(error, InputError):
                cause = str(error)
            else:
                cause = f"{type(error).__name__}: {error}"
            ending = {"status": "failed", "message": cause}
            raise
        finally:
            ending["usage"] = _usage(study)
            runs.update(study.id, **ending)
            study.record = replace(study.record, **ending)
