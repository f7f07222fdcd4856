"""Whether PDs match the default rates that follow."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, logit

from creditbench.metrics.estimate import (
    Estimate,
    Floats,
    Labels,
    Weights,
    bad_rate,
    each_weight,
    variance,
    weights_at,
    why_no_ranking,
)
from creditbench.metrics.weighted import Weighted

Binning = Literal["width", "count"]
BINS = 10
NEAREST_TO_CERTAIN = 1e-6


def log_odds(pds: Floats) -> Floats:
    """The log-odds of PDs, which are first kept a millionth away from 0 and 1."""
    return logit(np.clip(pds, NEAREST_TO_CERTAIN, 1 - NEAREST_TO_CERTAIN))


def bin_index(pds: Floats, binning: Binning, weights: Weights = None) -> NDArray[np.intp]:
    """Place each PD in one of ten bins. A PD on an edge falls in the lower bin, and equal PDs share a bin."""
    steps = np.arange(1, BINS) / BINS
    if binning == "count":
        steps = Weighted.of(pds, each_weight(weights, len(pds))).quantiles(steps)
    return np.searchsorted(steps, pds)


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


def weighted_chance_ece(outcomes: Labels, pds: Floats, weights: Weights, seed: int) -> Estimate:
    """As `chance_ece`. A weight may depend on the outcome, so each bin's noise is taken from its own residuals."""
    bins = bin_index(pds, "width")
    loans = each_weight(weights, len(pds)).sum()
    spreads = np.sqrt([variance((outcomes - pds) * (bins == index), weights) for index in range(bins.max() + 1)])
    gaps = np.abs(np.random.default_rng(seed).normal(0, spreads, (1000, len(spreads)))).sum(axis=1) / loans
    return Estimate.percentile(gaps.mean(), gaps)


def reliability(outcomes: Labels, pds: Floats, weights: Weights = None, binning: Binning = "width") -> pd.DataFrame:
    """For each bin of PDs that holds a loan: its size, mean PD and default rate."""
    bins = bin_index(pds, binning, weights)
    return pd.DataFrame([_bin_row(outcomes, pds, weights, bins == index) for index in np.unique(bins)])


def _bin_row(outcomes: Labels, pds: Floats, weights: Weights, members: Labels) -> dict[str, Any]:
    weights = weights_at(weights, members)
    mean_pd = np.average(pds[members], weights=weights)
    return {"n": int(members.sum()), "mean_pd": mean_pd, "default_rate": bad_rate(outcomes[members], weights)}


def calibration_gap(outcomes: Labels, pds: Floats, weights: Weights = None) -> Estimate:
    """Mean PD minus default rate; above zero, risk is overstated."""
    rate = bad_rate(outcomes, weights, pds=pds)
    if rate.value is None or rate.low is None or rate.high is None:
        return rate
    mean = float(np.average(pds, weights=weights))
    return Estimate(mean - rate.value, mean - rate.high, mean - rate.low)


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
    prior = np.zeros((size, size)) if precision is None else precision
    weights = each_weight(weights, len(targets))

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


def slope_and_intercept(outcomes: Labels, pds: Floats, weights: Weights = None) -> tuple[Estimate, Estimate]:
    """Fit a logistic regression of the outcomes on the PDs' log-odds. Its slope is ideally 1, and its intercept 0."""
    scores = log_odds(pds)
    reason = why_no_ranking(outcomes) or ("all PDs are equal" if np.ptp(scores) < 1e-9 else "")
    if not reason:
        bad, good = scores[outcomes == 1], scores[outcomes == 0]
        if bad.min() >= good.max() or bad.max() <= good.min():
            reason = "the PDs separate the outcomes"
    if reason:
        return Estimate.undefined(reason), Estimate.undefined(reason)
    design = np.column_stack([scores, np.ones(len(scores))])
    fitted, covariance = fit_logistic(design, outcomes.astype(float), weights=each_weight(weights, len(pds)))
    errors = np.sqrt(np.abs(np.diag(covariance)))
    if weights is not None:
        # The sandwich form, because a row is one observation however many loans it stands for.
        pulls = (design @ covariance).T * (outcomes - expit(design @ fitted))
        errors = np.sqrt([variance(own, weights) for own in pulls])
    return Estimate.normal(fitted[0], errors[0]), Estimate.normal(fitted[1], errors[1])
