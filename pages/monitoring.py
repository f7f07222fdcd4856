"""A later file against the run."""

import pandas as pd
import streamlit as st

from creditbench.app.charts import lending
from creditbench.app.widgets import runs, tables, text
from creditbench.app.widgets.applicants import progress_bar, scorer_and_file
from creditbench.lending.drift import THRESHOLDS
from creditbench.lending.monitoring import Watch
from creditbench.portfolio.sample.target import target_values

study = runs.header("Monitoring", needs_models=True)
text.aside("Upload later applicants to see what has drifted. With their outcomes, performance is checked too.")
if not (chosen := scorer_and_file(study, "monitoring", with_reasons=False)):
    st.stop()
desk, file = chosen
if desk.scorer == "llm" and not st.toggle("Score this file with the LLM"):
    st.stop()
with st.expander("The file's date and outcome"):
    first, second, third = st.columns(3)
    dates = [column.name for column in file.portfolio.schema.columns if column.kind == "date"]
    time_column = first.selectbox("Report by the month of", dates, None, placeholder="Detect")
    target = second.selectbox("Outcome column", list(file.portfolio.cells), None, placeholder="As in the run")
    values = list(target_values(file.portfolio.cells[target]))[:100] if target else []
    bad = third.multiselect("Counts as bad", values, placeholder="As in the run")
with progress_bar(study):
    found = desk.monitor(file, Watch(time_column=time_column, target=target, bad=bad))
text.finding(found.verdict)
text.warn(*found.warnings)
if found.failed:
    # Any click draws the page again, which asks for whatever is not stored.
    st.button("Resume", type="primary", icon=":material/play_arrow:")
text.aside(THRESHOLDS)
if False:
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
    text.aside(f"Going by “{found.time_column}”.")
    tables.figures(
        found.months,
        "months",
        ["month", "n", "psi", "light", "approval_rate", "auc", "auc_light", "calibration_gap", "calibration_light"],
    )
