"""Whether the PDs can be taken at their word."""

import streamlit as st

from creditbench.app.charts import validation
from creditbench.app.widgets import forms, runs, state, tables, text
from creditbench.metrics.grades import risk_grades
from creditbench.studies.results.scores import Scores
from creditbench.studies.results.verdicts import calibration_verdict
from creditbench.studies.settings import RunSettings

study = runs.header("Calibration", needs_outcomes=True)
scores = state.derived(Scores.of, study)
text.finding(calibration_verdict(scores))
if not scores.probabilities:
    st.stop()

left, right = st.columns(2)
with left:
    name = forms.scorer_select(name for name in scores.first_to_show if name in scores.probabilities)
is_by_width = right.selectbox("Bins", ["Equal width", "Equal count"]) == "Equal width"
if name in study.model_names and (calibrator := study.scored(name).calibrator) and calibrator.warning:
    text.warn(f"For this scorer, {calibrator.warning}.")
left, right = st.columns(2)
with left:
    st.subheader("Reliability", anchor=False, help="The band is the 95% interval of each bin's default rate.")
    bins = scores.reliability("width" if is_by_width else "count")
    tables.chart(validation.reliability(bins[bins["scorer"] == name], bands=True), bins, "reliability")
with right:
    st.subheader("Risk grades", anchor=False)
    tables.figures(
        risk_grades(*scores.scored(name)),
        "grades",
        ["grade", "pd_up_to", "n", "mean_pd", "default_rate", "jeffreys_p"],
    )

st.subheader("All scorers", anchor=False)
tables.figures(
    scores.calibration,
    "calibration",
    ["scorer", "stage", "n", "ece", "ece_equal_count", "ece_by_chance", "slope", "intercept"],
)
if isinstance(study.settings, RunSettings) and not study.settings.calibrate:
    with st.expander("Recalibrate, as a new run"):
        method = st.selectbox(
            "Method",
            ["platt", "isotonic"],
            format_func=str.title,
            help="Isotonic needs about a thousand training rows.",
        )
        runs.start_button(
            study.book, study.settings.replace(calibrate=method), "Recalibrate", f"{study.record.name} ({method})"
        )
