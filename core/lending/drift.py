"""Traffic lights for how far a distribution, or a model's performance, has moved."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtri

from creditbench.estimators.encoding import common_levels, level_codes
from creditbench.metrics.calibration import calibration_gap
from creditbench.metrics.estimate import Estimate, Floats, Weights, difference, proportion
from creditbench.metrics.ranking import auc
from creditbench.metrics.stability import psi
from creditbench.portfolio.groups import band_edges
from creditbench.portfolio.sample.target import Outcomes

PSI_AMBER, PSI_RED = 0.1, 0.25
AUC_AMBER, AUC_RED = 0.03, 0.05
GAP_AMBER, GAP_RED = 0.02, 0.05
# Where defaults are rare, they can double within a gap of two points.
RATIO_AMBER, RATIO_RED = 1.25, 1.5
THRESHOLDS = (
    f"PSI is amber from {PSI_AMBER} and red from {PSI_RED}, but unclear if samples this small would show as much by "
    f"chance one time in a hundred. A fall in AUC is amber from {AUC_AMBER} and red from {AUC_RED}. Calibration is "
    f"amber once mean PD and default rate are {GAP_AMBER} apart or one is {RATIO_AMBER} times the other, and red from "
    f"{GAP_RED} or {RATIO_RED} times. AUC and calibration turn red only if the change's interval excludes zero."
)
_BINS = 10


def _bin_counts(reference: pd.Series, later: pd.Series, weights: Weights) -> tuple[np.ndarray, np.ndarray]:
    """The bins come from the reference alone, with one for blanks and one for unseen categories."""
    if pd.api.types.is_float_dtype(reference):
        edges = band_edges(reference.to_numpy(), _BINS)
        if not len(edges) and reference.notna().any():
            edges = np.array([np.nextafter(reference.max(), -np.inf), reference.max()])
        codes = [np.where(side.isna(), len(edges) + 1, np.searchsorted(edges, side)) for side in (reference, later)]
        size = len(edges) + 2
    else:
        levels = common_levels(reference, 2 * _BINS)
        codes, size = [level_codes(side, levels) for side in (reference, later)], len(levels) + 2
    return np.bincount(codes[0], weights, size), np.bincount(codes[1], minlength=size)


def shift(reference: pd.Series, later: pd.Series, weights: Weights = None) -> dict[str, Any]:
    """One column's PSI, the PSI that chance would give, and its light. The weights are the reference's."""
    before, after = _bin_counts(reference, later, weights)
    index = psi(before, after)
    by_chance = chdtri(max(((before + after) > 0).sum() - 1, 1), 0.01) * (1 / len(reference) + 1 / len(later))
    limits = {"green": PSI_AMBER, "unclear": by_chance, "amber": PSI_RED}
    light = next((light for light, limit in limits.items() if index < limit), "red")
    return {"psi": index, "psi_by_chance": by_chance, "light": light}


def _light(change: Estimate, is_amber: bool, is_red: bool) -> str | None:
    if change.value is None:
        return None
    if is_red and (change.above(0) or change.below(0)):
        return "red"
    return "amber" if is_amber else "green"


def performance(y: Outcomes, pds: Floats, run_auc: Estimate) -> dict[str, Any]:
    """Ranking and calibration on the rows that have both an outcome and a score, each with its light."""
    known = (y >= 0) & ~np.isnan(pds)
    y, pds = y[known], pds[known]
    area, gap = auc(y, pds), calibration_gap(y, pds)
    change = difference(area, run_auc)
    fall, apart, times = -(change.value or 0), abs(gap.value or 0), _times_apart(y.sum(), pds.sum())
    return {
        "labelled": len(y),
        "auc": area,
        "auc_change": change,
        "auc_light": _light(change, fall >= AUC_AMBER, fall >= AUC_RED),
        "default_rate": proportion(y.sum(), len(y)),
        "mean_pd": pd.Series(pds).mean(),
        "calibration_gap": gap,
        "calibration_light": _light(
            gap, apart >= GAP_AMBER or times >= RATIO_AMBER, apart >= GAP_RED or times >= RATIO_RED
        ),
    }


def _times_apart(observed: float, expected: float) -> float:
    """Half a default is added to each, so that none against a fraction of one raises no alarm."""
    return (max(observed, expected) + 0.5) / (min(observed, expected) + 0.5)
