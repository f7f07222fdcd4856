"""A run: each scorer fitted on the training rows and scored on the test rows.

Every step skips what is stored, so doing a run again resumes it, or adds what its settings now ask for.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from creditbench.errors import InputError, StoppedError
from creditbench.llm.questions import Question
from creditbench.llm.settings import LLMSettings
from creditbench.metrics.calibrators import Calibrator
from creditbench.metrics.estimate import Floats
from creditbench.metrics.ranking import auc
from creditbench.metrics.summary import best_f1_threshold
from creditbench.portfolio.book import Book
from creditbench.portfolio.groups import groups_by
from creditbench.portfolio.split import Rows
from creditbench.scorers.base import Scorer
from creditbench.scorers.registry import MACHINE_LEARNING, SCORERS
from creditbench.scorers.tuning import out_of_fold, search
from creditbench.store.blobs import Arrays
from creditbench.store.runs import Result
from creditbench.studies import probes, robustness
from creditbench.studies.settings import RunSettings
from creditbench.studies.study import Bench, Study

_CONSTANT = ("approve-all", "deny-all")
_ROWS_FOR_THE_GAP = 10_000


def check(book: Book, settings: RunSettings) -> None:
    book.check_usable()
    scored = book.schema.feature_names
    for name in settings.factor_edits:
        if book.schema.column(name).name not in scored:
            raise InputError(f"{name!r} is not scored, so it cannot be flipped or dropped.")
    if list(settings.factor_edits.values()).count("drop") >= len(scored):
        raise InputError("Every factor is dropped, so no scorecard is left.")
    for grouping in settings.group:
        groups_by(book.portfolio, grouping)
    robustness.check(book, settings)
    if book.schema.target:
        return
    if needy := [name for name in settings.scorers if SCORERS[name].needs_labels]:
        raise InputError(
            f"No target column is given (--target), and {needy[0]} needs outcomes to learn from. Without "
            "outcomes, use the scorecard and state a default rate."
        )
    if settings.default_rate is None and {"scorecard", "hybrid"} & set(settings.scorers):
        raise InputError("No target column is given (--target). Without one, state a default rate (--default-rate).")
    if settings.llm_scores_training or settings.cross_validate or settings.sensitivity:
        raise InputError("Calibration, a learned threshold and refits need a target column (--target).")


def questions(bench: Bench) -> Iterator[tuple[LLMSettings, list[Question]]]:
    book, settings = bench.book, bench.settings
    if {"scorecard", "hybrid"} & set(settings.scorers):
        yield settings.llm, SCORERS["scorecard"](bench.context).questions(book.features(book.reference))
    if "llm" in settings.scorers:
        scorer = bench.fit_llm()
        scoring = scorer.questions(book.features(np.concatenate([book.test, _llm_training_rows(bench)])))
        yield settings.llm, scoring + probes.questions(bench, scorer) + robustness.questions(bench)


def perform(study: Study) -> None:
    names = study.settings.fitted_scorers
    for done, name in enumerate(names):
        if name != "llm" and name not in study.results:
            study.report(f"Fitting {SCORERS[name].title}", done, len(names))
            fit_scorer(study, name)
    robustness.perform(study)
    if "llm" in names:
        _score_with_llm(study)
        probes.perform(study)
        robustness.llm_sensitivity(study)


def fit_scorer(study: Study, name: str) -> None:
    book, settings = study.book, study.settings
    rows = book.train if SCORERS[name].needs_labels else book.reference
    X, y = book.features(rows), book.outcomes(rows)
    params = None
    if name in MACHINE_LEARNING and (settings.tune or settings.protocol == "paper"):
        objective: Any = "weighted_f1" if settings.protocol == "paper" else "log_loss"
        params = search(SCORERS[name](study.context), X, y, objective, settings.trials, study.report)
    scorer = SCORERS[name](study.context, params).fit(X, y)
    facts: dict[str, Any] = {"params": scorer.params_, "tuned": params is not None}
    training = np.full(len(rows), np.nan)
    if len(book.train):
        training = out_of_fold(scorer, X, y)
        seen = study.sample(book.train, _ROWS_FOR_THE_GAP)
        facts["train_auc"] = auc(book.outcomes(seen), scorer.predict_pd(book.features(seen))).value
    _save(study, name, scorer, scorer.predict_pd(book.features(book.test)), rows, training, facts)


def _llm_training_rows(bench: Bench) -> Rows:
    rows = bench.sample(bench.reserved_rows, bench.settings.training_rows)
    return rows if bench.settings.llm_scores_training else rows[:0]


def _score_with_llm(study: Study) -> None:
    book, stored = study.book, study.results.get("llm")
    rows = _llm_training_rows(study)
    if stored and not stored.facts["totals"]["failed"] and len(stored.arrays["train_rows"]) == len(rows):
        return
    if stored:
        study.check_same_llm()
    scorer = study.llm_scorer() if stored else study.fit_llm()
    answers = scorer.answers(book.features(np.concatenate([book.test, rows])))
    test, training = np.split(answers.pds, [len(book.test)])
    facts = {"totals": answers.totals, "model": study.session().identity}
    _save(study, "llm", scorer, test, rows, training, facts)
    if np.isnan(test).all():
        raise StoppedError(f"Every LLM call failed: {answers.replies[0][0].error}. Resume to try them again.")


def _save(
    study: Study, name: str, scorer: Scorer, test: Floats, rows: Rows, training: Floats, facts: dict[str, Any]
) -> None:
    """`training` holds scores of training rows that the scorer did not learn from, or NaN."""
    settings = study.settings
    rows, training = rows[~np.isnan(training)], training[~np.isnan(training)]
    y = study.book.outcomes(rows)
    can_learn = len(np.unique(y)) == 2 and name not in _CONSTANT
    arrays: Arrays = {"test": test, "test_raw": test, "train_rows": rows, "train": training}
    warnings = []
    if settings.calibrate and can_learn:
        calibrator = Calibrator.fit(settings.calibrate, y, training)
        arrays |= {"test": calibrator.apply(test), "train": calibrator.apply(training)}
        facts["calibrator"] = calibrator.model_dump()
        warnings += [calibrator.warning] if calibrator.warning else []
    threshold = settings.threshold
    if threshold == "best-f1":
        threshold = best_f1_threshold(y, arrays["train"]) if can_learn else 0.5
    if (settings.calibrate or settings.threshold == "best-f1") and not can_learn and name not in _CONSTANT:
        warnings.append("too few training rows were scored to calibrate it or to learn its threshold")
    study.save(name, Result(arrays, facts | {"threshold": threshold, "warnings": warnings}), scorer)
