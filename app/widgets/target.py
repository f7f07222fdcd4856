"""Saying which loans went bad: by a column's values, or by a rule."""

from typing import Any

import pandas as pd
import streamlit as st

from creditbench.app.widgets import text
from creditbench.app.widgets.drafts import Draft
from creditbench.portfolio.portfolio import PortfolioSettings
from creditbench.portfolio.sample.target import Meaning, guess_bad, guess_meaning, guess_target, target_values

_MOST_TARGET_VALUES = 100
_MEANINGS: list[Meaning] = ["default", "refusal"]


def target_form(
    cells: pd.DataFrame, setup: PortfolioSettings, draft: Draft, suggest: bool = False
) -> PortfolioSettings:
    """The setup with the chosen target. With `suggest`, a likely column is chosen at first."""
    if st.toggle("Define bad by a rule", **draft.input("by rule", bool(setup.bad_when))):
        return _by_rule(setup, draft)
    return _by_values(cells, setup.replace(bad_when=None, good_when=None), draft, suggest)


def _by_rule(setup: PortfolioSettings, draft: Draft) -> PortfolioSettings:
    first, second, third = st.columns([3, 3, 2])
    example = "days_late >= 90 OR status = 'written off'"
    bad = first.text_input("Bad when", placeholder=example, **draft.input("bad when", setup.bad_when or ""))
    good = second.text_input(
        "Good when", placeholder="Whenever it is not bad", **draft.input("good when", setup.good_when or "")
    )
    meaning = third.selectbox("Bad means", _MEANINGS, **draft.input("rule means", setup.target_means or "default"))
    text.aside(
        "Write SQL conditions, with text in single quotes and a name that has spaces in double quotes. "
        "A loan that is neither bad nor good is indeterminate, and is left out."
    )
    if not bad.strip():
        text.warn("Until “Bad when” is filled in, this portfolio has no outcomes.")
    rule = {"bad_when": bad.strip() or None, "good_when": good.strip() or None}
    return setup.replace(target=None, bad=(), good=(), target_means=meaning, **rule)


def _by_values(cells: pd.DataFrame, setup: PortfolioSettings, draft: Draft, suggest: bool) -> PortfolioSettings:
    names = list(cells)
    if setup.target in names:
        chosen = setup.target
    else:
        chosen = guess_target(cells) if suggest else None
    first, second, third, fourth = st.columns(4)
    target = first.selectbox(
        "Target column",
        names,
        None,
        placeholder="None yet",
        help="Clear it for a book without outcomes.",
        **draft.input("column", chosen),
    )
    if target is None:
        return setup.replace(target=None, bad=(), good=())
    counts = dict(list(target_values(cells[target]).items())[:_MOST_TARGET_VALUES])
    is_stored = target == setup.target

    def values(column: Any, caption: str, stated: Any, explanation: str) -> list[str]:
        stated = [value for value in stated if value in counts]
        return column.multiselect(
            caption,
            list(counts),
            format_func=lambda value: f"{value} ({counts[value]:,})",
            help=explanation,
            **draft.input(f"{caption} in {target}", stated),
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
    meaning = fourth.selectbox("Bad means", _MEANINGS, **draft.input(f"meaning of {target}", likely))
    return setup.replace(target=target, bad=bad, good=good, target_means=meaning)
