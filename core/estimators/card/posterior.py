"""From a scorecard's prior and the labels to its log-odds: a Bayesian logistic model over the bins.

A factor's log-odds are its prior times a trust shared by all factors, plus a slope of its own, plus bends
from bin to bin. Each part has a normal prior. Few labels can only move the trust, which even reverses a
wrong prior quickly; many labels shape every bin. How far the parts may move is chosen by the evidence.
"""

from itertools import product

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import softmax

from creditbench.estimators.card.factors import Positions, PriorFactor, total_prior
from creditbench.metrics.calibration import fit_logistic
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.sample.sample import Sample
from creditbench.portfolio.sample.target import Outcomes

_INTERCEPT_SPREAD = 3.0
# The mean and spread of the trust: in a sound prior, and in one that may be wrong.
_TRUST = (1.0, 0.4)
_DISTRUST = (0.0, 1.0)
# How likely a wrong prior is taken to be. One or two defaults can mislead, so they are given less say.
_LEAST_DOUBT = 0.1
_MOST_DOUBT = 0.2
_LOANS_FOR_A_FULL_SAY = 5
_OWN_SPREADS = (0.15, 0.4)
_BENDS = (0.3, 1.0)
_BLANK_SPREAD = 2.5
_LEVEL_SPREAD = 1.5
_ROWS_THAT_SETTLE_IT = 3000


def _basis(factor: PriorFactor, bend: float) -> Floats:
    """A row for each bin, and a column for each standard normal term that moves the factor."""
    size = factor.bins.size
    alone = np.eye(len(factor.bins))
    gaps = [alone[at] * _BLANK_SPREAD for at in range(size, factor.bins.blank + 1) if factor.counts[at]]
    if not factor.is_ordered:
        terms = [factor.centred(level * _LEVEL_SPREAD) for level in np.eye(size)]
    else:
        steps = np.arange(size) > np.arange(size - 1)[:, None]
        terms = [factor.rank_scores(), *(factor.centred(step * bend * 2 / np.sqrt(size)) for step in steps)]
    return np.column_stack([*terms, *gaps] or [np.zeros(len(alone))])


def _say(y: Outcomes) -> float:
    """From 0 to 1: how far these labels may overrule the prior, by the count of the scarcer outcome."""
    return min(np.bincount(y, minlength=2).min() / _LOANS_FOR_A_FULL_SAY, 1.0)


def _unsureness(factor: PriorFactor) -> float:
    """From 0 to 1: how unsure the LLM was of the factor, and so how readily it follows the labels."""
    if factor.belief is None:
        return 0.0
    return 1 - abs(factor.belief)


def _fit(
    factors: list[PriorFactor],
    positions: Positions,
    sample: Sample,
    offset: Floats,
    trust: tuple[float, ...],
    own: float,
    bend: float,
) -> tuple[list[Floats], float]:
    """Each factor's log-odds by bin under one choice of spreads, and the log of that choice's evidence."""
    mean, spread, chance = trust
    y = sample.y
    weights = sample.evidence_weights
    priors = [np.array(factor.prior) for factor in factors]
    bases = [own * (1 + _say(y) * _unsureness(factor)) * _basis(factor, bend) for factor in factors]
    prior_score = total_prior(factors, positions, len(y))
    shared = np.column_stack([np.full(len(y), _INTERCEPT_SPREAD), spread * prior_score])
    design = np.hstack([shared, *(basis[rows] for basis, rows in zip(bases, positions, strict=True))])
    offset = offset + mean * prior_score
    terms, covariance = fit_logistic(design, y.astype(float), offset, np.eye(design.shape[1]), weights)
    score = design @ terms + offset
    log_posterior = weights @ (y * score - np.logaddexp(0, score)) - terms @ terms / 2
    own_terms = np.split(terms[2:], np.cumsum([basis.shape[1] for basis in bases]))
    log_odds = [(mean + spread * terms[1]) * p + b @ t for p, b, t in zip(priors, bases, own_terms, strict=False)]
    return log_odds, float(log_posterior + np.linalg.slogdet(covariance)[1] / 2 + np.log(chance))


def _averaged(factors: list[PriorFactor], positions: Positions, sample: Sample, offset: Floats) -> list[Floats]:
    """Average the fits over the choices of spread, weighted by Laplace's approximation of their evidence."""
    doubt = max(_LEAST_DOUBT, _MOST_DOUBT * _say(sample.y))
    trusts = [(*_TRUST, 1 - doubt), (*_DISTRUST, doubt)]
    choices = list(product(trusts, _OWN_SPREADS, _BENDS))
    if len(sample) > _ROWS_THAT_SETTLE_IT:
        choices = list(product(trusts[1:], _OWN_SPREADS[1:], _BENDS))
    fits = [_fit(factors, positions, sample, offset, *choice) for choice in choices]
    weights = softmax([log_evidence for _, log_evidence in fits])
    return [weights @ np.array(each) for each in zip(*(log_odds for log_odds, _ in fits), strict=True)]


def learn_log_odds(factors: list[PriorFactor], positions: Positions, sample: Sample, base: float) -> list[Floats]:
    """Return each factor's log-odds by bin, given the labelled rows and the log-odds of their `base` rate.

    Factors with an enforced direction are made monotone, and the others are then fitted around them.
    """
    offset = np.full(len(sample), base)
    log_odds = _averaged(factors, positions, sample, offset)
    for index, factor in enumerate(factors):
        if factor.enforced:
            ranges = list(factor.bands or range(factor.bins.size))
            weights = np.array(factor.counts)[ranges] + 1e-9
            monotone = isotonic_regression(log_odds[index][ranges], weights=weights, increasing=factor.enforced == "+")
            log_odds[index][ranges] = monotone.x
            offset += log_odds[index][positions[index]]
    free = [index for index, factor in enumerate(factors) if not factor.enforced]
    if 0 < len(free) < len(factors):
        refitted = _averaged([factors[i] for i in free], [positions[i] for i in free], sample, offset)
        for index, values in zip(free, refitted, strict=True):
            log_odds[index] = values
    return log_odds
