"""Maps from a raw score to a PD, stored as plain numbers."""

from typing import Literal

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from creditbench.messages import Message
from creditbench.metrics.calibration import fit_logistic, log_odds
from creditbench.metrics.estimate import Floats, Labels, Weights, each_weight
from creditbench.metrics.weighted import as_counts
from creditbench.options import Options

Method = Literal["platt", "isotonic"]
# The spread of log-odds over applicants for a scorer with an AUC near 0.72.
MODEST_SPREAD = 0.85


class Calibrator(Options):
    """A line in log-odds or, for isotonic regression, points to interpolate between. `n` rows were fitted on."""

    method: Method
    n: int
    slope: float
    intercept: float
    raw_points: tuple[float, ...] = ()
    calibrated_points: tuple[float, ...] = ()

    @classmethod
    def fit(
        cls, method: Method, outcomes: Labels, pds: Floats, weights: Weights = None, are_counts: bool = False
    ) -> "Calibrator":
        """Fit the map to outcomes. The PDs must be of rows that the scorer did not learn from.

        If the weights `are_counts` already, a row may be a fraction of a loan.
        """
        weights = each_weight(weights, len(pds))
        if not are_counts:
            weights = as_counts(weights)
        bad, good = weights[outcomes == 1].sum(), weights[outcomes == 0].sum()
        # Platt's softened targets keep a small, separable sample from giving PDs of 0 and 1.
        lowest = 1 / (good + 2)
        highest = (bad + 1) / (bad + 2)
        scores = log_odds(pds)
        design = np.column_stack([scores - scores.mean(), np.ones(len(scores))])
        targets = np.where(outcomes, highest, lowest)
        slope, level = fit_logistic(design, targets, precision=np.diag([1e-9, 0]), weights=weights)[0]
        slope = slope if np.ptp(scores) else 0.0
        fitted = cls(method=method, n=len(pds), slope=slope, intercept=level - slope * scores.mean())
        if method == "platt":
            return fitted
        from sklearn.isotonic import IsotonicRegression

        steps = IsotonicRegression(y_min=lowest, y_max=highest).fit(pds, outcomes, weights)
        return fitted.replace(raw_points=steps.X_thresholds_.tolist(), calibrated_points=steps.y_thresholds_.tolist())

    @classmethod
    def centring(cls, pds: Floats, rate: float, weights: Weights = None) -> "Calibrator":
        """With no outcomes: the map that makes these PDs average `rate`, and keeps their order.

        It also narrows their spread to that of a modest scorer. A language model's own log-odds would put nearly
        everyone at 0% or 100%.
        """
        scores = log_odds(pds)
        slope = MODEST_SPREAD / max(float(scores.std()), MODEST_SPREAD)
        return cls(method="platt", n=len(pds), slope=slope, intercept=intercept_for_rate(slope * scores, rate, weights))

    def apply(self, pds: Floats) -> Floats:
        """Turn raw PDs into calibrated ones. A missing score stays missing."""
        if self.method == "platt":
            return expit(self.slope * log_odds(pds) + self.intercept)
        return np.where(np.isnan(pds), np.nan, np.interp(pds, self.raw_points, self.calibrated_points))

    @property
    def reverses_ranking(self) -> bool:
        """Whether a higher raw score gives a lower PD."""
        return self.method == "platt" and self.slope < 0

    @property
    def warning(self) -> Message | None:
        """A warning if the raw scores ranked the training rows backwards, or else None."""
        if self.slope >= 0:
            return None
        if self.method == "platt":
            return Message("calibrator-reverses", rows=self.n)
        return Message("calibrator-flattens", rows=self.n)


def intercept_for_rate(scores: Floats, rate: float, weights: Weights = None) -> float:
    """The constant that makes the mean PD of these log-odds equal to the rate."""
    return float(brentq(lambda intercept: np.average(expit(scores + intercept), weights=weights) - rate, -60, 60))
