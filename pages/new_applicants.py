"""Score a file of new applicants, and look back at past decisions."""

import streamlit as st

from creditbench.app.widgets import rationale, runs, tables, text
from creditbench.app.widgets.applicants import progress_bar, scorer_and_file
from creditbench.workbench.assessment import logged_applicant
from creditbench.workbench.batches import batch_verdict, decision_log, results_first

study = runs.header("New applicants", needs_models=True)
if chosen := scorer_and_file(study, "applicants", with_reasons=True):
    desk, file = chosen
    text.warn(*desk.cautions())
    if st.button("Score and log", type="primary"):
        with progress_bar(study):
            decisions = desk.decide(file.applicants)
        desk.log_once(file, decisions)
        text.warn(*decisions.warnings)

if len(log := decision_log(study)):
    st.subheader("Decisions", anchor=False)
    captions = {
        row.batch: f"{row.time:%Y-%m-%d %H:%M} UTC · {row.source} · {row.scorer} · {row.batch}"
        for row in log.itertuples()
    }
    batch = st.selectbox("Batch", list(captions), format_func=captions.__getitem__, key=f"batch {len(log)}")
    table = study.store.lending.batch(batch)
    text.finding(batch_verdict(table, log.set_index("batch")["cutoff"][batch]))
    tables.download(table, f"decisions-{batch}", "Download the decisions", primary=True)
    has_llm = "llm" in study.model_names
    if has_llm:
        text.aside(rationale.PICK_A_ROW)
    ticked = tables.rows(results_first(table), "decisions", pick=f"batch {batch}" if has_llm else None)
    if ticked is not None:
        rationale.for_new_applicant(study, logged_applicant(study, table, ticked), f"batch {batch} {ticked}")
    with st.expander("The log"):
        tables.figures(log, "decision-log")
