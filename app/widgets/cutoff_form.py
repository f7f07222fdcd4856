"""The inputs for a lending cut-off. None of them starts with a number that the lender has not given."""

from typing import Any

import streamlit as st

from creditbench.app.widgets import forms, state, text
from creditbench.app.widgets.drafts import Draft
from creditbench.lending.cutoff_points import both_ways, cutoff_points, is_set_in_points
from creditbench.lending.policy import Policy
from creditbench.lending.policy_change import PolicyChange
from creditbench.workbench import cutoffs, policies
from creditbench.workbench.model import Model

_GOALS = {
    "profit": "Highest profit",
    "approval-rate": "An approval rate",
    "bad-rate": "A highest bad rate",
    "fixed": "A fixed PD",
    "points": "A score in points",
}
_DIGITS = 8


def cutoff_form(model: Model) -> Policy:
    """The policy as it would be with what is typed, and a button that puts it to use."""
    draft = Draft.of(f"cut-off {model.run} {model.scorer}")
    proposed = model.policy
    typed = _changes(model, draft)
    with text.errors_shown_here():
        proposed = state.of_model(policies.proposed_policy, model, PolicyChange(**typed))
    if proposed.cutoff is None:
        text.aside("Say what to choose the cut-off by, and fill in what that needs.")
    elif proposed == model.policy:
        text.aside(f"The cut-off of {both_ways(model.credit_model, proposed)} is in use for new applicants.")
    elif st.button("Use this cut-off", type="primary"):
        model.save_policy(proposed)
        draft.discard()
        st.rerun()
    return proposed


def _changes(model: Model, draft: Draft) -> dict[str, Any]:
    """The inputs. Returns the fields of a `PolicyChange` for what differs from the stored policy."""
    stored = model.policy
    first, second, third = st.columns([2, 3, 2])
    with first:
        goal = _goal(model, draft)
    with second:
        request = _what_the_goal_needs(goal, model, draft)
    with third:
        limit = stored.referral_limit and min(stored.referral_limit, 1)
        end = _percent("Refer up to a PD of", limit, draft, "refer", "Nobody is referred for their PD")
    with st.expander("Profit, and the true default rate"):
        changes = _differing(_economics(model, goal, draft), stored)
    if goal == "points":
        is_asked_for = stored.goal != "fixed" or request["cutoff_points"] != cutoff_points(model.credit_model, stored)
    else:
        is_asked_for = stored.cutoff is None or bool(_differing(request, stored))
    if goal not in ("fixed", "points") and not is_asked_for:
        caption = "Choose the cut-off again, for the policy as it is now"
        is_asked_for = st.checkbox(caption, **draft.input("again", False))
    if is_asked_for and None not in request.values():
        return changes | request | {"refer_up_to": end}
    if end != _as_typed(limit):
        changes["refer_up_to"] = end
    return changes


def _goal(model: Model, draft: Draft) -> str | None:
    goals = list(_GOALS)
    stored: str | None = None if model.policy.cutoff is None else model.policy.goal
    if not cutoffs.can_choose(model):
        goals, stored = ["fixed", "points"], "fixed"
    if stored == "fixed" and is_set_in_points(model.credit_model, model.policy):
        stored = "points"
    return st.selectbox("Choose by", goals, format_func=_GOALS.__getitem__, **draft.input("goal", stored))


def _what_the_goal_needs(goal: str | None, model: Model, draft: Draft) -> dict[str, Any]:
    stored = model.policy
    if goal == "points":
        points = draft.input("points", cutoff_points(model.credit_model, stored))
        typed = st.number_input("Approve from a score of", value=None, step=1.0, format="%g", **points)
        return {"cutoff_points": typed}
    request: dict[str, Any] = {"goal": goal}
    if goal == "fixed":
        request["cutoff"] = _percent("Approve below a PD of", stored.cutoff, draft, "cutoff")
    elif goal == "profit":
        request |= _gain_and_loss(stored, draft)
    elif goal:
        value = stored.goal_value if goal == stored.goal else None
        request["goal_value"] = _percent("Target", value, draft, f"target {goal}")
    return request


def _gain_and_loss(stored: Policy, draft: Draft) -> dict[str, Any]:
    left, right = st.columns(2)
    with left:
        gain = _percent("Gain on a good loan", stored.gain, draft, "gain", highest=1000.0)
    with right:
        loss = _percent("Loss on a bad loan", stored.loss, draft, "loss", highest=1000.0)
    return {"gain": gain, "loss": loss}


def _economics(model: Model, goal: str | None, draft: Draft) -> dict[str, Any]:
    stored = model.policy
    typed = {} if goal == "profit" else _gain_and_loss(stored, draft)
    left, right = st.columns(2)
    with left:
        numbers = forms.number_columns(model.study.loans.portfolio)
        amount = forms.optional("Of the amount in", numbers, **draft.input("amount", stored.amount_column))
    with right:
        rate = _percent("True default rate", stored.true_default_rate, draft, "true rate", "As in the file")
    return typed | {"amount_column": amount, "true_default_rate": rate}


def _percent(
    caption: str, stored: float | None, draft: Draft, name: str, placeholder: str = "", highest: float = 100.0
) -> float | None:
    in_percent = stored and round(100.0 * stored, _DIGITS)
    return forms.percent(caption, None, 0.0, highest, placeholder=placeholder, **draft.input(name, in_percent))


def _differing(typed: dict[str, Any], stored: Policy) -> dict[str, Any]:
    return {name: value for name, value in typed.items() if value != _as_typed(getattr(stored, name))}


def _as_typed(value: object) -> object:
    """As an input gives it back."""
    return round(value, _DIGITS) if isinstance(value, float) else value
