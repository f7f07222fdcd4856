"""Adding later outcomes to the log, and undoing a file of them."""

import streamlit as st

from creditbench.app.widgets import intake, tables, text
from creditbench.app.widgets.applicants import conventions
from creditbench.app.widgets.state import kept
from creditbench.lending.outcome_cells import Joining
from creditbench.portfolio.files.layout import RawTable
from creditbench.portfolio.sample.target import target_values
from creditbench.portfolio.values.text import find_name
from creditbench.workbench.logged import standing_files
from creditbench.workbench.model import Model
from creditbench.workbench.outcomes import join_outcomes, outcome_history, undo_outcomes

_UPLOAD = "outcomes"
_VALUES_OFFERED = 100


def later_outcomes(model: Model) -> None:
    """Join a file to the log of every version of the model's name, and show what became of its rows."""
    slot = f"outcomes of {model.owner}"
    with text.card("Later outcomes", "They are joined by id, to the log of every version of this name."):
        if uploaded := intake.upload("A file with each loan's id and its outcome", _UPLOAD):
            source, raw = uploaded
            stated, marks = _joining(model, raw), conventions(_UPLOAD)
            if st.button("Join to the log", type="primary", disabled=stated is None) and stated:
                with text.errors_shown_here(), st.spinner("Reading the log"):
                    joined = join_outcomes(model.namesakes(), source, raw, stated, marks)
                    st.session_state[slot] = joined.summary, joined.rows
                    intake.forget(_UPLOAD)
                    st.rerun()
        if slot in st.session_state:
            summary, rows = st.session_state[slot]
            text.finding(summary["verdict"], summary.get("definition", ""))
            text.warn(*summary["warnings"])
            if rows is not None:
                tables.download(rows, "joined-outcomes", "What became of each row")
        if len(history := outcome_history(model.store, model.owner)):
            tables.figures(history, None)
            _undo(model, slot)


def _joining(model: Model, raw: RawTable) -> Joining | None:
    """What the analyst states about the upload. None until it has a column of ids."""
    names, upload = list(raw.cells), intake.identity_of(_UPLOAD)
    ids = [column.name for column in model.credit_model.inputs.columns if column.role == "id"]
    likely = next((names.index(found) for name in ids if (found := find_name(name, names))), None)
    first, second, third, fourth, fifth = st.columns(5)
    key = first.selectbox("Id column", names, likely, **kept(f"{upload} key"))
    log_key = second.text_input("Its name in the log", placeholder="The same", **kept(f"{upload} log key")).strip()
    target = third.selectbox("Outcome column", names, None, placeholder="As in the run", **kept(f"{upload} target"))
    values = list(target_values(raw.cells[target]))[:_VALUES_OFFERED] if target else []
    bad = fourth.multiselect("Counts as bad", values, placeholder="As in the run", **kept(f"{upload} bad {target}"))
    good = fifth.multiselect("Counts as good", values, placeholder="As in the run", **kept(f"{upload} good {target}"))
    if key is None:
        return None
    return Joining(key=key, log_key=log_key or None, target=target, bad=bad, good=good)


def _undo(model: Model, slot: str) -> None:
    files = {file["id"]: f"{file['id']} · {file['source']}" for file in standing_files(model.store, model.owner)}
    if not files:
        return
    with st.popover("Undo a file"), st.form(f"undo outcomes {len(files)}", border=False):
        text.aside("Its outcomes no longer count, and the monitoring packs that rest on it are withdrawn.")
        number = st.selectbox("File", list(reversed(files)), format_func=files.__getitem__)
        if st.form_submit_button("Undo this file", type="primary"):
            with text.errors_shown_here():
                st.session_state[slot] = undo_outcomes(model.namesakes(), number), None
                st.rerun()
