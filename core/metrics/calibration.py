"""Whether PDs match the default rates that follow."""

from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import betainc, expit, logit

from creditbench.metrics.estimate import Estimate, Floats, Labels, proportion, why_no_ranking

Binning = Literal["width", "count"]
BINS = 10
GRADES = {"A": 0.02, "B": 0.05, "C": 0.10, "D": 0.20, "E": 0.35, "F": 0.50, "G": 1.0}
_EDGE = 1e-6


def log_odds(pds: Floats) -> Floats:
    """Of PDs that are first kept a millionth away from 0 and 1."""
    return logit(np.clip(pds, _EDGE, 1 - _EDGE))


def bin_index(pds: Floats, binning: Binning) -> NDArray[np.intp]:
    """A PD on an edge falls in the lower bin, and equal PDs share a bin."""
    steps = np.arange(1, BINS) / BINS
    return np.searchsorted(steps if binning == "width" else np.quantile(pds, steps), pds)


def ece(outcomes: Labels, pds: Floats, bins: NDArray[np.intp], weights: Floats) -> Floats:
    """One value for each row of weights."""
    gaps = np.eye(BINS)[bins] * (pds - outcomes)[:, None]
    return np.abs(weights @ gaps).sum(axis=1) / len(pds)


def chance_ece(pds: Floats, seed: int) -> Estimate:
    """The mean ECE, and its 95% range, if the outcomes were drawn from these very PDs."""
    random = np.random.default_rng(seed)
    bins = bin_index(pds, "width")
    gaps = np.zeros(1000)
    for members in (pds[bins == index] for index in np.unique(bins)):
        if len(members) <= 1000:
            gaps += np.abs((random.random((len(gaps), len(members))) < members).sum(axis=1) - members.sum())
        else:
            gaps += np.abs(random.normal(0, np.sqrt((members * (1 - members)).sum()), len(gaps)))
    gaps /= len(pds)
    return Estimate.percentile(gaps.mean(), gaps)


def reliability(outcomes: Labels, pds: Floats, binning: Binning = "width") -> pd.DataFrame:
    """For each bin of PDs that holds a loan: its size, mean PD and default rate."""
    bins = bin_index(pds, binning)
    return pd.DataFrame([_bin_row(outcomes[bins == index], pds[bins == index]) for index in np.unique(bins)])


def _bin_row(outcomes: Labels, pds: Floats) -> dict[str, object]:
    return {"n": len(pds), "mean_pd": pds.mean(), "default_rate": proportion(outcomes.sum(), len(pds))}


def risk_grades(outcomes: Labels, pds: Floats) -> pd.DataFrame:
    """Jeffreys' test of each grade: a small p says that its PD is too low."""
    grade = np.searchsorted(list(GRADES.values()), pds)
    rows = []
    for index, (name, highest) in enumerate(GRADES.items()):
        if (members := grade == index).any():
            bad, n = int(outcomes[members].sum()), int(members.sum())
            p_value = float(betainc(bad + 0.5, n - bad + 0.5, pds[members].mean()))
            row = _bin_row(outcomes[members], pds[members])
            rows.append({"grade": name, "pd_up_to": highest, "bad": bad, **row, "jeffreys_p": p_value})
    return pd.DataFrame(rows)


def calibration_gap(outcomes: Labels, pds: Floats) -> Estimate:
    """Mean PD minus default rate; above zero, risk is overstated."""
    rate = proportion(outcomes.sum(), len(outcomes))
    if rate.value is None or rate.low is None or rate.high is None:
        return rate
    return Estimate(pds.mean() - rate.value, pds.mean() - rate.high, pds.mean() - rate.low)


def fit_logistic(
    design: Floats,
    targets: Floats,
    offset: Floats | float = 0.0,
    precision: Floats | None = None,
    weights: Floats | None = None,
) -> tuple[Floats, Floats]:
    """Coefficients and their covariance, by Newton's method.

    scikit-learn has no offset and no standard errors. `precision` is that of a normal prior around zero.
    """
    size = design.shape[1]
    if precision is None:
        prior = np.zeros((size, size))
    else:
        prior = precision
    if weights is None:
        weights = np.ones(len(targets))

    def loss(coefficients: Floats) -> float:
        score = design @ coefficients + offset
        return float(weights @ (np.logaddexp(0, score) - targets * score) + coefficients @ prior @ coefficients / 2)

    coefficients = np.zeros(size)
    for _ in range(100):
        pds = expit(design @ coefficients + offset)
        curvature = (design.T * (weights * pds * (1 - pds))) @ design + prior + 1e-12 * np.eye(size)
        step = np.linalg.solve(curvature, design.T @ (weights * (targets - pds)) - prior @ coefficients)
        current = loss(coefficients)
        while loss(coefficients + step) > current + 1e-9:
            step /= 2
        coefficients = coefficients + step
        if np.abs(step).max() < 1e-8:
            break
    return coefficients, np.linalg.inv(curvature)


def slope_and_intercept(outcomes: Labels, pds: Floats) -> tuple[Estimate, Estimate]:
    """Of the logistic regression of outcomes on the PDs' log-odds; ideally 1 and 0."""
    scores = log_odds(pds)
    reason = why_no_ranking(outcomes) or ("all PDs are equal" if np.ptp(scores) < 1e-9 else "")
    if not reason:
        bad, good = scores[outcomes == 1], scores[outcomes == 0]
        reason = ""
        if bad.min() >= good.max() or bad.max() <= good.min():
            reason = "the PDs separate the outcomes"
    if reason:
        return Estimate.undefined(reason), Estimate.undefined(reason)
    fitted, covariance = fit_logistic(np.column_stack([scores, np.ones(len(scores))]), outcomes.astype(float))
    errors = np.sqrt(np.abs(np.diag(covariance)))
    return Estimate.normal(fitted[0], errors[0]), Estimate.normal(fitted[1], errors[1])
