"""Uploading a file, and checking how it was read."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd
import streamlit as st

from creditbench.app.widgets import state, tables, text
from creditbench.errors import InputError
from creditbench.messages import counted
from creditbench.portfolio.files.delimited import SEPARATORS
from creditbench.portfolio.files.layout import Layout, RawTable, ReadOptions
from creditbench.portfolio.files.reader import read_table


class File(NamedTuple):
    """An upload. Its `identity` is new each time."""

    identity: str
    name: str
    data: bytes


def kept_file(caption: str, purpose: str, explanation: str | None = None) -> File | None:
    """An upload, which is kept while another page is open, until `forget`."""
    slot = f"upload {purpose}"
    key = f"{slot} {st.session_state.get(f'round {purpose}', 0)}"

    def keep() -> None:
        file = st.session_state[key]
        st.session_state[slot] = file and File(file.file_id, file.name, file.getvalue())

    is_shown = st.file_uploader(caption, key=key, on_change=keep, help=explanation) is not None
    file = st.session_state.get(slot)
    if file and not is_shown:
        discard = text.label(f"Discard {file.name}")
        st.button(discard, on_click=forget, args=(purpose,), icon=":material/close:", key=f"discard {purpose}")
    return file


def upload(caption: str, purpose: str, expected: Sequence[str] = ()) -> tuple[str, RawTable] | None:
    """A `kept_file` that holds a table: its name and its cells."""
    formats = "CSV, TSV or other text, Excel, Parquet, ARFF, SPSS, Stata or SAS, also as .gz or .zip."
    if not (file := kept_file(caption, purpose, formats)):
        return None
    identity, name, data = file
    summary, details = st.container(), st.expander("How it is read")
    with details:
        options = _overrides(identity)
    try:
        raw = _read(identity, options.model_dump_json(), expected, data)
    except InputError as problem:
        with summary:
            text.error(f"{name}: {problem}")
        return None
    with summary:
        size = f"{counted(len(raw.cells), 'row')}, {counted(raw.cells.shape[1], 'column')}"
        text.aside(f"{name}: {size}. {describe(raw.layout)}")
    with details:
        skipped_lines(raw.layout, purpose)
        tables.rows(raw.cells.head(5), purpose)
    return name, raw


def identity_of(purpose: str) -> str:
    """The identity of the upload that is kept for this purpose, to key the inputs that belong to it."""
    return st.session_state[f"upload {purpose}"].identity


def forget(purpose: str) -> None:
    """Drop the kept upload, and empty the uploader."""
    st.session_state[f"upload {purpose}"] = None
    st.session_state[f"round {purpose}"] = st.session_state.get(f"round {purpose}", 0) + 1


@st.cache_resource(max_entries=2, show_spinner="Reading the file")
def _read(identity: str, options: str, expected: Sequence[str], _data: bytes) -> RawTable:
    return read_table(_data, ReadOptions.model_validate_json(options), expected)


def _overrides(identity: str) -> ReadOptions:
    def field(name: str) -> dict[str, Any]:
        return state.kept(f"{name} {identity}") | {"placeholder": "Detect"}

    def lines(column: Any, caption: str) -> list[str]:
        return column.text_input(caption, **field(caption) | {"placeholder": "Such as 3, 17"}).replace(",", " ").split()

    first, second, third = st.columns(3)
    return ReadOptions(
        separator=first.selectbox("Separator", list(SEPARATORS), None, **field("separator")),
        encoding=second.text_input("Encoding", help="Such as cp1252, cp1250 or utf-8.", **field("encoding")) or None,
        sheet=third.text_input("Sheet", **field("sheet")) or None,
        header_row=first.number_input("Header line (0 for none)", 0, value=None, **field("header")),
        skip_lines=lines(second, "Skip lines"),
        keep_lines=lines(third, "Keep lines"),
    )


def describe(layout: Layout) -> str:
    """How the file was read, in a sentence."""
    separators = {character: name for name, character in SEPARATORS.items()}
    parts = [f"Read as {layout.format}"]
    if layout.encoding:
        parts.append(f"encoded in {layout.encoding}")
    if layout.separator:
        parts.append(f"separated by {separators.get(layout.separator, layout.separator)}")
    if layout.sheet:
        parts.append(f"sheet {layout.sheet!r} of {len(layout.sheets)}")
    if layout.separator or layout.sheet:
        parts += [
            f"header on line {layout.header_row}" if layout.header_row else "no header",
            f"{counted(len(layout.skipped), 'line')} skipped",
        ]
    return ", ".join(parts) + "."


def skipped_lines(layout: Layout, name: str) -> None:
    """Show a table of the lines that were skipped, if there are any."""
    if layout.skipped:
        tables.figures(pd.DataFrame(map(dict, layout.skipped)), f"skipped-lines-{name}")
