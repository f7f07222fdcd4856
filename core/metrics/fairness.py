"""A scorer's results group by group. Errors are about defaults; parity and opportunity about approval."""

from typing import Any

import numpy as np
import pandas as pd

from creditbench.metrics.calibration import calibration_gap
from creditbench.metrics.estimate import (
    Benchmark,
    Estimate,
    Floats,
    Labels,
    Weights,
    bad_rate,
    difference,
    ratio,
    share,
    weights_at,
    why_no_ranking,
)
from creditbench.metrics.ranking import auc, auc_gap, placements

FOUR_FIFTHS = 0.8
SMALL_GROUP = 30
# One applicant more or less would swing a smaller group's rate by over a tenth.
FEWEST_TO_COMPARE = 10
_FEW_OF_AN_OUTCOME = 5
_DECISION_FIGURES = ("approval_rate", "good_approved", "fpr", "fnr", "calibration_gap")


def subgroups(
    outcomes: Labels, scores: Floats, groups: pd.Series, declined: Labels | float | None, weights: Weights = None
) -> pd.DataFrame:
    """One row for each group, however small. Gaps are against the largest group, and ratios the best-treated.

    `declined` marks those who are not approved, or is the PD from which they are not. It is None for scores that are
    no probabilities.
    """
    scored = ~np.isnan(scores)
    if isinstance(declined, int | float):
        declined = scores >= declined
    all_codes = groups.cat.codes.to_numpy()
    outcomes = outcomes[scored].astype(np.int64)
    scores = scores[scored]
    codes = all_codes[scored]
    weights = weights_at(weights, scored)
    if why_no_ranking(outcomes):
        overall = np.zeros(len(scores))
    else:
        overall = placements(outcomes, scores, weights)
    rows = []
    for code in np.unique(all_codes):
        member = codes == code
        own_weights = weights_at(weights, member)
        own_declined = None if declined is None else declined[scored][member]
        n = int(member.sum())
        bad = int(outcomes[member].sum())
        rows.append(
            {
                "group": groups.cat.categories[code],
                "n": n,
                "small": n < SMALL_GROUP or min(bad, n - bad) < _FEW_OF_AN_OUTCOME,
                "default_rate": bad_rate(outcomes[member], own_weights, "no scored rows"),
                "auc": auc(outcomes[member], scores[member], own_weights),
                "auc_gap": auc_gap(outcomes, scores, member, overall, weights),
                **_decisions(outcomes[member], scores[member], own_declined, own_weights),
            }
        )
    reference = max(rows, key=lambda row: row["n"])
    table = pd.DataFrame([row | _against(row, reference) for row in rows])
    return table.assign(impact_ratio=_impact_ratios(table))


def _decisions(outcomes: Labels, pds: Floats, declined: Labels | None, weights: Weights) -> dict[str, Estimate]:
    if declined is None:
        return dict.fromkeys(_DECISION_FIGURES, Estimate.undefined("not a probability"))
    approved = declined == 0
    good = outcomes == 0
    bad = outcomes == 1
    return {
        "approval_rate": share(approved, weights, "no scored rows"),
        "good_approved": share(approved[good], weights_at(weights, good), "no good loans"),
        "fpr": share(~approved[good], weights_at(weights, good), "no good loans"),
        "fnr": share(approved[bad], weights_at(weights, bad), "no bad loans"),
        "calibration_gap": calibration_gap(outcomes, pds, weights),
    }


def _against(row: dict[str, Any], reference: dict[str, Any]) -> dict[str, Estimate]:
    if row is reference:
        return dict.fromkeys(("parity_gap", "opportunity_gap"), Estimate.undefined(Benchmark.GROUP.value))
    return {
        "parity_gap": difference(row["approval_rate"], reference["approval_rate"]),
        "opportunity_gap": difference(row["good_approved"], reference["good_approved"]),
    }


def comparable(table: pd.DataFrame) -> pd.DataFrame:
    """The groups that are large enough to be called best or worst treated; all of them, if under two are."""
    large = table[table["n"] >= FEWEST_TO_COMPARE]
    return large if len(large) > 1 else table


def _impact_ratios(table: pd.DataFrame) -> list[Estimate]:
    best = _extremes(comparable(table)["approval_rate"])[1]
    ratios = [ratio(own, best, "nobody is approved") for own in table["approval_rate"]]
    return [
        Estimate(1.0) if own is best and own.value else found
        for own, found in zip(table["approval_rate"], ratios, strict=True)
    ]


def disparities(table: pd.DataFrame) -> dict[str, Estimate]:
    """The best-treated of the `comparable` groups against the worst-treated one."""
    table = comparable(table)
    lowest, highest = _extremes(table["approval_rate"])
    return {
        "statistical_parity": difference(highest, lowest),
        "equal_opportunity": difference(*_extremes(table["good_approved"])[::-1]),
        "adverse_impact_ratio": ratio(lowest, highest, "nobody is approved"),
    }


def _extremes(estimates: pd.Series) -> tuple[Estimate, Estimate]:
    defined = sorted((e for e in estimates if e.value is not None), key=lambda estimate: estimate.value)
    if len(defined) < 2:
        return (Estimate.undefined("fewer than two groups to compare"),) * 2
    return defined[0], defined[-1]
