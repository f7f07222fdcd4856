"""Refits that test a run's result: repeated cross-validation, and with or without chosen columns."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from creditbench.errors import InputError
from creditbench.estimators.base import Scorer
from creditbench.estimators.registry import BASELINES, SCORERS
from creditbench.estimators.tuning import FOLDS
from creditbench.llm.questions import Question
from creditbench.metrics.paired import delong
from creditbench.metrics.ranking import auc
from creditbench.portfolio.book import Book
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.sample.partition import Fold, Status
from creditbench.portfolio.split import Rows
from creditbench.store.runs import Result
from creditbench.studies.settings import RunSettings
from creditbench.studies.study import Bench, Study
from creditbench.studies.tasks import LLMCalls, Task

OUTCOME_ADJACENT = "outcome-adjacent"
REPEATS = 5


def _toggled(book: Book, settings: RunSettings) -> list[Column]:
    adjacent = [column for column in book.schema.columns if column.role == OUTCOME_ADJACENT]
    chosen = [adjacent if name == OUTCOME_ADJACENT else [book.schema.column(name)] for name in settings.sensitivity]
    return list({column.name: column for columns in chosen for column in columns if _can_be_scored(column)}.values())


def testable_columns(book: Book) -> list[Column]:
    return list(filter(_can_be_scored, book.schema.columns))


def _can_be_scored(column: Column) -> bool:
    return column.kind in ("number", "category") and column.role not in ("id", "target")


def _sides(bench: Bench) -> dict[str, list[Column]]:
    toggled, scored = _toggled(bench.book, bench.settings), bench.book.schema.features
    return {
        "with": [column for column in bench.book.schema.columns if column in scored + toggled],
        "without": [column for column in scored if column not in toggled],
    }


def check(book: Book, settings: RunSettings) -> None:
    toggled = _toggled(book, settings)
    if settings.sensitivity and not toggled:
        raise InputError(f"The sensitivity study has no column that can be scored: {', '.join(settings.sensitivity)}.")
    if all(column in toggled for column in book.schema.features):
        raise InputError("The sensitivity study must leave at least one column to score.")


def tasks(bench: Bench) -> list[Task]:
    """The refits that the settings ask for, and that are not stored whole."""
    found = []
    for name in bench.settings.fitted_scorers:
        if name in BASELINES:
            continue
        title = SCORERS[name].title
        if bench.settings.cross_validate and name != "llm" and f"folds/{name}" not in bench.results:
            calls = _calls(bench, name, _fold_questions)
            found.append(Task(f"Cross-validating {title}", partial(_cross_validate, name=name), calls))
        if _lacks_sensitivity(bench, name):
            calls = _calls(bench, name, _sensitivity_questions)
            found.append(Task(f"Refitting {title} with and without columns", partial(_sensitivity, name=name), calls))
    return found


def _calls(bench: Bench, name: str, questions: Callable[[Bench, str], list[Question]]) -> LLMCalls | None:
    return LLMCalls(bench.settings.llm, partial(questions, bench, name)) if SCORERS[name].uses_llm else None


def _repeated_folds(bench: Bench) -> tuple[Rows, list[list[Fold]]]:
    """On all labelled rows, as in the cooperative paper. Folds in time are always the same, so they come once."""
    book = bench.book
    rows = np.setdiff1d(np.flatnonzero(book.portfolio.outcomes >= 0), book.partition.rows(Status.UNDATED))
    X, y = book.features(rows), book.outcomes(rows)
    repeats = REPEATS if book.partition.periods is None else 1
    return rows, [bench.context.folds(X, y, FOLDS, repeat) for repeat in range(repeats)]


def _fold_questions(bench: Bench, name: str) -> list[Question]:
    rows, repeats = _repeated_folds(bench)
    scorer, fitted_on = SCORERS[name](bench.context), [rows[fit] for folds in repeats for fit, _ in folds]
    return [question for own in fitted_on for question in scorer.questions(bench.book.features(own))]


def _cross_validate(study: Study, name: str) -> None:
    """Nothing is chosen by it, and no tuning is reused."""
    rows, repeats = _repeated_folds(study)
    X, y = study.book.features(rows), study.book.outcomes(rows)
    pds, numbers = np.full((len(repeats), len(rows)), np.nan), np.full((len(repeats), len(rows)), -1, np.int8)
    for repeat, folds in enumerate(repeats):
        for fold, (fit, held) in enumerate(folds):
            study.report(f"Cross-validating {SCORERS[name].title}", repeat * FOLDS + fold, len(repeats) * FOLDS)
            pds[repeat, held] = SCORERS[name](study.context).fit(X.iloc[fit], y[fit]).predict_pd(X.iloc[held])
            numbers[repeat, held] = fold
    study.save(f"folds/{name}", Result({"rows": rows, "pds": pds, "folds": numbers}))


def _toggled_names(bench: Bench) -> list[str]:
    return [column.name for column in _toggled(bench.book, bench.settings)]


def _lacks_sensitivity(bench: Bench, name: str) -> bool:
    names, stored = _toggled_names(bench), bench.results.get(f"sensitivity/{name}")
    if not names or stored is None:
        return bool(names)
    has_gaps = bool(np.isnan(stored.arrays["with"] + stored.arrays["without"]).any())
    return has_gaps or stored.facts["columns"] != names


def _sensitivity_questions(bench: Bench, name: str) -> list[Question]:
    book, questions = bench.book, []
    scorer: Scorer
    for columns in _sides(bench).values():
        if name == "llm":
            scorer, rows = bench.fit_llm(columns=columns), book.test
        else:
            scorer, rows = SCORERS[name](replace(bench.context, columns=columns)), book.reference
        questions += scorer.questions(book.portfolio.table.iloc[rows])
    return questions


def _sensitivity(study: Study, name: str) -> None:
    book, facts = study.book, study.results[name].facts
    table, arrays = book.portfolio.table, {}
    scorer: Scorer
    for side, columns in _sides(study).items():
        if name == "llm":
            scorer = study.fit_llm(columns=columns)
        else:
            scorer = SCORERS[name](replace(study.context, columns=columns), facts["params"] if facts["tuned"] else None)
            scorer.fit(table.iloc[book.reference], book.outcomes(book.reference))
        arrays[side] = scorer.predict_pd(table.iloc[book.test])
    study.save(f"sensitivity/{name}", Result(arrays, {"columns": _toggled_names(study)}))


def cross_validation_table(study: Study) -> pd.DataFrame:
    rows = []
    for name in SCORERS:
        if result := study.results.get(f"folds/{name}"):
            y = study.book.outcomes(result.arrays["rows"])
            by_repeat = zip(result.arrays["pds"], result.arrays["folds"], strict=True)
            areas = [auc(y[fold == k], pds[fold == k]).value for pds, fold in by_repeat for k in range(FOLDS)]
            found = pd.Series(areas, dtype=float).dropna()
            spread = {"auc_sd": found.std(), "auc_min": found.min(), "auc_max": found.max()}
            rows.append({"scorer": name, "folds": len(found), "auc_mean": found.mean(), **spread})
    return pd.DataFrame(rows)


def sensitivity_table(study: Study) -> pd.DataFrame:
    y, rows = study.book.outcomes(study.book.test), []
    for name in SCORERS:
        if result := study.results.get(f"sensitivity/{name}"):
            test = delong(y, result.arrays["with"], result.arrays["without"])
            areas = {f"auc_{side}": auc(y, pds) for side, pds in result.arrays.items()}
            described = {"scorer": name, "columns": ", ".join(result.facts["columns"]), "n": test.n}
            rows.append(described | areas | {"auc_difference": test.difference, "delong_p": test.p})
    return pd.DataFrame(rows)
