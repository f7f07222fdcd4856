"""Every stored study: follow, reopen, rename, export or delete it."""

import json

import pandas as pd
import streamlit as st

from creditbench.app.widgets import choices, deletion, runs, state, tables, text
from creditbench.app.widgets.frame import RUN_KINDS, Chosen, study_names
from creditbench.messages import counted
from creditbench.store.records import RunRecord
from creditbench.studies.jobs import calls_made
from creditbench.studies.results.summaries import summary
from creditbench.studies.study import StoredStudy
from creditbench.workbench.scores_file import scores_file


def history(chosen: Chosen) -> None:
    """One study with what can be done to it, above the list of all."""
    records = state.store().runs.all()
    with st.container(border=True):
        if listed := _study_box(chosen, records):
            study = state.study(listed)
            text.finding(f"This {study.record.kind} is {study.record.status}. {_calls(study.record)}")
            runs.status(study)
            _actions(study)
    portfolios = {record.id: record.name for record in state.store().portfolios.all()}
    table = pd.DataFrame(
        {
            "name": record.name,
            "kind": record.kind,
            "status": record.status,
            "created": pd.Timestamp.fromtimestamp(record.created),
            "portfolio": portfolios.get(record.portfolio_id),
            "llm_calls": calls_made(record)["calls"],
            "run": record.id,
        }
        for record in records
    )
    tables.figures(table, None)


def _study_box(chosen: Chosen, records: list[RunRecord]) -> str | None:
    """It shows the run at the head of the page, or another kind of study that was picked here."""
    by_id = {record.id: record for record in records}
    own = [record.id for record in records if chosen.portfolio and record.portfolio_id == chosen.portfolio.id]
    candidates = [choices.chosen("listed"), choices.chosen("run"), *own]
    current = next((key for key in candidates if key in own), None)

    def pick(key: str) -> None:
        if by_id[key].kind in RUN_KINDS:
            choices.choose(portfolio=by_id[key].portfolio_id, run=key, listed=None)
        else:
            choices.choose(portfolio=by_id[key].portfolio_id, listed=key)

    choices.box("Study", study_names(records), current, pick, placeholder="This portfolio has none yet")
    return current


def _calls(record: RunRecord) -> str:
    made = calls_made(record)
    if not made["calls"]:
        return "It has made no LLM call of its own."
    cost = f", and cost ${record.usage['cost']:,.2f}" if record.usage.get("cost") else ""
    tokens = made["prompt_tokens"] + made["completion_tokens"]
    return (
        f"Over all attempts it has made {counted(made['calls'], 'LLM call')}, of which {made['failed']:,} failed. "
        f"They took {counted(tokens, 'token')}{cost}."
    )


def _actions(study: StoredStudy) -> None:
    record, stored = study.record, study.store.runs
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Open", type="primary"):
            runs.open_study(record)
        with st.popover("Rename"), st.form(f"rename {study.id}", border=False):
            name = st.text_input("Name", record.name)
            if st.form_submit_button("Save") and name.strip():
                stored.update(study.id, name=name.strip())
                st.rerun()
        warning = (
            f"This deletes “{record.name}” ({study.id}) with its scores, models and logged decisions. Its portfolio, "
            "its stored LLM calls and its frozen versions stay."
        )
        if deletion.confirmed("Delete", warning, "Delete this run", study.id):
            stored.delete(study.id)
            st.rerun()
        if record.kind in RUN_KINDS:
            tables.download(lambda: scores_file(study), f"scores-{study.id}", "Scores")
        tables.file_button(
            "Results as JSON",
            lambda: json.dumps(summary(study), indent=1).encode(),
            f"results-{study.id}.json",
            "tertiary",
        )
    with st.expander("Settings and versions"):
        st.code(
            json.dumps({"settings": record.settings, "llm": record.usage, "versions": record.versions}, indent=2),
            "json",
            height=400,
        )
