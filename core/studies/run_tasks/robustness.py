"""Refits that test a run's result: repeated cross-validation, and with or without chosen columns."""

from functools import partial

import numpy as np

from creditbench.errors import InputError
from creditbench.estimators.registry import SCORERS, tags_of
from creditbench.estimators.tuning import FOLDS, fit_and_score
from creditbench.llm.questions import Question
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.sample.partition import Status
from creditbench.portfolio.sample.sample import Fold, Sample
from creditbench.portfolio.split_portfolio import SplitPortfolio
from creditbench.studies.fitting import fit_llm, new_scorer, training_sample, with_inferred
from creditbench.studies.payloads import FoldScores, Sensitivity
from creditbench.studies.settings import RunSettings
from creditbench.studies.study import PlannedStudy, StoredStudy
from creditbench.studies.tasks import Task

OUTCOME_ADJACENT = "outcome-adjacent"
REPEATS = 5


def testable_columns(loans: SplitPortfolio) -> list[Column]:
    """The columns that a sensitivity study can add or leave out."""
    typed = [column for column in loans.schema.columns if column.kind in ("number", "category")]
    return [column for column in typed if column.role not in ("id", "target")]


def _toggled(loans: SplitPortfolio, settings: RunSettings) -> list[str]:
    """The columns that the sensitivity study adds or leaves out."""
    testable = testable_columns(loans)
    adjacent = [column for column in testable if column.role == OUTCOME_ADJACENT]
    chosen = [adjacent if name == OUTCOME_ADJACENT else [loans.schema.column(name)] for name in settings.sensitivity]
    return list(dict.fromkeys(column.name for columns in chosen for column in columns if column in testable))


def _sides(study: PlannedStudy[RunSettings]) -> dict[str, list[str]]:
    toggled = _toggled(study.loans, study.settings)
    scored = study.columns
    return {
        "with_them": [column.name for column in study.loans.schema.columns if column.name in scored + toggled],
        "without_them": [name for name in scored if name not in toggled],
    }


def check(loans: SplitPortfolio, settings: RunSettings) -> None:
    """Raise if the sensitivity study that is asked for cannot be done."""
    toggled = _toggled(loans, settings)
    if settings.sensitivity and not toggled:
        raise InputError(f"The sensitivity study has no column that can be scored: {', '.join(settings.sensitivity)}.")
    if all(name in toggled for name in loans.schema.feature_names):
        raise InputError("The sensitivity study must leave at least one column to score.")


def tasks(study: PlannedStudy[RunSettings]) -> list[Task]:
    """The refits that the settings ask for, and that are not stored whole."""
    found = []
    for name in study.settings.fitted_scorers:
        if tags_of(name).is_yardstick:
            continue
        title, llm = SCORERS[name].title, study.settings.llm_of(name)
        if study.settings.cross_validate and name != study.llm_name and f"folds/{name}" not in study.results:
            work, questions = partial(_cross_validate, name=name), partial(_fold_questions, study, name)
            found.append(Task(f"Cross-validating {title}", work, llm, questions))
        if _lacks_sensitivity(study, name):
            work, questions = partial(_sensitivity, name=name), partial(_sensitivity_questions, study, name)
            found.append(Task(f"Refitting {title} with and without columns", work, llm, questions))
    return found


def _repeated_folds(study: PlannedStudy[RunSettings]) -> tuple[Sample, list[list[Fold]]]:
    """On all labelled rows, as in the cooperative paper. Folds in time are always the same, so they come once."""
    loans = study.loans
    rows = np.setdiff1d(np.flatnonzero(loans.portfolio.outcomes >= 0), loans.partition.rows(Status.UNDATED))
    sample = training_sample(study, rows)
    repeats = REPEATS if sample.periods is None else 1
    return sample, [sample.folds(FOLDS, study.settings.split.seed + repeat) for repeat in range(repeats)]


def _fold_questions(study: PlannedStudy[RunSettings], name: str) -> list[Question]:
    sample, repeats = _repeated_folds(study)
    scorer, questions = new_scorer(study, name), []
    for folds in repeats:
        for fit, _ in folds:
            questions += scorer.questions(sample.X.iloc[fit])
    return questions


def _cross_validate(study: StoredStudy[RunSettings], name: str) -> None:
    """Nothing is chosen by it, and no tuning is reused."""
    sample, repeats = _repeated_folds(study)
    shape = len(repeats), len(sample)
    pds, numbers = np.full(shape, np.nan), np.full(shape, -1, np.int8)
    for repeat, folds in enumerate(repeats):
        for fold, (fit, held) in enumerate(folds):
            study.progress(f"Cross-validating {SCORERS[name].title}", repeat * FOLDS + fold, len(repeats) * FOLDS)
            training = with_inferred(study, sample.take(fit))
            pds[repeat, held] = fit_and_score(new_scorer(study, name), training, sample.X.iloc[held])
            numbers[repeat, held] = fold
    study.save(f"folds/{name}", FoldScores(rows=sample.X.index.to_numpy(), pds=pds, folds=numbers))


def _lacks_sensitivity(study: PlannedStudy[RunSettings], name: str) -> bool:
    names = _toggled(study.loans, study.settings)
    stored = study.read(f"sensitivity/{name}", Sensitivity)
    if not names or stored is None:
        return bool(names)
    wanted = study.tested_rows(name)
    has_gaps = np.count_nonzero(~np.isnan(stored.with_them + stored.without_them)) < len(wanted)
    return bool(has_gaps) or stored.columns != names


def _sensitivity_questions(study: PlannedStudy[RunSettings], name: str) -> list[Question]:
    loans, questions = study.loans, []
    for columns in _sides(study).values():
        if tags_of(name).asks_about_applicants:
            questions += fit_llm(study, columns=columns).questions(loans.portfolio.table.iloc[study.llm_rows.rows])
        else:
            questions += new_scorer(study, name).questions(loans.sample(loans.reference, columns).X)
    return questions


def _sensitivity(study: StoredStudy[RunSettings], name: str) -> None:
    loans, result = study.loans, study.scored(name)
    table, arrays = loans.portfolio.table, {}
    for side, columns in _sides(study).items():
        if tags_of(name).asks_about_applicants:
            pds = fit_llm(study, columns=columns).predict_pd(table.iloc[study.llm_rows.rows])
            arrays[side] = study.llm_rows.on_test_rows(pds)
        else:
            sample = training_sample(study, loans.reference, columns)
            scorer = new_scorer(study, name, result.params if result.tuned else None).fit_sample(sample)
            arrays[side] = scorer.predict_pd(table.iloc[loans.test])
    study.save(f"sensitivity/{name}", Sensitivity(columns=_toggled(study.loans, study.settings), **arrays))
