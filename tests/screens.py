"""Driving the pages without a browser."""

import html
from pathlib import Path

import pyarrow as pa
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.testing.v1 import AppTest

from creditbench import app, pages

VIEWS = {
    "data": ["Findings", "Columns", "Dictionary", "Target", "Sample", "Questions", "Rows", "Add a portfolio"],
    "runs": ["History", "New run", "Outside scores"],
    "compare": ["Verdict", "Ranking", "Reliability", "Subgroups", "Drivers", "Rationales", "The LLM's guesses"],
    "prompts": ["Ablations", "Variants", "Learning curves"],
    "scorecard": ["Points", "Bins", "The LLM's guesses", "Grades"],
    "lend": ["One applicant", "A file", "Log", "Policy", "Versions", "Monitoring", "Exports and papers"],
}


def errors(workbench):
    """A traceback, or an error that was caught and shown."""
    shown = [each.proto.body for each in workbench.get("html") if "callout error" in each.proto.body]
    return shown + [(error.message, error.stack_trace[-2:]) for error in workbench.exception]


def drawn(workbench, unfolded=()):
    """A browser would remember which parts are unfolded. Here they are named each time."""
    for key in unfolded:
        workbench.session_state[key] = True
    workbench.run()
    assert not errors(workbench), errors(workbench)
    return workbench


def go_to(workbench, page, view=None, unfolded=(), **chosen):
    workbench.switch_page(str(Path(pages.__file__).with_name(f"{page}.py").resolve()))
    workbench.query_params = chosen | ({"view": view} if view else {})
    return drawn(workbench, unfolded)


def opened_at(page, view=None, unfolded=(), **chosen):
    script = Path(app.__file__).parent / "streamlit_app.py"
    workbench = AppTest.from_file(str(script), default_timeout=120)
    # The app has no custom components. Without a manager, Streamlit would search every installed package for some.
    workbench._bidi_component_manager = BidiComponentManager()
    return go_to(workbench, page, view, unfolded, **chosen)


def control(workbench, caption):
    kinds = ("button", "selectbox", "multiselect", "number_input", "text_input", "text_area", "checkbox", "toggle")
    return next(each for kind in kinds for each in workbench.get(kind) if each.label == caption)


def press(workbench, caption, unfolded=()):
    control(workbench, caption).click()
    drawn(workbench, unfolded)


def enter(workbench, caption, value):
    control(workbench, caption).set_value(value)
    drawn(workbench)


def edit_a_cell(workbench, row, field, value):
    """In the last table on the screen, as its editor reports it."""
    key = workbench.dataframe[-1].key
    workbench.session_state[key] = {"edited_rows": {row: {field: value}}, "added_rows": [], "deleted_rows": []}
    return drawn(workbench)


def upload(workbench, table, name="loans.csv"):
    data = table if isinstance(table, bytes) else table.to_csv(index=False).encode()
    workbench.get("file_uploader")[0].set_value((name, data, "text/csv"))
    drawn(workbench)


def shown_table(table):
    """The words in its cells. The table's `value` holds what it is sorted by."""
    return pa.ipc.open_stream(table.proto.arrow_data.styler.display_values).read_pandas()


def shown_text(workbench):
    """All callouts, tables and code on the screen."""
    texts = [html.unescape(each.proto.body) for each in workbench.get("html")]
    texts += [shown_table(t).to_csv() for t in workbench.dataframe if t.proto.arrow_data.styler.display_values]
    return " ".join(texts + [block.value for block in workbench.code])
