"""A list of named expressions, with a way to add and to remove one."""

from collections.abc import Mapping

import streamlit as st

from creditbench.app.widgets import deletion, text


def named_expressions(
    stored: Mapping[str, str], examples: dict[str, str], caption: str, version: str
) -> dict[str, str]:
    """The stored expressions by name, less one that is being removed, or with one that is being added."""
    wanted = dict(stored)
    for name, expression in stored.items():
        left, middle, right = st.columns([2, 4, 1], vertical_alignment="center")
        left.text(name)
        middle.code(expression, "sql", wrap_lines=True)
        with right:
            if deletion.confirmed("Remove", f"This removes “{name}”.", "Remove it", f"{caption} {name} {version}"):
                del wanted[name]
    with st.form(f"{caption} {version}", border=False):
        *fields, right = st.columns([2, 4, 1], vertical_alignment="bottom")
        name, expression = (
            field.text_input(label, placeholder=example).strip()
            for field, (label, example) in zip(fields, examples.items(), strict=True)
        )
        if not right.form_submit_button(caption, width="stretch"):
            return wanted
    if not name or not expression:
        text.error(f"Fill in both “{'” and “'.join(examples)}”.")
    elif name in stored:
        text.error(f"There is one named {name!r} already. Remove it first, or choose another name.")
    else:
        wanted[name] = expression
    return wanted
