"""Scores that were made elsewhere and are already in the file."""

import numpy as np

from creditbench.errors import InputError
from creditbench.metrics.estimate import Floats
from creditbench.metrics.summary import is_probability
from creditbench.portfolio.groups import groups_by
from creditbench.portfolio.portfolio import Portfolio
from creditbench.portfolio.sample.partition import Partition, Status
from creditbench.portfolio.split_portfolio import SplitPortfolio
from creditbench.portfolio.values.cells import Cells
from creditbench.studies.payloads import OutsideScores
from creditbench.studies.settings import EvaluationSettings
from creditbench.studies.study import PlannedStudy, StoredStudy
from creditbench.studies.tasks import Task


def whole_book(portfolio: Portfolio) -> SplitPortfolio:
    """Nothing is fitted, so every labelled row is a test row."""
    labelled = np.flatnonzero(portfolio.outcomes >= 0)
    groups = np.arange(len(portfolio.outcomes))
    partition = Partition.of_rows(labelled[:0], labelled, groups, portfolio.outcomes, seed=0)
    partition.status[portfolio.excluded] = Status.EXCLUDED
    return SplitPortfolio(portfolio, partition)


def score_column(portfolio: Portfolio, name: str, higher_is_safer: bool) -> Floats:
    """Read a column of scores, turned so that higher is riskier. Percentages become probabilities."""
    column = portfolio.schema.column(name)
    cells = Cells(portfolio.text(column.name))
    values, unreadable = cells.read(column.replace(kind="number"))
    scores = values.to_numpy() / (100 if cells.numbers.unit == "%" else 1)
    if np.isnan(scores).all() or cells.counts[unreadable].sum() > 0.1 * len(scores):
        raise InputError(f"The score column {column.name!r} does not hold numbers.")
    if not higher_is_safer:
        return scores
    return 1 - scores if is_probability(scores) else -scores


def _scores(portfolio: Portfolio, settings: EvaluationSettings) -> dict[str, Floats]:
    names = [portfolio.schema.column(name).name for name in settings.scores]
    safer = [portfolio.schema.column(name).name for name in settings.higher_is_safer]
    if stray := set(safer) - set(names):
        raise InputError(f"{stray.pop()!r} is given a direction but is not among the score columns.")
    return {name: score_column(portfolio, name, name in safer) for name in names}


def check(loans: SplitPortfolio, settings: EvaluationSettings) -> None:
    """Raise if the scores cannot be judged."""
    if loans.schema.target is None:
        raise InputError("No target column is given (--target), and scores cannot be judged without outcomes.")
    _scores(loans.portfolio, settings)
    for grouping in settings.group:
        groups_by(loans.portfolio, grouping)


def tasks(study: PlannedStudy[EvaluationSettings]) -> list[Task]:
    """The one task, which stores the scores. There is nothing to fit."""
    return [Task("Reading the scores", _store_scores)]


def _store_scores(study: StoredStudy[EvaluationSettings]) -> None:
    for position, (name, scores) in enumerate(_scores(study.loans.portfolio, study.settings).items()):
        threshold = None
        if is_probability(scores):
            threshold = study.settings.threshold
        stored = OutsideScores(test=scores[study.loans.test], name=name, threshold=threshold)
        study.save(f"column/{position:04d}", stored)


def scores_as_given(study: StoredStudy[EvaluationSettings]) -> dict[str, Floats]:
    """The columns of its table of predictions. They run the way that the file's do."""
    names = _scores(study.loans.portfolio, study.settings)
    return {name: score_column(study.loans.portfolio, name, higher_is_safer=False)[study.loans.test] for name in names}
