"""A scorecard's prior: an LLM's beliefs about the columns, checked against how the columns move together."""

import numpy as np
import pandas as pd

from creditbench.estimators.card.factors import Factor, total_log_odds
from creditbench.metrics.calibrators import MODEST_SPREAD
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.dictionary import Direction

# How far a correlation of 1 with the other factors' verdict moves a belief, before it is squeezed to -1 to 1.
_PULL = 3.0
# Correlations count half at this many rows.
_HALFWAY_ROWS = 50
_CLEAR_CORRELATION = 0.2


def with_direction(factor: Factor, belief: float, enforced: Direction | None = None) -> Factor:
    """`belief` runs from -1 (more is surely safer) to 1 (more is surely riskier)."""
    return factor.replace(belief=belief, enforced=enforced, prior=(belief * factor.rank_scores()).tolist())


def with_level_risks(factor: Factor, risks: Floats) -> Factor:
    """`risks` has one value for each level, and NaN for a level that nobody was asked about."""
    known = np.isfinite(risks)
    if known.any():
        centred = np.where(known, risks - risks[known].mean(), 0)
    else:
        centred = np.zeros(len(risks))
    return factor.replace(prior=factor.centred(centred).tolist())


def settled(factors: list[Factor], X: pd.DataFrame) -> list[Factor]:
    """The factors with their priors checked against each other, and scaled to a modest spread. No outcome is used.

    Signs of trouble tend to come together. So a column that rises with what all other factors call risk is
    likely a sign of risk itself. A sure belief outweighs that, and an unsure one gives way.
    """
    bins = [factor.bins(X[factor.name]) for factor in factors]
    total = total_log_odds([factor.prior for factor in factors], bins, len(X))
    factors = [_checked(factor, own, total) for factor, own in zip(factors, bins, strict=True)]
    spread = total_log_odds([factor.prior for factor in factors], bins, len(X)).std()
    scale = MODEST_SPREAD / max(spread, 1)
    return [factor.replace(prior=(scale * np.array(factor.prior)).tolist()) for factor in factors]


def _checked(factor: Factor, bins: np.ndarray, total: Floats) -> Factor:
    if factor.belief is None or factor.enforced or factor.may_be_codes:
        return factor
    own, others = factor.rank_scores()[bins], total - np.array(factor.prior)[bins]
    if own.std() < 1e-9 or others.std() < 1e-9:
        return factor
    support = np.corrcoef(own, others)[0, 1] * len(own) / (len(own) + _HALFWAY_ROWS)
    belief = float(np.tanh(np.arctanh(np.clip(factor.belief, -0.999, 0.999)) + _PULL * support))
    is_opposed = support * factor.belief < 0 and abs(support) > _CLEAR_CORRELATION
    return with_direction(factor, belief).replace(is_out_of_line=bool(is_opposed))
