"""Folds for cross-validation, which keep each borrower whole and never look ahead in time."""

import numpy as np

from creditbench.portfolio.sample.target import UNLABELLED, Outcomes
from creditbench.portfolio.split import Rows, fold_numbers

# The positions to fit on, and the positions to hold out.
Fold = tuple[Rows, Rows]


def shuffled_folds(outcomes: Outcomes, groups: Rows, count: int, seed: int) -> list[Fold]:
    """Stratified by outcome, with every group whole. Unlabelled rows are fitted on, and never held out."""
    fold = np.where(outcomes == UNLABELLED, -1, fold_numbers(outcomes, groups, count, seed))
    return _usable([(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(count)], outcomes)


def forward_folds(outcomes: Outcomes, groups: Rows, periods: Rows, count: int) -> list[Fold]:
    """The latest first. The earliest loans are never held out, because nothing comes before them."""
    is_labelled = outcomes != UNLABELLED
    if not is_labelled.any():
        return []
    starts = np.unique(np.quantile(periods[is_labelled], np.arange(1, count + 1) / (count + 1), method="higher"))
    folds = []
    for start, end in zip(starts, [*starts[1:], np.inf], strict=True):
        is_earlier = periods < start
        is_new_borrower = ~np.isin(groups, groups[is_earlier])
        is_held = is_labelled & is_new_borrower & (periods >= start) & (periods < end)
        folds.append((np.flatnonzero(is_earlier), np.flatnonzero(is_held)))
    return _usable(folds[::-1], outcomes)


def _usable(folds: list[Fold], outcomes: Outcomes) -> list[Fold]:
    return [(fit, held) for fit, held in folds if len(held) and {0, 1} <= set(np.unique(outcomes[fit]))]
