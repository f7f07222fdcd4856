"""Showing text that a user or a model wrote. Streamlit's own alerts and captions would parse it as Markdown."""

import html
import re
from collections.abc import Sequence
from typing import Literal

import streamlit as st

from creditbench.messages import Message
from creditbench.prompts.prompt import Lead


def _callout(kind: Literal["finding", "note", "warning", "error"], message: Message | str) -> None:
    # Messages name the command line's flags, which mean nothing on a screen.
    words = re.sub(r" \(--[a-z][a-z0-9 ,-]*\)|, or with `creditbench [^`]*`", "", str(message))
    role = "alert" if kind == "error" else "note"
    st.html(f'<div class="callout {kind}" role="{role}">{html.escape(words)}</div>')


def finding(message: Message | str) -> None:
    """The answer that a screen leads with."""
    _callout("finding", message)


def note(message: Message | str) -> None:
    """Something to know."""
    _callout("note", message)


def warn(*messages: Message | str) -> None:
    """Each in a box of its own."""
    for message in messages:
        _callout("warning", message)


def error(message: Message | str) -> None:
    """Why something could not be done."""
    _callout("error", message)


def aside(message: Message | str) -> None:
    """Small print."""
    st.html(f'<div class="aside">{html.escape(str(message))}</div>')


def label(text: str) -> str:
    """For a widget's label, which is always Markdown. The joiner keeps addresses from becoming links."""
    escaped = re.sub(r"[\\`*_\[\]<>$~|#:&!@]", lambda mark: f"\\{mark[0]}", " ".join(text.split()))
    return re.sub(r"(www|https?|\\@)", "\\1\u2060", escaped)


def messages(conversation: list[dict[str, str]], leads: Sequence[Lead] = ()) -> None:
    """A prompt as it is sent, with any leads that the score is read from."""
    parts = [f"[{message['role']}]\n{message['content']}" for message in conversation]
    parts += [f"[assistant] {lead}" for lead in leads]
    st.code("\n\n".join(parts), language=None, wrap_lines=True, height=360)
