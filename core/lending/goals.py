"""The cut-off that meets a policy's goal, and whether a stored one still does.

`training` holds the judged training loans, and any applicants who were `refused`, whose `bad` is an inferred chance.
Those that are `flagged` are approved at no cut-off.
"""

import math

import pandas as pd

from creditbench.errors import InputError
from creditbench.lending.policy import Policy
from creditbench.lending.strategy import strategy_table
from creditbench.messages import Message, paragraph
from creditbench.metrics.grades import ON_THE_LIMIT

_BAD_LOANS_FOR_A_STEADY_CUTOFF = 30
# A cut-off still meets its goal if choosing it again would move the approval rate by no more than this.
_NEAR_ENOUGH = 0.02


def cutoff_for(policy: Policy, training: pd.DataFrame) -> float:
    """The cut-off that meets the policy's goal. Raises if none does, with the best that can be reached."""
    table = strategy_table(training)
    if fault := _out_of_reach(policy, table):
        raise InputError(str(fault))
    return float(_nearest(policy, table)["cutoff"])


def goal_faults(policy: Policy, training: pd.DataFrame) -> list[Message]:
    """Says so if no cut-off can meet the goal that a stored one was chosen for."""
    fault = _out_of_reach(policy, strategy_table(training))
    return [fault] if fault else []


def goal_cautions(policy: Policy, training: pd.DataFrame) -> list[Message]:
    """Says so if a stored cut-off rests on few bad loans, or if its goal now asks for another."""
    cautions, bad_loans = [], int(training["bad"][~training["refused"]].sum())
    if policy.goal in ("profit", "bad-rate") and bad_loans < _BAD_LOANS_FOR_A_STEADY_CUTOFF:
        cautions.append(Message("cutoff-by-luck", bad=bad_loans))
        if policy.break_even is not None:
            cautions[-1] = paragraph([cautions[-1], Message("break-even", even=policy.break_even)])
    table = strategy_table(training)
    if _out_of_reach(policy, table):
        return cautions
    approved = ~training["flagged"] & (training["pd"] < policy.approves_below)
    rate, best = training["weight"][approved].sum() / training["weight"].sum(), _nearest(policy, table)
    if abs(best["approval_rate"] - rate) > _NEAR_ENOUGH:
        again = {"best": best["cutoff"], "best_rate": best["approval_rate"]}
        cautions.append(Message("cutoff-off-its-goal", cutoff=policy.cutoff, rate=rate, goal=policy.goal, **again))
    return cautions


def _out_of_reach(policy: Policy, table: pd.DataFrame) -> Message | None:
    """Why no row of the strategy table meets the goal, if none does."""
    if table.empty:
        return Message("goal-without-loans")
    if policy.goal == "profit":
        return Message("goal-without-gain") if policy.break_even is None else None
    if policy.goal_value is None:
        return Message("goal-without-value", goal=policy.goal)
    most, lowest = table["approval_rate"].max(), table["bad_rate"].min()
    if policy.goal == "approval-rate" and most < policy.goal_value - ON_THE_LIMIT:
        # Rounded down, so that the rate which is named can be asked for.
        return Message("approvals-out-of-reach", value=policy.goal_value, most=math.floor(1000 * most) / 1000)
    if policy.goal == "bad-rate" and not lowest <= policy.goal_value:
        return Message("bad-rate-out-of-reach", value=policy.goal_value, lowest=lowest)
    return None


def _nearest(policy: Policy, table: pd.DataFrame) -> pd.Series:
    """The row of the strategy table that meets a goal which is within reach."""
    if policy.goal == "profit":
        return table.loc[table["profit"].idxmax()]
    if policy.goal == "approval-rate":
        return table.loc[(table["approval_rate"] - policy.goal_value).abs().idxmin()]
    return table[table["bad_rate"] <= policy.goal_value].iloc[-1]
