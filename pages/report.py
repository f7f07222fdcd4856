"""The validation report."""

import streamlit as st

from creditbench.app.report import key_findings, validation_report
from creditbench.app.widgets import forms, runs, state, text
from creditbench.studies.results.explanations import leading_scorer
from creditbench.studies.results.scores import Scores
from creditbench.workbench.desk import Desk

study = runs.header("Report", needs_models=True)
text.aside(
    "One HTML file that opens offline and prints well: findings, data, audit, tests, calibration, "
    "fairness, drivers, prompts, cut-off, limitations and a sign-off block."
)
scorer = forms.lending_scorer(study.model_names, leading_scorer(study), "Scorer to report on in depth")
st.download_button(
    "Download the report",
    lambda: validation_report(study, scorer),
    f"validation-{study.id}.html",
    "text/html",
    on_click="ignore",
    type="primary",
    icon=":material/download:",
)
st.subheader("It opens with these findings", anchor=False)
for finding in key_findings(Desk(study, scorer), state.derived(Scores.of, study)):
    text.note(finding)
