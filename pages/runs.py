"""Every stored run: reopen, rename, export or delete it."""

import json

import pandas as pd
import streamlit as st

from creditbench.app.widgets import deletion, runs, state, tables
from creditbench.store.listing import run_list
from creditbench.studies.results.summaries import predictions, summary
from creditbench.studies.settings import SETTINGS_BY_KIND

st.title("Runs", anchor=False)
store = state.store()
if not (names := runs.run_names(*SETTINGS_BY_KIND)):
    state.empty("There is no run yet. Start one on a sample, or on your own loans.", "start", "Start")
listed = pd.DataFrame(run_list(store)["runs"])
listed["created"] = listed["created"].str[:16].str.replace("T", " ")
tables.figures(listed, None, ["name", "kind", "status", "created", "portfolio", "run"])

study = state.study(state.selector("listed", "Run", names))
runs.status(study)
with st.container(horizontal=True, vertical_alignment="center"):
    if st.button("Open", type="primary"):
        runs.open_screen(study.record)
    with st.popover("Rename"), st.form(f"rename {study.id}", border=False):
        name = st.text_input("Name", study.record.name)
        if st.form_submit_button("Save") and name.strip():
            store.runs.update(study.id, name=name.strip())
            st.rerun()
    warning = f"This deletes “{study.record.name}” ({study.id}) with its scores, models and logged decisions."
    if deletion.confirmed("Delete", f"{warning} Its portfolio and stored LLM calls stay.", "Delete this run", study.id):
        store.runs.delete(study.id)
        st.rerun()
    if study.record.kind in ("run", "evaluation"):
        tables.download(lambda: predictions(study), f"scores-{study.id}", "Scores")
    st.download_button(
        "Results as JSON",
        lambda: json.dumps(summary(study), indent=1),
        f"results-{study.id}.json",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )
with st.expander("Settings and versions"):
    record = study.record
    st.code(
        json.dumps({"settings": record.settings, "llm": record.usage, "versions": record.versions}, indent=2),
        "json",
        height=400,
    )
