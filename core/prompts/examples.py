"""Choosing few-shot examples from training rows. The choice for more shots extends that for fewer."""

from itertools import cycle

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from creditbench.portfolio.groups import BLANK
from creditbench.portfolio.split import Rows, stratified_order


def stratified_examples(outcomes: NDArray[np.integer], shots: int, seed: int) -> Rows:
    """Positions in the book's proportion of outcomes, with both outcomes among the first two."""
    return stratified_order(outcomes, seed, each_first=True)[:shots]


def balanced_examples(outcomes: NDArray[np.integer], groups: pd.Series, shots: int, seed: int) -> Rows:
    """The groups take turns, and the outcomes follow the stratified order as far as each group allows."""
    order = stratified_order(outcomes, seed, each_first=True)
    names = groups.astype("str").to_numpy()[order]
    free = np.ones(len(order), dtype=bool)
    chosen = []
    for wanted, group in zip(outcomes[order[:shots]], cycle(sorted(set(names) - {BLANK}) or [BLANK]), strict=False):
        fit = free * (1 + 2 * (names == group) + (outcomes[order] == wanted))
        chosen.append(best := int(np.argmax(fit)))
        free[best] = False
    return order[chosen]


def similar_examples(pool: pd.DataFrame, applicants: pd.DataFrame, shots: int) -> list[Rows]:
    """For each applicant the nearest rows, nearest last: by rank in each number, and equality in the rest."""
    own: list[np.ndarray] = []
    theirs: list[np.ndarray] = []
    for name, values in pool.items():
        if pd.api.types.is_float_dtype(values):
            scale = np.sort(values.dropna().to_numpy())
            for side, numbers in ((own, values.to_numpy()), (theirs, applicants[name].to_numpy(float))):
                side.append(np.where(np.isnan(numbers), -1, np.searchsorted(scale, numbers) / max(len(scale), 1)))
        else:
            levels = pd.Index(values.dropna().astype(object).unique())
            own.append(levels.get_indexer(values.astype(object)))
            theirs.append(levels.get_indexer(applicants[name].astype(object)))
    positions = np.column_stack(own)
    distances = (np.minimum(np.abs(positions - row), 1).sum(axis=1) for row in np.column_stack(theirs))
    return [np.argsort(distance, kind="stable")[:shots][::-1] for distance in distances]
