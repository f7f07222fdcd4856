"""Driving the screens without a browser."""

import html
from pathlib import Path

from streamlit.testing.v1 import AppTest

from creditbench import app, pages


def errors(workbench):
    """A traceback, or an error that the router caught and showed."""
    shown = [each.proto.body for each in workbench.get("html") if "callout error" in each.proto.body]
    return shown + [(error.message, error.stack_trace[-2:]) for error in workbench.exception]


def drawn(workbench):
    workbench.run()
    assert not errors(workbench)
    return workbench


def go_to(workbench, screen):
    return drawn(workbench.switch_page(str(Path(pages.__file__).with_name(f"{screen}.py").resolve())))


def opened_at(screen):
    script = Path(app.__file__).parent / "streamlit_app.py"
    return go_to(AppTest.from_file(str(script), default_timeout=120).run(), screen)


def control(workbench, caption):
    kinds = ("button", "selectbox", "multiselect", "number_input", "text_input", "checkbox", "toggle", "file_uploader")
    return next(each for kind in kinds for each in workbench.get(kind) if each.label == caption)


def press(workbench, caption):
    control(workbench, caption).click()
    drawn(workbench)


def enter(workbench, caption, value):
    control(workbench, caption).set_value(value)
    drawn(workbench)


def upload(workbench, table, name="loans.csv"):
    workbench.get("file_uploader")[0].set_value((name, table.to_csv(index=False).encode(), "text/csv"))
    drawn(workbench)


def shown_text(workbench):
    """All callouts, tables and code on the screen."""
    texts = [html.unescape(each.proto.body) for each in workbench.get("html")]
    texts += [table.value.to_csv() for table in workbench.dataframe]
    return " ".join(texts + [block.value for block in workbench.code])
