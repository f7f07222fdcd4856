"""The committee's papers, and exports for the systems that lend."""

import re
from collections.abc import Callable
from functools import partial

import streamlit as st

from creditbench.app.report.files import WRITERS
from creditbench.app.report.paper import Paper
from creditbench.app.report.validation import validation_paper
from creditbench.app.widgets import state, tables, text
from creditbench.app.widgets.drafts import Draft
from creditbench.exports.sql import DIALECTS
from creditbench.lending.commentary import LONGEST_COMMENTARY
from creditbench.studies.results.scores import Scores
from creditbench.studies.study import StoredStudy
from creditbench.workbench.commentary import byline, latest_commentary, revise_commentary
from creditbench.workbench.exporting import SUFFIXES, ExportOptions, export, id_columns
from creditbench.workbench.model import Model
from creditbench.workbench.validation import Validation

_PAPERS = {".docx": "Word", ".html": "HTML", ".xlsx": "Its tables as a workbook"}
_RESULTS = {
    "passed": ":green-badge[:material/check: Passed]",
    "condition": ":orange-badge[:material/priority_high: Condition]",
    "failed": ":red-badge[:material/close: Failed]",
}
_FORMATS = {
    "sql": "SQL",
    "python": "One Python file",
    "json": "JSON, for another Creditbench",
    "pmml": "PMML, for a card",
    "xlsx": "A workbook with live formulas, for a card",
}


def handover(model: Model, study: StoredStudy | None) -> None:
    """The recommendation with its report, and then the exports."""
    with text.errors_shown_here(), st.spinner("Running the checks"):
        _report(Validation(model, state.derived(Scores.of, study) if study else None))
    with text.card("Export", "Each is checked on synthetic test cases before it is offered, and says how."):
        _export(model)


def paper_buttons(paper: Callable[[], Paper], name: str) -> None:
    """Draw a button that downloads the paper, for each format."""
    with st.container(horizontal=True):
        for suffix, caption in _PAPERS.items():
            tables.file_button(caption, partial(_written, paper, suffix), name + suffix)


def _written(paper: Callable[[], Paper], suffix: str) -> bytes:
    return WRITERS[suffix](paper())


def _report(validation: Validation) -> None:
    text.finding(validation.recommendation)
    with text.card("Validation report", "A summary of two pages, and appendices."):
        for check in validation.checks:
            topic, result, finding = st.columns([1, 1, 7])
            topic.markdown(f"**{check.topic}**")
            result.markdown(_RESULTS[check.result])
            with finding:
                text.aside(check.finding)
        _commentary(validation.model)
        paper_buttons(lambda: validation_paper(validation), f"validation-{validation.model.run}")


def _commentary(model: Model) -> None:
    saved, draft = latest_commentary(model), Draft.of(f"commentary {model.owner} {model.scorer}")
    words = st.text_area(
        "Your commentary",
        max_chars=LONGEST_COMMENTARY,
        placeholder="Optional. The report prints it below the recommendation, and a model's file carries it.",
        **draft.input("text", saved.text if saved else ""),
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        person = st.text_input("Written by", placeholder="Your login name", width=300, **draft.input("person", ""))
        if st.button("Save the commentary"):
            revise_commentary(model, words, person)
            draft.discard()
            st.rerun()
    if "text" in draft.edits:
        text.warn("The report does not have this text until you save it.")
    elif saved:
        text.aside(byline(saved))


def _export(model: Model) -> None:
    first, second, third = st.columns(3)
    options = ExportOptions(format=first.selectbox("Format", list(_FORMATS), format_func=_FORMATS.__getitem__))
    if options.format == "sql":
        dialect = second.selectbox("Database", list(DIALECTS), format_func=DIALECTS.__getitem__)
        columns = [column.name for column in model.credit_model.inputs.columns if not column.term]
        keys = third.multiselect("Columns to pass through", columns, id_columns(model), placeholder="None")
        options = ExportOptions(format="sql", dialect=dialect, key=keys or "none")
    wanted = (model.name, options)
    if st.button("Check and prepare it", type="primary"):
        with text.errors_shown_here(), st.spinner("Running it on the test cases"):
            st.session_state["export"] = wanted, export(model, options)
    made_for, made = st.session_state.get("export", (None, None))
    if made_for != wanted:
        return
    text.finding(made.proof)
    text.warn(*made.warnings)
    name = re.sub(r"\W", "_", model.name) + SUFFIXES[options.format]
    with st.container(horizontal=True):
        tables.file_button("Download the export", made.data, name, "primary")
        tables.file_button("Its test cases", made.cases_file, f"{name}.cases.json")
