"""Uploading a file, and checking how it was read."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from creditbench.app.widgets import tables, text
from creditbench.errors import InputError
from creditbench.messages import counted
from creditbench.portfolio.files.delimited import SEPARATORS
from creditbench.portfolio.files.layout import Layout, RawTable, ReadOptions
from creditbench.portfolio.files.reader import read_table


def upload(caption: str, purpose: str, expected: Sequence[str] = ()) -> tuple[str, RawTable] | None:
    """The file's name and table. It is kept when the user looks at another screen, until `forget`."""
    slot, round_ = f"upload {purpose}", st.session_state.setdefault("upload round", 0)
    key = f"{slot} {round_}"

    def keep() -> None:
        file = st.session_state[key]
        st.session_state[slot] = file and (file.file_id, file.name, file.getvalue())

    st.file_uploader(
        caption,
        key=key,
        on_change=keep,
        help="CSV, TSV or other text, Excel, Parquet, ARFF, SPSS, Stata or SAS, also as .gz or .zip.",
    )
    if not (kept := st.session_state.get(slot)):
        return None
    identity, name, data = kept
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
        st.dataframe(raw.cells.head(5))
    return name, raw


def forget(purpose: str) -> None:
    """Drop the kept upload, and empty the uploader."""
    st.session_state[f"upload {purpose}"] = None
    st.session_state["upload round"] += 1


@st.cache_resource(max_entries=2, show_spinner="Reading the file")
def _read(identity: str, options: str, expected: Sequence[str], _data: bytes) -> RawTable:
    return read_table(_data, ReadOptions.model_validate_json(options), expected)


def _overrides(identity: str) -> ReadOptions:
    def field(name: str) -> dict[str, Any]:
        return {"key": f"{name} {identity}", "placeholder": "Detect", "persist_state": "session"}

    def lines(column: Any, caption: str) -> list[str]:
        return column.text_input(caption, **field(caption) | {"placeholder": "Such as 3, 17"}).replace(",", " ").split()

    first, second, third = st.columns(3)
    return ReadOptions(
        separator=first.selectbox("Separator", list(SEPARATORS), None, **field("separator")),
        header_row=second.number_input("Header line (0 for none)", 0, value=None, **field("header")),
        sheet=third.text_input("Sheet", **field("sheet")) or None,
        encoding=first.text_input("Encoding", **field("encoding")) or None,
        skip_lines=lines(second, "Skip lines"),
        keep_lines=lines(third, "Keep lines"),
    )


def describe(layout: Layout) -> str:
    """How the file was read, in a sentence."""
    separators = {character: name for name, character in SEPARATORS.items()}
    parts = [f"Read as {layout.format}"]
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
    """A table of them, if there are any."""
    if layout.skipped:
        tables.figures(pd.DataFrame(map(dict, layout.skipped)), f"skipped-lines-{name}")
