"""Showing text that a user or a model wrote. Streamlit's own alerts and captions would parse it as Markdown."""

import html
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal

import streamlit as st

from creditbench.errors import CreditbenchError
from creditbench.messages import Message


def _safe(message: Message | str) -> str:
    # Messages name the command line's flags and variables, which mean nothing on a screen.
    words = re.sub(r" \(--[a-z][a-z0-9 ,-]*\)|, or with `creditbench [^`]*`", "", str(message))
    return html.escape(re.sub(r" key in the variable \w+", " key in the field “API key”", words))


def _callout(kind: Literal["note", "warning", "error"], message: Message | str) -> None:
    """Its sign, and not only its colour, tells the kinds apart."""
    role = "alert" if kind == "error" else "note"
    st.html(f'<div class="callout {kind}" role="{role}">{_safe(message)}</div>')


def finding(message: Message | str, grounds: Message | str = "") -> None:
    """The answer that a panel leads with, and in smaller type what it rests on."""
    below = f'<span class="grounds"> {_safe(grounds)}</span>' if str(grounds) else ""
    st.html(f'<div class="finding{" headline" if below else ""}" role="note">{_safe(message)}{below}</div>')


def tiles(*figures: tuple[str, str, str]) -> None:
    """A row of figures, each with its caption above it and its small print below."""
    parts = (map(_safe, figure) for figure in figures)
    boxes = "".join(f"<div><dt>{caption}</dt><dd>{value}</dd><dd>{small}</dd></div>" for caption, value, small in parts)
    st.html(f'<dl class="tiles">{boxes}</dl>')


@contextmanager
def card(heading: str, explanation: str | None = None) -> Iterator[None]:
    """A framed part of a panel."""
    with st.container(border=True):
        st.subheader(heading, anchor=False, help=explanation)
        yield


def note(message: Message | str) -> None:
    """Something to know."""
    _callout("note", message)


def warn(*messages: Message | str) -> None:
    """Show each warning in a box of its own."""
    for message in messages:
        _callout("warning", message)


def error(message: Message | str) -> None:
    """Why something could not be done."""
    _callout("error", message)


def aside(message: Message | str) -> None:
    """Small print."""
    st.html(f'<div class="aside">{_safe(message)}</div>')


def label(text: str) -> str:
    """Escape text for a widget's label, which is always Markdown. The joiner keeps addresses from becoming links."""
    escaped = re.sub(r"[\\`*_\[\]<>$~|#:&!@]", lambda mark: f"\\{mark[0]}", " ".join(text.split()))
    return re.sub(r"(www|https?|\\@)", "\\1\u2060", escaped)


def prompt(words: str) -> None:
    """Show a prompt's transcript in a box that scrolls."""
    st.code(words, language=None, wrap_lines=True, height=360)


def folded(caption: str, key: str, draw: Callable[..., object], *arguments: object) -> None:
    """An expander for work that takes time. `draw(*arguments)` fills it, and is called only while it is open."""
    part = st.expander(caption, key=key, on_change="rerun")
    if part.open:
        with part:
            draw(*arguments)


@contextmanager
def errors_shown_here() -> Iterator[None]:
    """An error that the user should read appears in place, and the rest of the page is still drawn."""
    try:
        yield
    except CreditbenchError as problem:
        error(str(problem))
