"""A study's first task, where the analyst has questions about a text: the answers, stored among its loans."""

from copy import copy
from dataclasses import replace

import numpy as np
import pandas as pd

from creditbench.errors import StoppedError
from creditbench.messages import Message
from creditbench.models.answering import ANSWERING, Answered, Answering, answerer_of
from creditbench.portfolio.audit.findings import Finding
from creditbench.portfolio.audit.training_rows import audit
from creditbench.portfolio.questions import as_answers
from creditbench.portfolio.split import SplitSettings
from creditbench.portfolio.split_portfolio import SplitPortfolio
from creditbench.portfolio.values.answers import ANSWERS, CALL_FAILED, Answerer
from creditbench.studies.study import PlannedStudy, StoredStudy
from creditbench.studies.tasks import Task


def answering_tasks(study: PlannedStudy) -> list[Task]:
    """The task that must be done before any other is listed, if there is one."""
    if not study.awaits_answers:
        return []
    return [Task(ANSWERING, _answer, study.settings.llm, lambda: _answering(study).questions)]


def as_if_answered(study: PlannedStudy) -> PlannedStudy:
    """For an estimate of the later tasks only: the study with its stored answers, and with any in place of the rest."""
    if not study.awaits_answers:
        return study
    cells = {
        name: own.mask(own == CALL_FAILED, np.resize(ANSWERS, len(own)))
        for name, own in _answering(study).stored().cells.items()
    }
    imagined = copy(study)
    imagined.loans, imagined.hints = _with_cells(study.loans, cells), {}
    return imagined


def _answering(study: PlannedStudy) -> Answering:
    """Any refused applicants are numbered on from the book's last row. No excluded row's text is sent."""
    portfolio, refused = study.loans.portfolio, study.loans.refused
    asked = {}
    for name, question in study.loans.schema.questions.items():
        texts = [portfolio.table[question.column].mask(portfolio.excluded).astype("str")]
        if refused is not None and name in refused.table:
            texts.append(refused.table[question.column].astype("str"))
        asked[name] = question.words, pd.concat(texts, ignore_index=True)
    return Answering(study.session(), asked)


def _answer(study: StoredStudy) -> None:
    answered = _answering(study).ask()
    if len(failed := answered.failed):
        raise StoppedError(str(Message("answers-failed", rows=len(failed), cause=answered.first_error, row=failed[0])))
    loans = _with_cells(study.loans, answered.cells)
    loans = _audited(loans, study.settings.split, answerer_of(study.session()), answered)
    loans.check_usable()
    study.store.runs.replace_loans(study.id, study.record.portfolio_id, loans)
    study.loans = loans


def _with_cells(loans: SplitPortfolio, cells: dict[str, pd.Series]) -> SplitPortfolio:
    table, refused = loans.portfolio.table.copy(deep=False), loans.refused
    for name, own in cells.items():
        answers = as_answers(own)
        table[name] = answers.array[: len(table)]
        if refused is not None and name in refused.table:
            refused = replace(refused, table=refused.table.assign(**{name: answers.array[len(table) :]}))
    return replace(loans, portfolio=replace(loans.portfolio, table=table), refused=refused)


def _audited(loans: SplitPortfolio, split: SplitSettings, answerer: Answerer, answered: Answered) -> SplitPortfolio:
    """The first audit saw only blanks in these columns. An answer can leak, or stand in for a protected column."""
    schema, questions = loans.schema, loans.schema.questions
    audited, found = audit(loans.portfolio, loans.partition, split)
    columns = []
    for before, after in zip(schema.columns, audited, strict=True):
        if after.question:
            columns.append(after.replace(question=after.question.replace(answered_by=answerer)))
        else:
            columns.append(before)
    findings = [
        *(finding for finding in schema.findings if finding.column not in questions),
        *(finding for finding in found if finding.column in questions),
        *map(Finding.of, _doubts(loans, answered)),
    ]
    schema = schema.replace(columns=columns, findings=findings)
    return replace(loans, portfolio=replace(loans.portfolio, schema=schema))


def _doubts(loans: SplitPortfolio, answered: Answered) -> list[Message]:
    doubts = []
    if len(rows := answered.steered):
        doubts.append(Message("instructions-not-shown", rows=len(rows), row=rows[0]))
    for name, question in loans.schema.questions.items():
        if len(given := loans.portfolio.table[name].dropna().unique()) == 1:
            doubts.append(Message("answers-all-alike", column=name, question=question.words, answer=given[0]))
    return doubts
