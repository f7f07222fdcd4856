"""Compare: the LLM against ML, and how far each can be trusted."""

from functools import partial

import streamlit as st

from creditbench.app.panels import (
    drivers,
    guesses,
    overview,
    questions,
    ranking,
    rationales,
    refused,
    reliability,
    subgroups,
)
from creditbench.app.panels.welcome import welcome
from creditbench.app.widgets import address, runs, state, text
from creditbench.app.widgets.frame import frame
from creditbench.app.widgets.scorers import awaited_scorers, offer_fitted_scorers
from creditbench.studies.drafts import stored_drafts
from creditbench.studies.refused.comparison import Comparison
from creditbench.studies.results.answers import answered_by
from creditbench.studies.results.llm_setup import language_model
from creditbench.studies.results.scores import Scores
from creditbench.studies.settings import RunSettings

chosen = frame("Compare")
if not (study := chosen.study):
    welcome(chosen)
runs.status(study)
if setup := state.derived(language_model, study):
    text.aside(setup)
scores = state.derived(Scores.of, study)
if not (scorer := chosen.scorer) or not scores.values:
    st.stop()
if chosen.version and not chosen.study_of_model:
    text.note(f"{chosen.version} was not frozen from this run, so these figures are not its own.")
panels = {"Verdict": partial(overview.overview, study, scores, scorer)}
if scores.is_labelled:
    panels["Ranking"] = partial(ranking.ranking, study, scores, scorer)
    panels["Reliability"] = partial(reliability.reliability, study, scores, scorer)
    panels["Subgroups"] = partial(subgroups.subgroups, study, scores, scorer)
if Comparison.of(study):
    panels["The refused"] = partial(refused.comparison, study)
if study.model_names:
    panels["Drivers"] = partial(drivers.drivers_panel, study, scorer)
    panels["Rationales"] = partial(rationales.rationales, study, scores)
if answered_by(study):
    panels["Answers"] = partial(questions.answers, study)
if stored_drafts(study):
    panels["The LLM's guesses"] = partial(guesses.confirmation_table, study.of_kind(RunSettings))
if scorer in awaited_scorers(study):
    for view in panels.keys() & {"Subgroups", "Drivers"}:
        panels[view] = partial(offer_fitted_scorers, study, scorer)
address.views("compare", panels)
