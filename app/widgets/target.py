"""Saying which loans went bad: by a column's values, or by a rule."""

from typing import Any

import pandas as pd
import streamlit as st

from creditbench.app.widgets import text
from creditbench.portfolio.portfolio import Setup
from creditbench.portfolio.sample.target import Meaning, guess_bad, guess_meaning, guess_target, target_values

_MOST_TARGET_VALUES = 100
_MEANINGS: list[Meaning] = ["default", "refusal"]


def target_form(cells: pd.DataFrame, setup: Setup, key: str, suggest: bool = False) -> Setup:
    """The setup with the chosen target. With `suggest`, a likely column is chosen at first."""
    if st.toggle("Define bad by a rule", bool(setup.bad_when), key=f"by rule {key}"):
        return _by_rule(setup, key)
    return _by_values(cells, setup.replace(bad_when=None, good_when=None), key, suggest)


def _by_rule(setup: Setup, key: str) -> Setup:
    first, second, third = st.columns([3, 3, 2])
    bad = first.text_input(
        "Bad when", setup.bad_when or "", key=f"bad when {key}", placeholder="days_late >= 90 OR status = 'written off'"
    )
    good = second.text_input(
        "Good when", setup.good_when or "", key=f"good when {key}", placeholder="Whenever it is not bad"
    )
    meaning = third.selectbox("Bad means", _MEANINGS, _MEANINGS.index(setup.target_means or "default"), key=f"is {key}")
    text.aside(
        "Write SQL conditions, with text in single quotes and a name that has spaces in double quotes. "
        "A loan that is neither bad nor good is indeterminate, and is left out."
    )
    if not bad.strip():
        text.warn("Until “Bad when” is filled in, this portfolio has no outcomes.")
    rule = {"bad_when": bad.strip() or None, "good_when": good.strip() or None}
    return setup.replace(target=None, bad=(), good=(), target_means=meaning, **rule)


def _by_values(cells: pd.DataFrame, setup: Setup, key: str, suggest: bool) -> Setup:
    names = list(cells)
    if setup.target in names:
        chosen = setup.target
    else:
        chosen = guess_target(cells) if suggest else None
    first, second, third, fourth = st.columns(4)
    target = first.selectbox(
        "Target column",
        names,
        names.index(chosen) if chosen else None,
        key=f"target {key}",
        placeholder="None yet",
        help="Clear it for a book without outcomes.",
    )
    if target is None:
        return setup.replace(target=None, bad=(), good=())
    counts = dict(list(target_values(cells[target]).items())[:_MOST_TARGET_VALUES])
    is_stored = target == setup.target

    def values(column: Any, caption: str, stated: Any, explanation: str) -> list[str]:
        stated = [value for value in stated if value in counts]
        return column.multiselect(
            caption, list(counts), stated, lambda v: f"{v} ({counts[v]:,})", f"{caption} {key} {target}", explanation
        )

    bad = values(
        second, "Counts as bad", setup.bad if is_stored else guess_bad(target, counts), "One value or several."
    )
    good = values(
        third,
        "Counts as good",
        setup.good if is_stored else (),
        "With two values, the other one. The rest are unlabelled.",
    )
    if is_stored and setup.target_means:
        likely = setup.target_means
    else:
        likely = guess_meaning(target)
    meaning = fourth.selectbox("Bad means", _MEANINGS, _MEANINGS.index(likely), key=f"meaning {key} {target}")
    return setup.replace(target=target, bad=bad, good=good, target_means=meaning)
