"""AUC and its variance by DeLong's method."""

import math

import numpy as np
import pandas as pd

from creditbench.metrics.estimate import (
    Estimate,
    Floats,
    Labels,
    Weights,
    each_weight,
    proportion,
    weights_at,
    why_no_ranking,
)


def placements(outcomes: Labels, scores: Floats, weights: Weights = None) -> Floats:
    """For each loan, the share of loans with the other outcome that it is ranked rightly against."""
    bad = outcomes == 1
    weights = each_weight(weights, len(scores))
    level = np.unique(scores, return_inverse=True)[1]
    bads = np.bincount(level, weights * bad)
    goods = np.bincount(level, weights * ~bad)
    goods_below = (np.cumsum(goods) - goods / 2) / goods.sum()
    bads_above = 1 - (np.cumsum(bads) - bads / 2) / bads.sum()
    return np.where(bad, goods_below[level], bads_above[level])


def area_of(outcomes: Labels, components: Floats, weights: Weights = None) -> float:
    """The AUC that placements give, or the difference of AUCs that differences of placements give."""
    return float(np.average(components[outcomes == 1], weights=weights_at(weights, outcomes == 1)))


def influences(outcomes: Labels, components: Floats, weights: Weights = None) -> Floats:
    """Each loan's pull on `area_of`. Their squares add up to its variance. NaN unless each outcome has two loans."""
    pulls = np.full(len(outcomes), np.nan)
    weights = each_weight(weights, len(outcomes))
    for side in (outcomes == 1, outcomes == 0):
        if (rows := side.sum()) > 1:
            shares = weights[side] / weights[side].sum()
            pulls[side] = shares * (components[side] - shares @ components[side]) * math.sqrt(rows / (rows - 1))
    return pulls


def standard_error(outcomes: Labels, components: Floats, weights: Weights = None) -> float:
    """The standard error of `area_of`. It is NaN unless each outcome has two loans."""
    return math.sqrt((influences(outcomes, components, weights) ** 2).sum())


def auc(outcomes: Labels, scores: Floats, weights: Weights = None) -> Estimate:
    """The area under the ROC curve, with DeLong's interval. Rows without a score are left out."""
    scored = ~np.isnan(scores)
    outcomes = outcomes[scored]
    scores = scores[scored]
    weights = weights_at(weights, scored)
    if reason := why_no_ranking(outcomes):
        return Estimate.undefined(reason)
    components = placements(outcomes, scores, weights)
    value = area_of(outcomes, components, weights)
    if abs(value - round(value)) < 1e-12:
        # DeLong's variance is zero here, which would claim certainty from a handful of loans.
        fewer = min(int(outcomes.sum()), int((outcomes == 0).sum()))
        return proportion(round(value) * fewer, fewer)
    return Estimate.normal(value, standard_error(outcomes, components, weights), 0, 1)


def gini(area: Estimate) -> Estimate:
    """Twice the AUC, minus one."""
    if area.value is None:
        return area
    if area.low is None or area.high is None:
        return Estimate(2 * area.value - 1)
    return Estimate(2 * area.value - 1, 2 * area.low - 1, 2 * area.high - 1)


def auc_gap(outcomes: Labels, scores: Floats, member: Labels, overall: Floats, weights: Weights = None) -> Estimate:
    """A group's AUC minus that of all rows, whose placements are `overall`."""
    if reason := why_no_ranking(outcomes[member]):
        return Estimate.undefined(reason)
    own_weights = weights_at(weights, member)
    own = placements(outcomes[member], scores[member], own_weights)
    pulls = -influences(outcomes, overall, weights)
    pulls[member] += influences(outcomes[member], own, own_weights)
    gap = area_of(outcomes[member], own, own_weights) - area_of(outcomes, overall, weights)
    return Estimate.normal(gap, math.sqrt((pulls**2).sum()), -1, 1)


def overlapping_difference(first: pd.DataFrame, second: pd.DataFrame) -> tuple[Estimate, float | None]:
    """The difference of two AUCs, and its two-sided p-value, by DeLong's method.

    Each table has `bad`, `score` and `weight`. Rows with one label are one loan, so all, some or none may be shared.
    """
    areas, pulls = [], []
    for table in (first, second):
        outcomes, weights = table["bad"].to_numpy(), table["weight"].to_numpy()
        if reason := why_no_ranking(outcomes):
            return Estimate.undefined(reason), None
        if np.bincount(outcomes).min() < 2:
            return Estimate.undefined("too few loans"), None
        components = placements(outcomes, table["score"].to_numpy(), weights)
        areas.append(area_of(outcomes, components, weights))
        pulls.append(pd.Series(influences(outcomes, components, weights), table.index))
    gap = areas[0] - areas[1]
    error = math.sqrt((pulls[0].sub(pulls[1], fill_value=0) ** 2).sum())
    return Estimate.normal(gap, error, -1, 1), two_sided_p(gap / error) if error > 0 else 1.0


def two_sided_p(z: float) -> float:
    """The chance that a standard normal value lies as far from zero as `z`, either way."""
    return math.erfc(abs(z) / math.sqrt(2))


def roc_points(outcomes: Labels, scores: Floats, weights: Weights = None, most: int = 400) -> pd.DataFrame:
    """The ROC curve, thinned to at most that many points."""
    level = np.unique(-scores, return_inverse=True)[1]
    rates = {}
    for name, side in (("fpr", 0), ("tpr", 1)):
        caught = np.cumsum(np.bincount(level, each_weight(weights, len(scores)) * (outcomes == side)))
        rates[name] = np.append(0, caught / caught[-1])
    points = pd.DataFrame(rates)
    return points.iloc[np.unique(np.linspace(0, len(points) - 1, most).round().astype(int))]
