"""A later file against the run."""

import pandas as pd
import streamlit as st

from creditbench.app.charts import lending
from creditbench.app.widgets import runs, tables, text
from creditbench.app.widgets.applicants import progress_bar, scorer_and_file
from creditbench.lending.monitoring import THRESHOLDS

study = runs.header("Monitoring", needs_models=True)
text.aside("Upload later applicants to see what has drifted. With their outcomes, performance is checked too.")
if not (chosen := scorer_and_file(study, "monitoring", with_reasons=False)):
    st.stop()
desk, file = chosen
if desk.scorer == "llm" and not st.toggle("Score this file with the LLM"):
    st.stop()
with progress_bar(study):
    found = desk.monitor(file)
text.finding(found.verdict)
text.warn(*found.warnings)
if found.failed:
    # Any click draws the page again, which asks for whatever is not stored.
    st.button("Resume", type="primary", icon=":material/play_arrow:")
text.aside(THRESHOLDS)
if found.training_rows:
    text.aside(f"{found.training_rows:,} of these rows were training rows, and count with their out-of-fold scores.")

left, right = st.columns(2)
with left:
    st.subheader("Drift by column", anchor=False)
    tables.chart(lending.drift(found.features.head(25), "name"), found.features, "drift")
with right:
    st.subheader("Approval rates", anchor=False)
    tables.figures(found.approvals, "approval-rates")
if found.performance:
    st.subheader("Against the run", anchor=False)
    tables.figures(pd.DataFrame([found.performance]), "performance")
if len(found.months):
    st.subheader("By month", anchor=False)
    tables.figures(
        found.months,
        "months",
        ["month", "n", "psi", "light", "approval_rate", "auc", "auc_light", "calibration_gap", "calibration_light"],
    )
