"""Lend: decide about applicants, set and freeze the policy, keep watch, and hand the model over."""

from functools import partial

import streamlit as st

from creditbench.app.panels import applicant, batch, handover, monitoring, policy, versions
from creditbench.app.panels.welcome import welcome
from creditbench.app.widgets import address, runs
from creditbench.app.widgets.frame import frame
from creditbench.app.widgets.scorers import awaited_scorers, offer_fitted_scorers

chosen = frame("Lend")
if chosen.study:
    runs.status(chosen.study)
if not (model := chosen.model):
    versions.import_form()
    if chosen.study and chosen.scorer and chosen.scorer in awaited_scorers(chosen.study):
        offer_fitted_scorers(chosen.study, chosen.scorer)
        st.stop()
    if chosen.study:
        address.empty("There is no fitted scorer here yet.", "Set up a run", "runs", "New run")
    welcome(chosen)
study = chosen.study_of_model
address.views(
    "lend",
    {
        "One applicant": partial(applicant.applicant, model, study),
        "A file": partial(batch.score_a_file, model),
        "Log": partial(batch.log, model, study),
        "Policy": partial(policy.policy, model),
        "Versions": partial(versions.versions, model),
        "Monitoring": partial(monitoring.monitoring, model),
        "Exports and papers": partial(handover.handover, model, study),
    },
)
