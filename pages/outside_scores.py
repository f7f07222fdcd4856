"""Validate scores that are already in a file."""

import streamlit as st

from creditbench.app.widgets import forms, runs, state, text
from creditbench.studies.kinds.evaluation import whole_book
from creditbench.studies.settings import EvaluationSettings

heading, choice = st.columns([2, 3], vertical_alignment="bottom")
heading.title("Outside scores", anchor=False)
with choice:
    portfolio = state.portfolio(state.select_portfolio())
if portfolio.schema.target is None:
    state.empty("Scores cannot be judged without outcomes.", "portfolio", "Choose a target column")
text.aside(
    "Validate your current score, a bureau's or any other, on all labelled rows. Scores from 0 to 1 are taken as "
    "probabilities; others get ranking figures only. The results open on the Validate screens."
)
numbers = [column.name for column in portfolio.schema.columns if column.kind == "number" and column.role != "target"]
first, second, third = st.columns([2, 2, 1])
riskier = first.multiselect("Scores where higher is riskier", numbers)
safer = second.multiselect("Scores where higher is safer", [name for name in numbers if name not in riskier])
with third:
    threshold = forms.percent("Decline from a PD of", 0.5, 0.1, 99.9)
if riskier or safer:
    settings = EvaluationSettings(scores=riskier + safer, higher_is_safer=safer, threshold=threshold)
    runs.start_button(whole_book(portfolio), settings, "Evaluate")
