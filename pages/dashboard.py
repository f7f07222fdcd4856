"""A run at a glance."""

import pandas as pd
import streamlit as st

from creditbench.app.charts import validation
from creditbench.app.widgets import forms, rationale, runs, state, tables, text
from creditbench.estimators.registry import BASELINES
from creditbench.portfolio.groups import all_groupings
from creditbench.studies.results.explanations import rationale_table
from creditbench.studies.results.llm_value import llm_value, matching_curve
from creditbench.studies.results.scores import Scores, subgroup_table
from creditbench.studies.results.summaries import predictions
from creditbench.studies.results.verdicts import ranking_verdict
from creditbench.studies.results.warnings import run_warnings
from creditbench.studies.results.wording import title

study = runs.header("Dashboard")
scores = state.derived(Scores.of, study)
if value := state.derived(llm_value, study, matching_curve(study)):
    text.finding(value.verdict)
text.finding(ranking_verdict(scores))
text.warn(*run_warnings(study, scores))
if credit := study.book.schema.setup.credit:
    text.aside(credit)

if not scores.is_labelled:
    pds = pd.DataFrame(scores.values)
    tables.chart(validation.histogram(pds), pds, "pds")
    tables.download(lambda: predictions(study), f"scores-{study.id}", "Every applicant's PD")
    st.page_link(state.page_file("scorecard"), label="Read the scorecard", icon=":material/arrow_forward:")
    st.stop()

tables.figures(scores.leaderboard, "leaderboard", ["scorer", "n", "auc", "brier", "ece", "ece_by_chance"])
runs.more_rows_button(study)
left, right = st.columns(2)
if len(scores.roc):
    with left:
        st.subheader("ROC curves", anchor=False, help="The further towards the top left, the better the ranking.")
        tables.chart(validation.roc(scores.roc), scores.roc, "roc")
if len(bins := scores.reliability()):
    with right:
        st.subheader("Reliability", anchor=False, help="On the diagonal, PDs match the default rates that follow.")
        tables.chart(validation.reliability(bins, bands=False), bins, "reliability")

rivals = [name for name in scores.first_to_show if name in scores.probabilities and name not in (*BASELINES, "llm")]
if "llm" in scores.probabilities and rivals:
    st.subheader("The LLM against ML", anchor=False)
    left, right = st.columns(2)
    with right:
        rival = forms.scorer_select(rivals, "Against")
    both = scores.disagreements("llm", rival)
    with left:
        tables.chart(validation.pd_against_pd(both, "llm", rival, scores.thresholds), both, "llm-against-ml")
    with right:
        text.aside(
            f"They decide differently for {both['disagree'].sum():,} of {len(both):,} applicants, who come first. "
            f"{rationale.PICK_A_ROW}"
        )
        listed = both[["row", "outcome", "llm", rival, "disagree"]]
        listed = listed.rename(columns={name: f"{title(name)} PD" for name in ("llm", rival)})
        ticked = tables.figures(listed, None, pick=f"disagreements {study.id}")
    if ticked is not None:
        rationale.for_test_row(study, both["row"][ticked], "dashboard")

if groupings := all_groupings(study.book.portfolio):
    st.subheader("Errors by subgroup", anchor=False)
    by_group = state.derived(subgroup_table, study, st.selectbox("Group by", groupings, width=360))
    if rivals:
        shown = by_group[~by_group["scorer"].isin(BASELINES)]
    else:
        shown = by_group
    if scores.probabilities:
        captions = {"fpr": "Good borrowers declined", "fnr": "Bad loans approved"}
    else:
        captions = {"auc": "Ranking"}
    for place, (measure, caption) in zip(st.columns(2), captions.items(), strict=False):
        with place:
            st.caption(caption)
            tables.chart(validation.intervals(shown, "group", measure), by_group, f"subgroups-{measure}")

if "llm" in scores.values:
    st.subheader("Rationales", anchor=False)
    if len(rationales := state.derived(rationale_table, study)):
        tables.rationales(rationales, "rationales")
    st.page_link(
        state.page_file("rationales"), label="Write, search and audit rationales", icon=":material/arrow_forward:"
    )
