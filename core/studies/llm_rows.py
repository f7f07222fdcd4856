"""Which test rows an LLM scores. Every other scorer is tested on all of them."""

import numpy as np

from creditbench.metrics.drawn import Mask
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.split import Rows, balanced_order, stratified_order
from creditbench.studies.study import PlannedStudy


def llm_queue(study: PlannedStudy) -> Rows:
    """Its rows, in the order of asking. Bad and good take turns, so every start is balanced and more extend fewer."""
    loans, settings = study.loans, study.settings
    return loans.test[balanced_order(loans.outcomes(loans.test), settings.split.seed)[: settings.llm_rows]]


def llm_rows(study: PlannedStudy) -> Rows:
    """Its rows, in the file's order."""
    return np.sort(llm_queue(study))


def drawn(study: PlannedStudy, rows: Rows) -> Mask | None:
    """Marks these among the test rows, as results store it: None stands for all of them."""
    marks = np.isin(study.loans.test, rows)
    return None if marks.all() else marks


def rows_drawn(study: PlannedStudy, marks: Mask | None) -> Rows:
    """The reverse of `drawn`."""
    return study.loans.test if marks is None else study.loans.test[marks]


def on_test_rows(study: PlannedStudy, pds: Floats) -> Floats:
    """From a PD for each of the `llm_rows` to one for each test row, or NaN. It may have a row for each repeat."""
    spread = np.full((*pds.shape[:-1], len(study.loans.test)), np.nan)
    spread[..., np.searchsorted(study.loans.test, llm_rows(study))] = pds
    return spread


def some_llm_rows(study: PlannedStudy, size: int | None) -> Rows:
    """At most `size` of the `llm_rows`, with both outcomes in the book's proportion for as long as they last."""
    queue = _in_proportion(study)
    return np.sort(queue[np.isin(queue, llm_rows(study))][:size])


def typical_llm_rows(study: PlannedStudy, size: int) -> Rows:
    """As `some_llm_rows`, but they end where the proportion would, so that they need no weights."""
    queue = _in_proportion(study)[:size]
    return np.sort(queue[np.logical_and.accumulate(np.isin(queue, llm_rows(study)))])


def _in_proportion(study: PlannedStudy) -> Rows:
    test = study.loans.test
    return test[stratified_order(study.loans.outcomes(test), study.settings.split.seed, each_first=True)]
