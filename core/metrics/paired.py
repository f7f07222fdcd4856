"""Tests of two scorers on the same applicants."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr, chdtrc

from creditbench.metrics.estimate import Z_95, Estimate, Floats, Labels, Weights, variance, weights_at, why_no_ranking
from creditbench.metrics.ranking import area_of, placements, standard_error, two_sided_p

_FEW_DISCORDANT_PAIRS = 25
# With fewer loans of either outcome, DeLong's interval is too narrow to rule anything out.
_FEWEST_TO_RULE_OUT = 10


@dataclass(frozen=True)
class DeLong:
    """A difference of AUCs on `n` shared loans, with its Z and two-sided p."""

    n: int
    difference: Estimate
    z: float | None = None
    p: float | None = None
    gap_ruled_out: float | None = None
    """Any gap beyond this, either way, lies outside the interval. None if there are too few loans to say."""


def delong(outcomes: Labels, first: Floats, second: Floats, weights: Weights = None) -> DeLong:
    """The first AUC minus the second, on the rows that both scored."""
    both = ~np.isnan(first) & ~np.isnan(second)
    outcomes = outcomes[both]
    weights = weights_at(weights, both)
    n = int(both.sum())
    if reason := why_no_ranking(outcomes):
        return DeLong(n, Estimate.undefined(reason))
    components = placements(outcomes, first[both], weights) - placements(outcomes, second[both], weights)
    gap, error = area_of(outcomes, components, weights), standard_error(outcomes, components, weights)
    if error < 1e-12 and abs(gap) < 1e-12:
        return DeLong(n, Estimate(0.0, 0.0, 0.0), 0.0, 1.0)
    if not error >= 1e-12:
        return DeLong(n, Estimate(gap))
    p = two_sided_p(gap / error)
    ruled_out = None
    if min(outcomes.sum(), n - outcomes.sum()) >= _FEWEST_TO_RULE_OUT:
        # Rounded up, so that the three decimals that are shown never claim more than the interval does.
        ruled_out = math.ceil(1000 * (abs(gap) + Z_95 * error)) / 1000
    return DeLong(n, Estimate.normal(gap, error, -1, 1), gap / error, p, ruled_out)


def mcnemar(first_right: Labels, second_right: Labels, weights: Weights = None) -> float:
    """McNemar's p-value for two scorers being right equally often.

    It is exact for few discordant pairs, and else chi-squared with Edwards' correction. Weights make it a score test.
    """
    if weights is not None and (first_right != second_right).any():
        leads = first_right.astype(float) - second_right
        return float(chdtrc(1, (leads @ np.asarray(weights)) ** 2 / variance(leads, weights)))
    only_first, only_second = int((first_right > second_right).sum()), int((second_right > first_right).sum())
    discordant = only_first + only_second
    if discordant < _FEW_DISCORDANT_PAIRS:
        if not discordant:
            return 1.0
        return min(1.0, 2 * float(bdtr(min(only_first, only_second), discordant, 0.5)))
    return float(chdtrc(1, (abs(only_first - only_second) - 1) ** 2 / discordant))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Adjust p-values for the number of tests, by Holm's method. None marks a test that could not be made."""
    ranked = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    running = 0.0
    for rank, (p, index) in enumerate(ranked):
        running = adjusted[index] = min(1.0, max(running, (len(ranked) - rank) * p))
    return adjusted
