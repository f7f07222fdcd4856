"""A cut-off in points. A policy holds it as a PD, and the model's scale leads from the one to the other."""

import math

import numpy as np
from scipy.special import expit, logit

from creditbench.errors import InputError
from creditbench.lending.policy import Policy
from creditbench.messages import Message
from creditbench.models.credit_model import CreditModel

_DECIMALS = 10
# Nearer to 0 or 1, the PDs of neighbouring scores are too close together to be told apart in every export.
_SMALLEST_PD = 1e-6


def cutoff_points(model: CreditModel, policy: Policy) -> float | None:
    """The lowest score that is approved. None without a cut-off, and for one that approves every score or none."""
    if policy.cutoff is None or not 0 < policy.approves_below < policy.cutoff < 1:
        return None
    score = float(model.scaling.score(logit(policy.approves_below)))
    if model.has_whole_points:
        return math.floor(score) + 1
    return round(score, 1)


def cutoff_at(model: CreditModel, points: float) -> float:
    """The cut-off that approves a score of that many points, and none lower. Raises for one far off the scale."""
    cutoff = _pd_at(model, points)
    if not _SMALLEST_PD < cutoff < 1 - _SMALLEST_PD:
        raise InputError(str(Message("points-off-the-scale", points=points, **dict(model.scaling))))
    return cutoff


def _pd_at(model: CreditModel, points: float) -> float:
    # Half way between two whole scores, no other program's rounding can move either across it.
    limit = math.ceil(points) - 0.5 if model.has_whole_points else points
    pd = float(expit(model.scaling.log_odds(np.array(limit))))
    # A PD on the cut-off is not approved, so the cut-off lies a hair above.
    return round(pd + 10**-_DECIMALS, _DECIMALS)


def is_set_in_points(model: CreditModel, policy: Policy) -> bool:
    """Whether the cut-off is the very one that its own points give, as it is if it was stated in them."""
    points = cutoff_points(model, policy)
    return points is not None and policy.cutoff == _pd_at(model, points)


def both_ways(model: CreditModel, policy: Policy) -> str:
    """The cut-off as a PD and in points, such as `4.8% (600 points)`. It takes a cut-off."""
    points = cutoff_points(model, policy)
    return f"{policy.cutoff:.1%}" if points is None else f"{policy.cutoff:.1%} ({points:g} points)"


def in_points(model: CreditModel, policy: Policy) -> list[Message]:
    """Say what the cut-off is in points, if it can be said."""
    points = cutoff_points(model, policy)
    return [] if points is None else [Message("cutoff-in-points", points=points)]
