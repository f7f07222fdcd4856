"""Fitting one of a run's scorers again, on other columns."""

from collections.abc import Collection

import numpy as np

from creditbench.estimators.base import Params, Scorer
from creditbench.estimators.registry import tags_of
from creditbench.metrics.estimate import Floats
from creditbench.studies.fitting import new_scorer, training_sample, with_inferred
from creditbench.studies.settings import RunSettings
from creditbench.studies.study import StoredStudy

# For a run none of whose own scorers suits a refit.
FALLBACK_SCORER = "logistic"


def refitted(study: StoredStudy[RunSettings], name: str, columns: list[str], params: Params | None) -> Scorer:
    """The scorer, fitted on the rows that the run gives it."""
    rows = study.loans.train if tags_of(name).needs_labels else study.loans.reference
    return new_scorer(study, name, params).fit_sample(with_inferred(study, training_sample(study, rows, columns)))


def pds_without(study: StoredStudy[RunSettings], name: str, left_out: Collection[str], params: Params | None) -> Floats:
    """The test rows' PDs from a fit on the run's other columns. With none, everyone has the training default rate."""
    loans, columns = study.loans, [column for column in study.columns if column not in left_out]
    if not columns:
        return np.full(len(loans.test), loans.training_rate)
    return refitted(study, name, columns, params).predict_pd(loans.portfolio.table.iloc[loans.test])
