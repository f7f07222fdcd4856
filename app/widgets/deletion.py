"""Asking before something is deleted."""

import streamlit as st

from creditbench.app.widgets import text


def confirmed(opener: str, warning: str, caption: str, record_id: str) -> bool:
    """Whether that record is to go now. The button belongs to it, so a second click cannot reach the next one."""
    with st.popover(opener, icon=":material/delete:", key=f"delete {record_id}"):
        text.warn(warning)
        return st.button(caption, type="primary", key=f"confirm deleting {record_id}")
