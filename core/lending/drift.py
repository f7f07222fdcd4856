"""Traffic lights for how far a distribution, or a model's performance, has moved."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import chdtri

from creditbench.binning.bins import Bins
from creditbench.estimators.encoding import common_levels
from creditbench.metrics.calibration import calibration_gap
from creditbench.metrics.estimate import (
    Estimate,
    Floats,
    Weights,
    bad_rate,
    difference,
    each_weight,
    effective_rows,
    weights_at,
)
from creditbench.metrics.grades import default_test
from creditbench.metrics.ranking import auc, gini
from creditbench.metrics.stability import psi
from creditbench.options import Options
from creditbench.portfolio.groups import band_edges
from creditbench.portfolio.rare_values import coarse, shared_texts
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
_FROM_THE_DEFAULT_TEST = ("bad_rows", "loans", "bad", "expected_bad", "jeffreys_p", "mean_pd")


class Spread(Options):
    """How the values of `rows` reference rows fell into bins. With weights, `rows` is their effective number."""

    bins: Bins
    counts: tuple[float, ...]
    rows: int

    @classmethod
    def of(cls, values: pd.Series, weights: Weights = None, bins: Bins | None = None) -> "Spread":
        """Count the values in the given bins, or else in tenths or by the commonest categories."""
        if bins is None:
            bins = _usual_bins(values)
        counts = np.bincount(bins.positions(values), weights, len(bins))
        rows = len(values) if weights is None else round(effective_number(np.asarray(weights)))
        return cls(bins=bins, counts=counts.tolist(), rows=rows)

    def counts_of(self, later: pd.Series, weights: Weights = None) -> NDArray[np.intp]:
        """How other values fall into the same bins."""
        return np.bincount(self.bins.positions(later), weights, len(self.bins))

    def shift(self, later: pd.Series, weights: Weights = None) -> dict[str, Any]:
        """The PSI of other values, the PSI that chance would give, and its light."""
        before, after = np.array(self.counts), self.counts_of(later, weights)
        later_rows = effective_number(each_weight(weights, len(later)))
        # An empty bin counts as half a row, which must not depend on the unit that the weights are in.
        index = psi(before * (self.rows / before.sum()), after * (later_rows / after.sum()))
        by_chance = chdtri(max(((before + after) > 0).sum() - 1, 1), 0.01) * (1 / self.rows + 1 / later_rows)
        limits = {"green": PSI_AMBER, "unclear": by_chance, "amber": PSI_RED}
        light = next((light for light, limit in limits.items() if index < limit), "red")
        return {"psi": index, "psi_by_chance": by_chance, "light": light}

    def shares(self, later: pd.Series, weights: Weights = None) -> pd.DataFrame:
        """Each bin's share of the reference and of other values. Bins that neither fills are left out."""
        before, after = np.array(self.counts), self.counts_of(later, weights)
        shares = {"bin": self.bins.labels, "share_then": before / before.sum(), "share_now": after / after.sum()}
        return pd.DataFrame(shares)[before + after > 0]


def effective_number(weights: Floats) -> float:
    """How many rows of equal weight would tell as much as these."""
    return float(weights.sum() ** 2 / (weights @ weights))


def column_bins(values: pd.Series) -> Bins:
    """The usual bins, with no category or edge that could point to a borrower."""
    bins = _usual_bins(values)
    if bins.edges is None:
        return bins.keeping(shared_texts(values))[0]
    if values.nunique() < 2:
        return bins
    return Bins(edges=np.unique(coarse(bins.edges, values.dropna())).tolist())


def _usual_bins(values: pd.Series) -> Bins:
    if not pd.api.types.is_float_dtype(values):
        return Bins(groups=[[level] for level in common_levels(values, 2 * _BINS)])
    edges = band_edges(values.to_numpy(), _BINS)
    if not len(edges) and values.notna().any():
        # A constant gets a bin of its own, so that a move to either side shows.
        edges = np.array([np.nextafter(values.max(), -np.inf), values.max()])
    return Bins(edges=edges.tolist())


def _light(change: Estimate, is_amber: bool, is_red: bool) -> str | None:
    if change.value is None:
        return None
    if is_red and (change.above(0) or change.below(0)):
        return "red"
    return "amber" if is_amber else "green"


def performance(y: Outcomes, pds: Floats, run_auc: Estimate, weights: Weights = None) -> dict[str, Any]:
    """Ranking and calibration on the rows that have both an outcome and a score, each with its light."""
    known = (y >= 0) & ~np.isnan(pds)
    y, pds, weights = y[known], pds[known], weights_at(weights, known)
    area, gap, rate = auc(y, pds, weights), calibration_gap(y, pds, weights), bad_rate(y, weights)
    change = difference(area, run_auc)
    tested: dict[str, Any] = {"bad": 0, "expected_bad": 0.0, "jeffreys_p": None, "mean_pd": np.nan}
    if len(y):
        tested = default_test(y, pds, weights)
    fall, apart = -(change.value or 0), abs(gap.value or 0)
    times = times_apart(rate.value or 0, tested["mean_pd"], effective_rows(y, weights))
    return {
        "labelled": len(y),
        "auc": area,
        "gini": gini(area),
        "auc_change": change,
        "auc_light": _light(change, fall >= AUC_AMBER, fall >= AUC_RED),
        "default_rate": rate,
        **{name: tested[name] for name in _FROM_THE_DEFAULT_TEST if name in tested},
        "calibration_gap": gap,
        "calibration_light": _light(
            gap, apart >= GAP_AMBER or times >= RATIO_AMBER, apart >= GAP_RED or times >= RATIO_RED
        ),
    }


def times_apart(rate: float, mean_pd: float, loans: float) -> float:
    """Half a default is added to each side, so that none against a fraction of one raises no alarm."""
    return (max(rate, mean_pd) * loans + 0.5) / (min(rate, mean_pd) * loans + 0.5)
