"""The address: which page and view are open."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NoReturn

import streamlit as st

from creditbench.app.widgets import choices, text

PAGES = ("data", "runs", "compare", "prompts", "scorecard", "lend")


def page_file(name: str) -> Path:
    """The script of a page."""
    return Path(__file__).resolve().parents[2] / "pages" / f"{name}.py"


def go_to(page: str, view: str = "", **chosen: str | None) -> NoReturn:
    """Switch to a page, with these choices made."""
    choices.choose(**chosen)
    st.switch_page(page_file(page), query_params=choices.mirrored({"view": view}))


def open_home() -> None:
    """Switch from the bare address to the Compare page, with all that the address has chosen."""
    st.switch_page(page_file("compare"), query_params=st.query_params.to_dict())


def link(caption: str, page: str, view: str = "") -> None:
    """Draw a link to a page, and perhaps to one of its views."""
    st.page_link(
        page_file(page), label=caption, icon=":material/arrow_forward:", query_params={"view": view} if view else None
    )


def empty(message: str, caption: str, page: str, view: str = "") -> NoReturn:
    """Nothing to show here yet: say why, and where to go."""
    text.note(message)
    link(caption, page, view)
    st.stop()


def views(page: str, panels: Mapping[str, Callable[[], object]]) -> None:
    """A tab for each panel. Only the open one is drawn, and the address names it."""
    key, current = f"view of {page}", st.query_params.get("view")
    st.session_state[key] = current if current in panels else next(iter(panels))
    tabs = st.tabs(list(panels), key=key, on_change=lambda: st.query_params.update(view=st.session_state[key]))
    for tab, panel in zip(tabs, panels.values(), strict=True):
        if tab.open:
            with tab:
                panel()
