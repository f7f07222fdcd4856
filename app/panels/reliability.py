"""Whether the PDs can be taken at their word."""

import streamlit as st

from creditbench.app.charts import validation
from creditbench.app.widgets import runs, state, tables, text
from creditbench.studies.heritage import for_a_child
from creditbench.studies.results.scores import Scores
from creditbench.studies.results.verdicts import calibration_verdict
from creditbench.studies.results.wording import title
from creditbench.studies.settings import RunSettings
from creditbench.studies.study import StoredStudy

_BINNINGS = {"width": "Equal width", "count": "Equal count"}


def reliability(study: StoredStudy, scores: Scores, scorer: str) -> None:
    """The chosen scorer's diagram beside the LLM's, and every scorer's figures."""
    text.finding(calibration_verdict(scores))
    if not scores.probabilities:
        return
    binning = st.selectbox("Bins", list(_BINNINGS), format_func=_BINNINGS.__getitem__, width=220)
    bins = state.of_scores(Scores.reliability, scores, binning)
    in_order = dict.fromkeys([scorer, study.llm_name, *scores.first_to_show])
    shown = [name for name in in_order if name in scores.probabilities]
    for place, name in zip(st.columns(2), shown, strict=False):
        with place, text.card(text.label(title(name)), "The band is the 95% interval of each bin's default rate."):
            own = bins[bins["scorer"] == name]
            tables.chart(validation.reliability(own, bands=True), own, f"reliability-{shown.index(name) + 1}")
    with text.card("All scorers"):
        figures = ["scorer", "stage", "n", "ece", "ece_equal_count", "ece_by_chance", "slope", "intercept"]
        tables.figures(scores.calibration, "calibration", figures)
    if isinstance(study.settings, RunSettings) and not study.settings.calibrate:
        text.folded("Recalibrate, as a new run", "recalibrate", _recalibrate, study)


def _recalibrate(study: StoredStudy) -> None:
    explanation = "Isotonic needs about a thousand training rows."
    method = st.selectbox("Method", ["platt", "isotonic"], format_func=str.title, help=explanation)
    settings = for_a_child(study).replace(calibrate=method)
    runs.start_button(study.loans, settings, "Recalibrate", f"{study.record.name} ({method})")
