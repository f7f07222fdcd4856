"""Edits that are not saved yet.

A draft holds only what differs from the saved values, and is laid over them whenever it is drawn. So it outlasts a
change of view and the saving of anything else, and once it is saved or discarded nothing of it can come back.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any, Self

import pandas as pd
import streamlit as st


class Draft:
    """The unsaved edits of one form, in this browser tab."""

    def __init__(self, subject: str) -> None:
        self.edits: dict[Any, Any] = {}
        self._subject = subject
        self._round = 0

    @classmethod
    def of(cls, subject: str) -> Self:
        """This tab's draft. The subject names what is edited, and must not change with its saved values."""
        return st.session_state.setdefault(f"draft of {subject}", cls(subject))

    def key(self, name: str) -> str:
        """The key of a widget that starts afresh when the draft is discarded."""
        return f"{self._subject} {self._round} {name}"

    def discard(self) -> None:
        """Go back to the saved values. Call it after saving, too."""
        self.edits = {}
        self._round += 1

    def input(self, name: str, saved: object) -> dict[str, Any]:
        """The arguments with which an input shows the edit, or else the saved value. Give it no value of its own."""
        key, shown = self.key(name), self.edits.get(name, saved)
        if shown == saved:
            self.edits.pop(name, None)
        # Setting it on every run would wipe what is being typed.
        if key not in st.session_state or st.session_state[key] != shown:
            st.session_state[key] = shown
        return {"key": key, "on_change": partial(self._keep, name, key, saved)}

    def _keep(self, name: str, key: str, saved: object) -> None:
        # An edit and a click on Discard can arrive together, in either order.
        if key != self.key(name):
            return
        if st.session_state[key] == saved:
            self.edits.pop(name, None)
        else:
            self.edits[name] = st.session_state[key]


class TableDraft(Draft):
    """The unsaved cells of a table of text, whose rows are named by its field `column`. Edits are by row and field."""

    def __init__(self, subject: str) -> None:
        super().__init__(subject)
        self._saved = pd.DataFrame()
        self._edits_when_opened: dict[tuple[str, str], str] = {}

    def editor(self, saved: pd.DataFrame, **options: Any) -> pd.DataFrame:
        """Draw the table, and return it with the edits."""
        # The grid forgets its edits when it leaves the screen, and holds them by a row's position. So a new grid
        # opens, with the edits as its values, on coming back and whenever the saved table has changed.
        if self.key("grid") not in st.session_state or not saved.equals(self._saved):
            self._round += 1
            self._saved, self._edits_when_opened = saved, dict(self.edits)
        # The callback catches an edit that arrives together with a change of view, when the grid is not drawn.
        keep = partial(self._keep_cells, self.key("grid"))
        opened = _with_edits(saved, self._edits_when_opened)
        st.data_editor(opened, hide_index=True, placeholder="", key=self.key("grid"), on_change=keep, **options)
        keep()
        return _with_edits(saved, self.edits)

    def _keep_cells(self, key: str) -> None:
        if key != self.key("grid"):
            return
        saved, edits = self._saved.set_index("column"), dict(self._edits_when_opened)
        for position, cells in st.session_state[key]["edited_rows"].items():
            edits |= {(saved.index[position], field): value or "" for field, value in cells.items()}
        self.edits = {
            (row, field): value
            for (row, field), value in edits.items()
            if row in saved.index and value != saved.at[row, field]
        }


def _with_edits(saved: pd.DataFrame, edits: Mapping[tuple[str, str], str]) -> pd.DataFrame:
    table = saved.copy()
    for (row, field), value in edits.items():
        table.loc[table["column"] == row, field] = value
    return table


def discard_button(*drafts: Draft) -> None:
    """Draw the button that discards the drafts, to stand beside the one that saves them."""

    def discard() -> None:
        for draft in drafts:
            draft.discard()

    is_edited = any(draft.edits for draft in drafts)
    st.button("Discard the edits", drafts[0].key("discard"), on_click=discard, disabled=not is_edited)
