"""What the LLM says, checked against the record; and what it really uses."""

import streamlit as st

from creditbench.app.charts.validation import intervals
from creditbench.app.widgets import forms, rationale, runs, state, tables, text
from creditbench.portfolio.groups import all_groupings
from creditbench.studies.results.checks import reliance_table, sex_swap
from creditbench.studies.results.explanations import matching_rationales, mention_table, rationale_table
from creditbench.studies.results.scores import Scores
from creditbench.studies.results.verdicts import rationales_verdict
from creditbench.studies.settings import RunSettings

study = runs.header("Rationales", needs_models=True).of_kind(RunSettings)
if "llm" not in study.model_names:
    state.empty("This run has no LLM scores yet, so there are no rationales.", "new_run", "New run")
table, most = state.derived(rationale_table, study), len(study.book.test)
text.finding(rationales_verdict(table) if len(table) else "No rationale has been written for this run yet.")
browse, mentions, reliance = st.tabs(
    ["Browse", "What they mention", "What the LLM uses"], key="rationales tab", on_change="rerun"
)

with browse:
    if len(table):
        first, second, third, fourth, fifth = st.columns([2, 1, 1, 1.5, 1.5])
        words = first.text_input("Search")
        outcome = second.selectbox("Outcome", [1, 0], None, {1: "Bad", 0: "Good"}.__getitem__, placeholder="Any")
        wrong = third.selectbox(
            "Decision", [True, False], None, {True: "Wrong", False: "Right"}.__getitem__, placeholder="Any"
        )
        with fourth:
            grouping = forms.optional("Group by", all_groupings(study.book.portfolio))
        rows = None
        if grouping:
            groups = state.derived(Scores.of, study).groups(grouping)
            rows = groups.index[groups == fifth.selectbox("Group", groups.cat.categories)]
        matching = matching_rationales(table, words, outcome, wrong, st.checkbox("Flagged only"), rows)
        if len(matching):
            tables.rationales(matching, "rationales")
        else:
            text.note("No rationale matches.")
    row = st.selectbox(
        "The rationale of any test applicant", study.book.test.tolist(), None, "Row {}".format, width=300
    )
    if row is not None:
        rationale.for_test_row(study, row, "rationales")
    if study.settings.llm.task == "likelihood" and study.settings.rationales < most:
        with st.expander("Write more", expanded=table.empty):
            wanted = st.number_input(
                "Rationales in all", study.settings.rationales + 1, most, min(study.settings.rationales + 16, most)
            )
            runs.extend_button(study, "Write them", {"rationales": wanted})
if mentions.open and len(table):
    with mentions:
        counts = state.derived(mention_table, study)
        tables.chart(
            intervals(counts[counts["kind"] == "column"].head(15), "unit", "mentioned", scorer="llm"),
            counts,
            "mentions",
        )
        tables.figures(counts, None)
if reliance.open:
    with reliance:
        text.aside("Each column or block is swapped with another applicant's, and the LLM scores again.")
        if len(used := state.derived(reliance_table, study)):
            tables.chart(intervals(used, "unit", "pd_change", scorer="llm"), used, "llm-reliance")
            tables.figures(used, None)
        if swap := sex_swap(study):
            text.finding(
                f"Swapping sex alone changes {swap['changed']:,} of {swap['n']:,} decisions: {swap['share']:.1%}."
            )
        elif not study.book.schema.setup.include_protected:
            text.aside("Protected columns are not in this run's prompt, so there is no sex to swap.")
        runs.extend_button(
            study, "Measure it", {"probe_rows": st.number_input("Applicants", 1, most, min(24, most), width=200)}
        )
