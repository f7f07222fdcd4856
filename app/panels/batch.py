"""Scoring a file of applicants, and the log of all decisions."""

import pandas as pd
import streamlit as st

from creditbench.app.panels.outcomes import later_outcomes
from creditbench.app.widgets import address, choices, intake, rationale, tables, text
from creditbench.app.widgets.applicants import applicant_file, progress_bar, warn_of_cautions
from creditbench.lending.cutoff_points import in_points
from creditbench.lending.decisions import REASON_COLUMNS
from creditbench.studies.study import StoredStudy
from creditbench.workbench import decision_log
from creditbench.workbench.assessment import logged_applicant
from creditbench.workbench.batches import batch_verdict, file_warnings, results_first
from creditbench.workbench.logging_files import log_file
from creditbench.workbench.model import Model

_WARNINGS = "warnings of the latest batch"
_SHIFTS = "shifts of this tab's batches"


def score_a_file(model: Model) -> None:
    """Score and log a file of applicants. The upload is then dropped, and the log opens on the batch."""
    warn_of_cautions(model)
    if not (file := applicant_file(model, "applicants", with_reasons=True)):
        return
    if st.button("Score and log", type="primary"):
        with progress_bar(model.progress):
            decisions = model.decide_all(file.applicants)
        logged = log_file(model, file, decisions)
        batch = logged.batch
        repeated = [logged.notice] if logged.notice else []
        st.session_state[_WARNINGS] = {batch: [*repeated, *decisions.warnings, *file_warnings(file)]}
        if shift := model.shift(file.applicants, decisions):
            st.session_state.setdefault(_SHIFTS, {})[batch] = shift
        # After failed calls, the same file is scored again to resume.
        if not decisions.warnings:
            intake.forget("applicants")
        address.go_to("lend", "Log", batch=str(batch))


def log(model: Model, study: StoredStudy | None) -> None:
    """One batch with its rows and overrides, and the list of all."""
    batches = decision_log.decision_log(model.store, model.owner)
    if batches.empty:
        address.empty("No decision is logged here yet.", "Score a file", "lend", "A file")
    captions = {
        str(row.batch): f"{row.batch} · {row.time:%Y-%m-%d %H:%M} UTC · {row.source} · {row.model}"
        for row in batches.itertuples()
    }
    batch = int(choices.selector("batch", "Batch", captions))
    choices.publish()
    if batch != (latest := batches["batch"].max()):
        text.note(f"This is batch {batch}. The latest is batch {latest}.")
    if later := model.store.lending.replacement(batch):
        text.warn(f"This file was scored again, and batch {later} counts in its place.")
    table = decision_log.logged_batch(model.store, batch)
    if shift := st.session_state.get(_SHIFTS, {}).get(batch):
        text.warn(shift)
    entry = batches.set_index("batch").loc[batch]
    # A run's log also has the batches of its other scorers, and of earlier policies.
    points = in_points(model.credit_model, model.policy) if entry["model"] == model.name else []
    text.finding(batch_verdict(table, entry["cutoff"], points))
    text.warn(*st.session_state.get(_WARNINGS, {}).get(batch, []))
    tables.download(table, f"decisions-{batch}", "Download the decisions", primary=True)
    ticked = tables.rows(results_first(table), "decisions", pick=f"batch {batch}", wide=["flags", *REASON_COLUMNS])
    with text.card(f"Override a decision of batch {batch}", "The log keeps the model's decision beside the person's."):
        _override(model, batch, table, ticked)
    if study and study.has_llm_scores:
        text.aside(rationale.PICK_A_ROW)
        if ticked is not None:
            rationale.for_new_applicant(study, logged_applicant(study, table, ticked), f"batch {batch} {ticked}")
    if len(overrides := decision_log.override_table(model.store, model.owner)):
        with text.card("Overrides"):
            tables.figures(overrides, "overrides")
    later_outcomes(model)
    with text.card("The log"):
        shown = ["batch", "time", "source", "model", "n", "overridden", "cutoff"]
        if batches["replaced_by"].notna().any():
            shown.append("replaced_by")
        tables.figures(batches, "decision-log", shown)


def _override(model: Model, batch: int, table: pd.DataFrame, ticked: int | None) -> None:
    with st.form(f"override {batch} {ticked}", border=False):
        first, second, third, fourth, fifth = st.columns([1, 1.3, 3, 1.5, 1.2], vertical_alignment="bottom")
        row = first.number_input("Row", 0, len(table) - 1, None if ticked is None else int(ticked))
        decision = second.selectbox("New decision", decision_log.open_decisions(table))
        reason, person = third.text_input("Reason"), fourth.text_input("By", placeholder="Your login name")
        if not fifth.form_submit_button("Override", width="stretch"):
            return
    if row is None:
        text.error("Tick a row of the table, or type its number.")
        return
    with text.errors_shown_here():
        decision_log.override(model.store, batch, row, decision, reason, person)
        st.rerun()
