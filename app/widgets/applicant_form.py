"""A typed form for one applicant."""

from typing import Any

import pandas as pd
import streamlit as st

from creditbench.app.widgets import text
from creditbench.models.inputs import InputRules
from creditbench.portfolio.dictionary import Column
from creditbench.workbench.assessment import REFERENCE

_BLANK = "not provided"


def applicant_form(rules: InputRules, start: dict[str, Any], key: str) -> tuple[dict[str, Any], bool]:
    """The values as last submitted, and whether that was just now."""
    with st.form(f"applicant {key}", border=False):
        places = [place for _ in rules.asked[::4] for place in st.columns(4, vertical_alignment="bottom")]
        values = {
            column.name: _field(place, column, rules, start[column.name], f"{key} {column.name}")
            for place, column in zip(places, rules.asked, strict=False)
        }
        values[REFERENCE] = st.text_input(
            "Reference", key=f"{key} {REFERENCE}", placeholder="Such as the application's number", width=320
        )
        return values, st.form_submit_button("Score", type="primary")


def _field(place: Any, column: Column, rules: InputRules, value: Any, key: str) -> Any:
    caption = text.label(f"{column.label} ({column.unit})" if column.unit else column.label)
    options = {
        "key": key,
        "persist_state": "session",
        "placeholder": _BLANK,
        "help": text.label(column.description) or None,
    }
    if column.kind == "number":
        st.session_state.setdefault(key, None if pd.isna(value) else float(value))
        return place.number_input(
            caption, value=None, step=1.0, format="%g" if abs(value or 0) < 1e5 else "%.0f", **options
        )
    if rules.seen[column.name].is_open:
        st.session_state.setdefault(key, "" if pd.isna(value) else str(value).removesuffix(" 00:00:00"))
        return place.text_input(caption, **options) or None
    st.session_state.setdefault(key, None if pd.isna(value) else value)
    levels = sorted({*rules.seen[column.name].levels, *([] if pd.isna(value) else [value])})
    return place.selectbox(caption, levels, None, **options)
