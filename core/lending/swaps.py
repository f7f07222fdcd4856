"""Swap sets: who is approved by one way of deciding, by a second, by both or by neither."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from creditbench.metrics.estimate import Floats, Weights, bad_rate, each_weight, weights_at
from creditbench.metrics.grades import ON_THE_LIMIT
from creditbench.portfolio.sample.target import UNLABELLED, Outcomes

BOTH = "approved by both"
SWAPPED_OUT = "swapped out"
SWAPPED_IN = "swapped in"
NEITHER = "approved by neither"


def swap_sets(by_first: NDArray[np.bool_], by_second: NDArray[np.bool_]) -> NDArray[np.str_]:
    """Name each applicant's set, from whom each way approves. Someone swaps in if only the second approves them."""
    return np.select([by_first & by_second, by_first, by_second], [BOTH, SWAPPED_OUT, SWAPPED_IN], NEITHER)


def approved_by_rival(scores: Floats, approved: NDArray[np.bool_], weights: Floats) -> NDArray[np.bool_]:
    """Mark whom a rival score approves, if it takes as many as it can without more than are `approved`.

    A higher score is riskier. Applicants with equal scores are all taken or all left.
    """
    safest_first = np.argsort(scores)
    room = weights[approved].sum() * (1 + ON_THE_LIMIT)
    taken = np.searchsorted(np.cumsum(weights[safest_first]), room, side="right")
    first_left_out = np.append(scores[safest_first], np.inf)[taken]
    return scores < first_left_out


def swap_table(sets: NDArray[np.str_], outcomes: Outcomes, weights: Weights, **pds: Floats) -> pd.DataFrame:
    """Give each set's number of rows `n`, its `share`, its `bad_rate`, and its mean of each of the named `pds`.

    All but `n` follow the weights. The bad rate is of those whose outcome is known.
    """
    loans = each_weight(weights, len(sets))
    rows = []
    for name in (BOTH, SWAPPED_OUT, SWAPPED_IN, NEITHER):
        members = sets == name
        judged = members & (outcomes != UNLABELLED)
        row = {"set": name, "n": int(members.sum()), "share": loans[members].sum() / (loans.sum() or np.nan)}
        for column, values in pds.items():
            row[column] = np.average(values[members], weights=loans[members]) if members.any() else np.nan
        row["bad_rate"] = bad_rate(outcomes[judged], weights_at(weights, judged), "no outcomes")
        rows.append(row)
    return pd.DataFrame(rows)
