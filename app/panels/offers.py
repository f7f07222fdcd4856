"""The terms of offers: what a default and a loan cost, each grade's rate and limit, and what they amount to."""

import math
from typing import Any

import pandas as pd
import streamlit as st

from creditbench.app.widgets import forms, state, tables, text
from creditbench.app.widgets.drafts import Draft, discard_button
from creditbench.lending.policy import Policy
from creditbench.lending.policy_change import PolicyChange
from creditbench.workbench import policies
from creditbench.workbench.model import Model
from creditbench.workbench.pricing import Pricing

_SHARES = {
    "lgd": "Loss given default, %",
    "cost_of_funds": "Cost of funds, % a year",
    "running_cost": "Running cost, % a year",
}


def offers(model: Model) -> None:
    """Edit the terms. The tables show them as they are typed, and nothing changes until they are put to use."""
    draft, proposed = Draft.of(f"offers {model.run} {model.scorer}"), model.policy
    typed = _costs(model, draft) | _rates_and_limits(model.policy, draft)
    with text.errors_shown_here():
        if draft.edits:
            proposed = state.of_model(policies.proposed_policy, model, PolicyChange(**typed))
    found = state.of_model(Pricing.of, model, proposed) if proposed.makes_offers else None
    with st.container(horizontal=True):
        if st.button("Use these terms", type="primary", disabled=proposed == model.policy):
            model.save_policy(proposed)
            draft.discard()
            st.rerun()
        proposals = _proposals(found) if found else {}
        st.button(
            "Fill in the break-even rates", on_click=draft.edits.update, args=(proposals,), disabled=not proposals
        )
        discard_button(draft)
    if found is None:
        text.aside("State the loss given default and both costs, and each grade's break-even rate is proposed.")
        return
    if proposed != model.policy:
        text.note("The figures below are for the terms as typed, which are not in use yet.")
    _evidence(found)


def frozen_terms(policy: Policy) -> None:
    """A version's terms, which can only be read."""
    table = pd.DataFrame(policy.grades.items(), columns=["grade", "pd_up_to"])
    table["rate"] = table["grade"].map(policy.rates)
    table["limit"] = table["grade"].map(policy.limits)
    tables.figures(table, "terms")
    if policy.lgd is not None:
        text.aside(f"Expected losses rest on a loss given default of {policy.lgd:.1%}.")


def _costs(model: Model, draft: Draft) -> dict[str, Any]:
    stored, typed = model.policy, {}
    *places, for_months, for_amount = st.columns(len(_SHARES) + 2, vertical_alignment="bottom")
    for place, (name, caption) in zip(places, _SHARES.items(), strict=True):
        typed[name] = _percent(place, caption, getattr(stored, name), draft, name)
    explanation = "The months within which a default was counted. By default, the run's performance window, or 12."
    months = for_months.number_input(
        "A PD covers, months", 1, 600, None, help=explanation, **draft.input("months", stored.pd_months)
    )
    with for_amount:
        numbers = forms.number_columns(model.study.loans.portfolio)
        amount = forms.optional("Amount asked for", numbers, **draft.input("amount", stored.amount_column))
    return typed | {"pd_months": months, "amount_column": amount}


def _rates_and_limits(stored: Policy, draft: Draft) -> dict[str, Any]:
    rates, limits = {}, {}
    with st.container(horizontal=True):
        for grade in stored.grades:
            place, name = st.container(width=160), text.label(grade)
            rates[grade] = _percent(place, f"Rate for {name}, %", stored.rates.get(grade), draft, f"rate {grade}")
            saved = draft.input(f"limit {grade}", stored.limits.get(grade))
            limits[grade] = place.number_input(f"Limit for {name}", 0.0, None, None, 100.0, "%.2f", **saved)
    return {"rates": _filled(rates), "limits": _filled(limits)}


def _percent(place: Any, caption: str, stored: float | None, draft: Draft, name: str) -> str | None:
    """It is returned with its sign, as a share over 100% must be."""
    saved = draft.input(name, stored and round(100 * stored, 10))
    typed = place.number_input(caption, 0.0, None, None, 0.5, "%g", **saved)
    return None if typed is None else f"{typed}%"


def _filled(by_grade: dict[str, Any]) -> dict[str, Any]:
    return {grade: value for grade, value in by_grade.items() if value is not None}


def _proposals(found: Pricing) -> dict[str, float]:
    """The break-even rates as edits of the draft, in percent and rounded up."""
    rates = found.break_even.set_index("grade")["break_even_rate"].dropna()
    return {f"rate {grade}": math.ceil(round(10_000 * rate, 6)) / 100 for grade, rate in rates.items()}


def _evidence(found: Pricing) -> None:
    text.warn(*found.cautions)
    st.caption("Break-even rates, on held-out training rows")
    tables.figures(found.break_even, "break-even")
    text.aside(found.assumptions)
    text.finding(found.verdict)
    if len(found.by_grade):
        tables.figures(found.by_grade, "offers-by-grade")
    if len(found.by_group):
        st.caption("What each protected group is offered, on the test rows")
        tables.figures(found.by_group, "offers-by-group")
