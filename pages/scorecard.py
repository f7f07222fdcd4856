"""A run's cards as tables of points, and the analyst's say over their factors and bins."""

import streamlit as st

from creditbench.app.widgets import cards, forms, guesses, runs, state, text
from creditbench.app.widgets.bin_editor import bin_editor
from creditbench.estimators.registry import FROM_BELIEFS, WHOLE_CARDS
from creditbench.studies.results.cards import card_scorers, card_verdict, scorecard_of
from creditbench.studies.results.guesses import guess_warnings
from creditbench.studies.results.verdicts import scorecard_verdict
from creditbench.studies.settings import RunSettings

study = runs.header("Scorecard", needs_models=True).of_kind(RunSettings)
if not (names := card_scorers(study)):
    state.empty("This run has no card yet. Include the WoE card, the scorecard or the hybrid.", "new_run", "New run")
name = names[0]
if len(names) > 1:
    name = forms.scorer_select(names, "Card")

if name in WHOLE_CARDS:
    text.finding(card_verdict(study, name))
else:
    text.finding(scorecard_verdict(study, scorecard_of(study)))

if name in FROM_BELIEFS:
    for factor in scorecard_of(study).factors_:
        if factor.objection:
            text.warn(f"The data contradicts the prior on {factor.label}: {factor.objection}.")
    doubts = guess_warnings(study)
    text.warn(*doubts)
    with st.expander("The LLM's guesses about the columns", expanded=bool(doubts)):
        guesses.confirmation_table(study)

if name in WHOLE_CARDS:
    points, editor = st.tabs(["Points", "Edit the bins"], key="card tab", on_change="rerun")
    with points:
        cards.saved_card(study, name)
    if editor.open:
        with editor:
            bin_editor(study, name)
else:
    cards.smooth_card(study, name)
