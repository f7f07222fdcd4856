"""A scorecard's prior: an LLM's beliefs about the columns, checked against how the columns move together."""

import numpy as np
import pandas as pd

from creditbench.estimators.card.factors import PriorFactor, total_prior
from creditbench.metrics.calibrators import MODEST_SPREAD
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.dictionary import Direction

# How far a correlation of 1 with the other factors' verdict moves a belief, before it is squeezed to -1 to 1.
_PULL = 3.0
# Correlations count half at this many rows.
_HALFWAY_ROWS = 50
_CLEAR_CORRELATION = 0.2


def with_direction(factor: PriorFactor, belief: float, enforced: Direction | None = None) -> PriorFactor:
    """Give the factor a prior that follows `belief`, from -1 (more is surely safer) to 1 (more is surely riskier)."""
    return factor.replace(belief=belief, enforced=enforced, prior=(belief * factor.rank_scores()).tolist())


def with_level_risks(factor: PriorFactor, risks: Floats) -> PriorFactor:
    """Give the factor a prior from each category's risk, which is NaN where nobody was asked about it."""
    known = np.isfinite(risks)
    centred = np.zeros(len(risks))
    if known.any():
        centred[known] = risks[known] - risks[known].mean()
    return factor.replace(prior=factor.centred(centred).tolist())


def settled(factors: list[PriorFactor], X: pd.DataFrame) -> list[PriorFactor]:
    """The factors with their priors checked against each other, and scaled to a modest spread. No outcome is used.

    Signs of trouble tend to come together. So a column that rises with what all other factors call risk is
    likely a sign of risk itself. A sure belief outweighs that, and an unsure one gives way.
    """
    positions = [factor.bins.positions(X[factor.name]) for factor in factors]
    total = total_prior(factors, positions, len(X))
    factors = [_checked(factor, own, total) for factor, own in zip(factors, positions, strict=True)]
    spread = total_prior(factors, positions, len(X)).std()
    scale = MODEST_SPREAD / max(spread, 1)
    return [factor.replace(prior=(scale * np.array(factor.prior)).tolist()) for factor in factors]


def _checked(factor: PriorFactor, positions: np.ndarray, total: Floats) -> PriorFactor:
    if factor.belief is None or factor.enforced or factor.may_be_codes:
        return factor
    own = factor.rank_scores()[positions]
    others = total - np.array(factor.prior)[positions]
    if own.std() < 1e-9 or others.std() < 1e-9:
        return factor
    support = np.corrcoef(own, others)[0, 1] * len(own) / (len(own) + _HALFWAY_ROWS)
    belief = float(np.tanh(np.arctanh(np.clip(factor.belief, -0.999, 0.999)) + _PULL * support))
    is_opposed = support * factor.belief < 0 and abs(support) > _CLEAR_CORRELATION
    return with_direction(factor, belief).replace(is_out_of_line=bool(is_opposed))
