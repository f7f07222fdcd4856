"""Refits that test a run's result: repeated cross-validation, and with or without chosen columns."""

from dataclasses import replace

import numpy as np
import pandas as pd

from creditbench.errors import InputError
from creditbench.llm.questions import Question
from creditbench.metrics.paired import delong
from creditbench.metrics.ranking import auc
from creditbench.portfolio.book import Book
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.partition import Status
from creditbench.scorers.registry import BASELINES, SCORERS
from creditbench.scorers.tuning import FOLDS
from creditbench.store.runs import Result
from creditbench.studies.settings import RunSettings
from creditbench.studies.study import Bench, Study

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


def questions(bench: Bench) -> list[Question]:
    if not bench.settings.sensitivity:
        return []
    test = bench.book.portfolio.table.iloc[bench.book.test]
    return [q for columns in _sides(bench).values() for q in bench.fit_llm(columns=columns).questions(test)]


def perform(study: Study) -> None:
    for name in study.settings.fitted_scorers:
        if name not in (*BASELINES, "llm"):
            if study.settings.cross_validate and f"folds/{name}" not in study.results:
                _cross_validate(study, name)
            _sensitivity(study, name)


def llm_sensitivity(study: Study) -> None:
    _sensitivity(study, "llm")


def _cross_validate(study: Study, name: str) -> None:
    """On all labelled rows, as in the cooperative paper. Nothing is chosen by it, and no tuning is reused."""
    rows = np.setdiff1d(np.flatnonzero(study.book.portfolio.outcomes >= 0), study.book.partition.rows(Status.UNDATED))
    X, y = study.book.features(rows), study.book.outcomes(rows)
    # Folds in time are always the same, so there is nothing to repeat.
    repeats = REPEATS if study.book.partition.periods is None else 1
    pds, folds = np.full((repeats, len(rows)), np.nan), np.full((repeats, len(rows)), -1, np.int8)
    for repeat in range(repeats):
        for fold, (fit, held) in enumerate(study.context.folds(X, y, FOLDS, repeat)):
            study.report(f"Cross-validating {SCORERS[name].title}", repeat * FOLDS + fold, repeats * FOLDS)
            pds[repeat, held] = SCORERS[name](study.context).fit(X.iloc[fit], y[fit]).predict_pd(X.iloc[held])
            folds[repeat, held] = fold
    study.save(f"folds/{name}", Result({"rows": rows, "pds": pds, "folds": folds}))


def _sensitivity(study: Study, name: str) -> None:
    book, key = study.book, f"sensitivity/{name}"
    names = [column.name for column in _toggled(book, study.settings)]
    stored = study.results.get(key)
    is_whole = stored is not None and not np.isnan(stored.arrays["with"] + stored.arrays["without"]).any()
    if not names or (stored and is_whole and stored.facts["columns"] == names):
        return
    table, arrays = book.portfolio.table, {}
    for side, columns in _sides(study).items():
        study.report(f"Refitting {SCORERS[name].title} {side} the chosen columns", 0, 1)
        params = study.results[name].facts["params"] if study.results[name].facts.get("tuned") else None
        scorer = (
            study.fit_llm(columns=columns)
            if name == "llm"
            else SCORERS[name](replace(study.context, columns=columns), params).fit(
                table.iloc[book.reference], book.outcomes(book.reference)
            )
        )
        arrays[side] = scorer.predict_pd(table.iloc[book.test])
    study.save(key, Result(arrays, {"columns": names}))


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
