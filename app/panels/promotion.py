"""Making the chosen version live, undoing that, and the log of both."""

from collections.abc import Callable

import streamlit as st

from creditbench.app.widgets import tables, text
from creditbench.workbench import promotions
from creditbench.workbench.model import Model
from creditbench.workbench.packs import uncleared


def promotion(model: Model) -> None:
    """Say which version of the name is live, and what would change with the button."""
    store, name = model.store, promotions.bare_name(model.name)
    live = store.promotions.live(name)
    with text.card(f"The live version of {name}", "Commands and programs that give the bare name use it."):
        if live == model.name:
            earlier = store.promotions.after_undoing(name)
            text.note(f"{live} is live. If its promotion is undone, {earlier or 'no version'} will be live.")
            # It is folded away, so that a double click cannot undo what its first click did.
            with st.expander("Go back"):
                _form("Undo the promotion", model, model.undo_promotion)
        else:
            changes = promotions.changes_between(store, live, model.name) if live else []
            text.note("\n".join([f"{live or 'No version'} is live.", *map(str, changes)]))
            text.warn(*uncleared(store.packs.of(model.name)))
            _form("Make this version live", model, model.promote)
        if len(history := promotions.promotion_table(store, name)):
            tables.figures(history, None)


def _form(caption: str, model: Model, act: Callable[[str, str], object]) -> None:
    with st.form(f"{caption} {model.name}", border=False, clear_on_submit=True):
        first, second, third = st.columns([3, 1.5, 2], vertical_alignment="bottom")
        reason = first.text_input("Why")
        person = second.text_input("Decided by", placeholder="Your login name")
        is_submitted = third.form_submit_button(caption, width="stretch")
    if is_submitted:
        with text.errors_shown_here():
            act(reason, person)
            st.rerun()
