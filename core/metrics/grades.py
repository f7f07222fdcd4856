"""A master scale: grades of PD, and whether each has had the defaults that it expected."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import betainc

from creditbench.metrics.estimate import Floats, Labels, Weights, bad_rate, each_weight, effective_loans, weights_at

# Each grade's name and its highest PD, the safest first.
Scale = Mapping[str, float]
GRADES: Scale = {"A": 0.02, "B": 0.05, "C": 0.10, "D": 0.20, "E": 0.35, "F": 0.50, "G": 1.0}
# A PD this close to a limit counts as on it. A card's PD can be exactly 5%, and another program's rounding
# must not put it on the other side.
ON_THE_LIMIT = 1e-12


def grade_limits(scale: Scale) -> list[float]:
    """The highest PD that each grade but the last takes."""
    return [highest + ON_THE_LIMIT for highest in list(scale.values())[:-1]]


def grades_of(pds: Floats, scale: Scale) -> NDArray[np.str_]:
    """Give each PD its grade. A PD on a limit has the safer grade, and a missing one has none."""
    names = np.array(list(scale))[np.searchsorted(grade_limits(scale), pds)]
    return np.where(np.isnan(pds), "", names)


def risk_grades(outcomes: Labels, pds: Floats, weights: Weights = None, scale: Scale = GRADES) -> pd.DataFrame:
    """A row for each grade that holds a loan, with its range of PDs and its `default_test`."""
    if isinstance(weights, np.ndarray) and (weights == 1).all():
        weights = None
    grades = grades_of(pds, scale)
    loans = each_weight(weights, len(pds))
    rows = []
    lowest = 0.0
    for name, highest in scale.items():
        members = grades == name
        if members.any():
            place = {"grade": name, "pd_from": lowest, "pd_up_to": highest, "share": loans[members].sum() / loans.sum()}
            rows.append(place | default_test(outcomes[members], pds[members], weights_at(weights, members)))
        lowest = highest
    return pd.DataFrame(rows)


def default_test(outcomes: Labels, pds: Floats, weights: Weights = None) -> dict[str, Any]:
    """Observed against expected defaults, with Jeffreys' test: a small p says that the PDs are too low.

    `n` counts rows, and all else follows the weights. With weights, `loans` is their sum, and `bad_rows` is given too.
    """
    counts = _counts(outcomes, pds, weights)
    if isinstance(weights, np.ndarray) and not np.ptp(weights):
        weights = None
    mean_pd = float(np.average(pds, weights=weights))
    rate = bad_rate(outcomes, weights)
    rows = effective_loans(outcomes, weights, pds)
    bad = rows * (rate.value or 0)
    return {
        "n": len(pds),
        **counts,
        "mean_pd": mean_pd,
        "default_rate": rate,
        "jeffreys_p": float(betainc(bad + 0.5, rows - bad + 0.5, mean_pd)),
    }


def _counts(outcomes: Labels, pds: Floats, weights: Weights) -> dict[str, float]:
    if weights is None:
        return {"bad": int(outcomes.sum()), "expected_bad": float(pds.sum())}
    loans = each_weight(weights, len(pds))
    return {
        "bad_rows": int(outcomes.sum()),
        "loans": float(loans.sum()),
        "bad": float(loans @ outcomes),
        "expected_bad": float(loans @ pds),
    }
