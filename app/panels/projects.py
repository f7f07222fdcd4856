"""Handing a whole project over, and taking one in."""

from functools import partial
from pathlib import Path

import pandas as pd
import streamlit as st

from creditbench.app.widgets import address, intake, state, tables, text
from creditbench.store.portfolios import PortfolioRecord
from creditbench.workbench import archiving

_RESTORED = "the project that was just restored"


def archive_button(record: PortfolioRecord) -> None:
    """Offer the portfolio with all its work as one file, beside a warning of what that holds."""
    with st.popover("Hand over"):
        text.aside("One file with this portfolio and its runs, versions and log, for another Creditbench to restore.")
        text.warn(*archiving.archive_warnings(state.store(), record))
        contents = partial(archiving.archive_bytes, state.store(), record)
        tables.file_button("Download the archive", contents, f"{Path(record.name).stem}.creditbench.zip", "primary")


def restore_form() -> None:
    """Offer to restore an archive."""
    with st.expander("Restore a project"):
        if not (file := intake.kept_file("An archive from another Creditbench", "archive")):
            return
        names = st.text_input(
            "Other names for its versions",
            placeholder="personal=personal-2",
            help="Only if this store has given a name to another model.",
            width=300,
        )
        allow_stale = st.checkbox("Allow stale models", help="Those that do not give their stored scores again.")
        if st.button("Restore", type="primary"):
            with text.errors_shown_here():
                with st.spinner("Checking it and recomputing its scores"):
                    found = archiving.restore(state.store(), file.data, archiving.new_names(names), allow_stale)
                    st.session_state[_RESTORED] = found
                st.cache_resource.clear()
                intake.forget("archive")
                address.go_to("data", portfolio=found["portfolio"])


def restored() -> None:
    """Just after a restore: what was added, what was checked, and what was kept as it was."""
    if not (found := st.session_state.pop(_RESTORED, None)):
        return
    with text.card("The restored project"):
        text.note(found["verdict"])
        text.warn(*found["warnings"])
        if models := found["checked"]["models"]:
            tables.figures(pd.DataFrame(models), None)
        if found["renumbered"]:
            text.aside("These numbers were taken in this store:")
            tables.figures(pd.DataFrame(found["renumbered"]), None)
        text.aside(f"Checksum: {found['checksum']}")
