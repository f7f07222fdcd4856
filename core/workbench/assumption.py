"""How a cut-off depends on the assumption about refused applicants."""

import numpy as np
import pandas as pd

from creditbench.errors import InputError
from creditbench.lending import goals
from creditbench.lending.policy import Policy
from creditbench.messages import Message
from creditbench.studies.refused.comparison import Comparison
from creditbench.workbench.cutoffs import training_applicants
from creditbench.workbench.model import Model
from creditbench.workbench.refused import assumed_odds

_ODDS_TRIED = (1.0, 1.5, 2.0, 3.0, 4.0, 6.0)
_GOALS_THAT_MOVE = ("profit", "bad-rate")


def odds_table(model: Model, policy: Policy) -> pd.DataFrame:
    """For several odds of the refused, the cut-off that they would call for, on held-out training rows.

    That is the one for the policy's goal or, where the goal takes no outcomes, the one that keeps the bad rate of the
    approved. It is blank where none does. The table is empty without a cut-off, or without refused applicants.
    """
    stated = assumed_odds(model)
    if stated is None or policy.cutoff is None:
        return pd.DataFrame()
    aim = policy
    if policy.goal not in _GOALS_THAT_MOVE:
        _, bad_rate = _rates(training_applicants(model, policy), policy)
        aim = policy.replace(goal="bad-rate", goal_value=np.nan_to_num(bad_rate))
    rows = []
    for odds in sorted({*_ODDS_TRIED, stated}):
        training = training_applicants(model, policy, odds)
        moved = policy if odds == stated and aim is not policy else _with_the_cutoff(aim, training)
        approval_rate, bad_rate = _rates(training, moved)
        rows.append(
            {
                "odds": odds,
                "assumed": odds == stated,
                "inferred_bad_rate": Comparison.required(model.study).bad_rate(odds),
                "cutoff": np.nan if moved.cutoff is None else moved.cutoff,
                "approval_rate": approval_rate,
                "bad_rate": bad_rate,
                "bad_rate_if_kept": _rates(training, policy)[1],
            }
        )
    return pd.DataFrame(rows)


def odds_caption(policy: Policy, table: pd.DataFrame) -> Message:
    """What the cut-offs of an `odds_table` were chosen for."""
    if policy.goal in _GOALS_THAT_MOVE:
        return Message("odds-by-goal")
    return Message("odds-by-bad-rate", rate=table.loc[table["assumed"], "bad_rate"].item())


def _with_the_cutoff(aim: Policy, training: pd.DataFrame) -> Policy:
    try:
        return aim.replace(cutoff=goals.cutoff_for(aim, training))
    except InputError:
        return aim.replace(cutoff=None)


def _rates(training: pd.DataFrame, policy: Policy) -> tuple[float, float]:
    """The approval rate, and the bad rate of the approved."""
    approved = training[~training["flagged"] & (training["pd"] < policy.approves_below)]
    if approved.empty:
        return 0.0, np.nan
    return approved["weight"].sum() / training["weight"].sum(), np.average(approved["bad"], weights=approved["weight"])
