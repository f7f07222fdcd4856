"""AUC and its variance by DeLong's method."""

import math

import numpy as np
import pandas as pd

from creditbench.metrics.estimate import Estimate, Floats, Labels, proportion, why_no_ranking


def placements(outcomes: Labels, scores: Floats) -> Floats:
    """For each loan, the share of loans with the other outcome that it is ranked rightly against."""
    bad = outcomes == 1
    level = np.unique(scores, return_inverse=True)[1]
    bads, goods = np.bincount(level, bad), np.bincount(level, ~bad)
    goods_below = (np.cumsum(goods) - goods / 2) / goods.sum()
    bads_above = 1 - (np.cumsum(bads) - bads / 2) / bads.sum()
    return np.where(bad, goods_below[level], bads_above[level])


def standard_error(outcomes: Labels, components: Floats) -> float:
    """NaN unless each outcome has two loans."""
    sides = [components[outcomes == 1], components[outcomes == 0]]
    if min(map(len, sides)) < 2:
        return math.nan
    return math.sqrt(sum(side.var(ddof=1) / len(side) for side in sides))


def auc(outcomes: Labels, scores: Floats) -> Estimate:
    """Rows without a score are left out."""
    scored = ~np.isnan(scores)
    outcomes, scores = outcomes[scored], scores[scored]
    if reason := why_no_ranking(outcomes):
        return Estimate.undefined(reason)
    components = placements(outcomes, scores)
    value = float(components[outcomes == 1].mean())
    if value in (0.0, 1.0):
        # DeLong's variance is zero here, which would claim certainty from a handful of loans.
        fewer = min(int(outcomes.sum()), int((outcomes == 0).sum()))
        return proportion(value * fewer, fewer)
    return Estimate.normal(value, standard_error(outcomes, components), 0, 1)


def gini(area: Estimate) -> Estimate:
    """Twice the AUC, minus one."""
    if area.value is None:
        return area
    if area.low is None or area.high is None:
        return Estimate(2 * area.value - 1)
    return Estimate(2 * area.value - 1, 2 * area.low - 1, 2 * area.high - 1)


def auc_gap(outcomes: Labels, scores: Floats, member: Labels, overall: Floats) -> Estimate:
    """A group's AUC minus that of all rows, whose placements are `overall`."""
    if reason := why_no_ranking(outcomes[member]):
        return Estimate.undefined(reason)
    own = placements(outcomes[member], scores[member])
    own_auc, overall_auc = own[outcomes[member] == 1].mean(), overall[outcomes == 1].mean()
    counts, own_counts = np.bincount(outcomes), np.bincount(outcomes[member])
    influence = overall_auc - overall
    influence[member] += (own - own_auc) * (counts / own_counts)[outcomes[member]]
    if own_counts.min() > 1:
        error = standard_error(outcomes, influence)
    else:
        error = math.nan
    return Estimate.normal(own_auc - overall_auc, error, -1, 1)


def overlapping_difference(first: pd.DataFrame, second: pd.DataFrame) -> tuple[Estimate, float | None]:
    """The difference of two AUCs, and its two-sided p-value, by DeLong's method.

    Each table has `bad` and `score`. Rows with the same label are the same loan, so all, some or none may be shared.
    """
    areas, influences = [], []
    for table in (first.dropna(), second.dropna()):
        outcomes = table["bad"].to_numpy()
        if reason := why_no_ranking(outcomes):
            return Estimate.undefined(reason), None
        components, counts = placements(outcomes, table["score"].to_numpy()), np.bincount(outcomes)[outcomes]
        if counts.min() < 2:
            return Estimate.undefined("too few loans"), None
        areas.append(components[outcomes == 1].mean())
        influences.append(pd.Series((components - areas[-1]) / np.sqrt(counts * (counts - 1)), table.index))
    gap, error = areas[0] - areas[1], math.sqrt((influences[0].sub(influences[1], fill_value=0) ** 2).sum())
    return Estimate.normal(gap, error, -1, 1), math.erfc(abs(gap) / error / math.sqrt(2)) if error > 0 else 1.0


def roc_points(outcomes: Labels, scores: Floats, most: int = 400) -> pd.DataFrame:
    """The ROC curve, thinned to at most that many points."""
    level = np.unique(-scores, return_inverse=True)[1]
    rates = {
        name: np.concatenate([[0], np.cumsum(np.bincount(level, outcomes == side))]) / (outcomes == side).sum()
        for name, side in (("fpr", 0), ("tpr", 1))
    }
    points = pd.DataFrame(rates)
    return points.iloc[np.unique(np.linspace(0, len(points) - 1, most).round().astype(int))]
