"""Two or three columns that give the outcome away together, as a sum paid does beside the sum that was due.

Honest predictors add up: each says a little, and their plain sum says about as much as any formula of them.
A leak of this kind lies in a difference, a ratio or a product, which says far more than that sum.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from creditbench.portfolio.audit.leakage import auc_alone
from creditbench.portfolio.audit.observed import Numbers, Observed, auc, auc_by_chance
from creditbench.portfolio.sample.target import Outcomes

_MOST_COLUMNS = 200
_SHORTLIST = 6
_RIDGE = 1e-4
_ABOVE_THE_BEST, _ABOVE_THE_SUM = 0.15, 0.1
# A third column must add this much to be named.
_THIRD_COLUMN = 1.2


@dataclass(frozen=True)
class Combination:
    """The columns, their AUC together, and the highest that any of them has alone."""

    members: list[Observed]
    auc: float
    alone: float


def telling_combination(scored: Sequence[Observed], outcomes: Outcomes) -> Combination | None:
    """The strongest leaking combination of the numbers and the yes/no columns, if there is any."""
    columns = [each for each in scored if each.is_ordered or each.distinct == 2][:_MOST_COLUMNS]
    chance = auc_by_chance(outcomes)
    if len(columns) < 2 or chance > 0.5:
        return None
    centred = outcomes - outcomes.mean()
    found = []
    for positions, values, formula in _formulas(columns, centred):
        area = auc(formula, outcomes)
        plain_sum = values @ (centred @ values)
        if area - max(0.5, auc(plain_sum, outcomes)) < max(_ABOVE_THE_SUM, chance):
            continue
        members = [columns[position] for position in positions]
        alone = max(auc_alone(pd.Series(member.numbers), outcomes) for member in members)
        if area - alone >= max(_ABOVE_THE_BEST, chance):
            found.append(Combination(members, area, alone))
    return max(found, key=lambda combination: combination.auc, default=None)


def _formulas(columns: Sequence[Observed], centred: Numbers) -> Iterator[tuple[list[int], Numbers, Numbers]]:
    """The likeliest formula on each scale: its columns' positions, their values, and its score for each row."""
    numbers = np.column_stack([each.numbers for each in columns])
    ranks = _standardized(np.column_stack([each.ranks for each in columns]))
    limits = np.array([np.quantile(each.filled, [0.005, 0.995]) for each in columns]).T
    # A difference of logarithms is a ratio. This logarithm takes zeros and negative numbers too.
    logarithms = np.arcsinh(numbers / [_smallest_step(each) for each in columns])
    for table in (ranks, _standardized(numbers.clip(*limits)), _standardized(logarithms)):
        positions, weights = _best_difference(table, centred)
        yield positions, table[:, positions], table[:, positions] @ weights
    products = np.triu(ranks.T @ (ranks * centred[:, None]), 1)
    first, second = divmod(int(np.abs(products).argmax()), len(columns))
    yield [first, second], ranks[:, [first, second]], products[first, second] * ranks[:, first] * ranks[:, second]


def _smallest_step(number: Observed) -> float:
    sizes = np.abs(number.filled[number.filled != 0])
    return max(float(np.quantile(sizes, 0.01)), 1e-9)


def _standardized(table: Numbers) -> Numbers:
    """With a mean of 0, which a blank takes too, and a variance of 1."""
    centred = np.nan_to_num(table - np.nanmean(table, axis=0))
    return centred / np.maximum(centred.std(axis=0), 1e-12)


def _best_difference(table: Numbers, centred: Numbers) -> tuple[list[int], Numbers]:
    """The columns whose regression explains the most beyond what each explains alone, and their weights."""
    between = table.T @ table / len(table) + _RIDGE * np.eye(table.shape[1])
    with_outcome = centred @ table / len(table)

    def weights(positions: list[int]) -> Numbers:
        return np.linalg.solve(between[np.ix_(positions, positions)], with_outcome[positions]).astype(float)

    def excess(positions: list[int]) -> float:
        alone = with_outcome[positions]
        return float(weights(positions) @ alone - alone @ alone) / _THIRD_COLUMN ** (len(positions) - 2)

    shortlist = _shortlist(between, with_outcome)
    best = max((list(few) for size in (2, 3) for few in combinations(shortlist, size)), key=excess)
    return best, weights(best)


def _shortlist(between: Numbers, with_outcome: Numbers) -> list[int]:
    """By backward elimination, which keeps columns that are of use only beside each other."""
    kept, inverse = list(range(len(with_outcome))), np.linalg.inv(between)
    while len(kept) > _SHORTLIST:
        losses = (inverse @ with_outcome[kept]) ** 2 / inverse.diagonal()
        least = int(losses.argmin())
        inverse = inverse - np.outer(inverse[least], inverse[least]) / inverse[least, least]
        inverse = np.delete(np.delete(inverse, least, axis=0), least, axis=1)
        del kept[least]
    return kept
