"""What the LLM says, checked against the record."""

import pandas as pd
import streamlit as st

from creditbench.app.charts.validation import intervals
from creditbench.app.widgets import address, forms, rationale, runs, state, tables, text
from creditbench.portfolio.groups import all_groupings
from creditbench.studies.results.explanations import matching_rationales, mention_table, rationale_table
from creditbench.studies.results.scores import Scores
from creditbench.studies.results.verdicts import rationales_verdict
from creditbench.studies.settings import RunSettings
from creditbench.studies.study import StoredStudy

_MENTIONS_SHOWN, _WRITTEN_AT_A_TIME = 15, 16


def rationales(study: StoredStudy, scores: Scores) -> None:
    """Show the rationales that are written, and a way to ask for more."""
    if not study.has_llm_scores:
        address.empty("This run has no LLM scores yet, so there are no rationales.", "Set up a run", "runs", "New run")
    table = state.derived(rationale_table, study)
    settings, most = study.of_kind(RunSettings).settings, len(study.llm_rows)
    text.finding(rationales_verdict(table) if len(table) else "No rationale has been written for this run yet.")
    if len(table):
        _browse(scores, table)
    offered = study.llm_rows.rows.tolist()
    row = st.selectbox("The rationale of any test applicant", offered, None, "Row {}".format, width=300)
    if row is not None:
        rationale.for_test_row(study, row, "rationales")
    if settings.llm.task == "likelihood" and settings.rationales < most:
        with st.expander("Write more", expanded=table.empty):
            usual = min(settings.rationales + _WRITTEN_AT_A_TIME, most)
            wanted = st.number_input("Rationales in all", settings.rationales + 1, most, usual, width=200)
            runs.extend_button(study, "Write them", settings.replace(rationales=wanted))
    if len(table):
        text.folded("What they mention", "mentions", _mentions, study)


def _mentions(study: StoredStudy) -> None:
    counts = state.derived(mention_table, study)
    columns = counts[counts["kind"] == "column"].head(_MENTIONS_SHOWN)
    tables.chart(intervals(columns, "unit", "mentioned", scorer=study.llm_name), counts, "mentions")
    tables.figures(counts, None)


def _browse(scores: Scores, table: pd.DataFrame) -> None:
    first, second, third, fourth, fifth = st.columns([2, 1, 1, 1.5, 1.5])
    words = first.text_input("Search")
    outcome = second.selectbox("Outcome", [1, 0], None, {1: "Bad", 0: "Good"}.__getitem__, placeholder="Any")
    wrong = third.selectbox(
        "Decision", [True, False], None, {True: "Wrong", False: "Right"}.__getitem__, placeholder="Any"
    )
    with fourth:
        grouping = forms.optional("Group by", state.of_loans(all_groupings, scores.loans))
    rows = None
    if grouping:
        groups = scores.groups(grouping)
        rows = groups.index[groups == fifth.selectbox("Group", groups.cat.categories)]
    if len(matching := matching_rationales(table, words, outcome, wrong, st.checkbox("Flagged only"), rows)):
        tables.rationales(matching, "rationales")
    else:
        text.note("No rationale matches.")
