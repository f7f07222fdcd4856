"""Inputs for a study's split, prompt and scorers."""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any

import streamlit as st

from creditbench.app.widgets import state
from creditbench.app.widgets.llm_form import KEPT
from creditbench.binning.scaling import Scaling
from creditbench.llm.settings import LLMSettings
from creditbench.portfolio.groups import all_groupings, protected_groupings
from creditbench.portfolio.portfolio import Portfolio
from creditbench.portfolio.split import SplitSettings
from creditbench.prompts.serializations import SERIALIZATIONS
from creditbench.prompts.settings import VARIANTS, PromptSettings, default_serialization
from creditbench.studies.results.wording import title

SERIALIZATION_NAMES = {
    "json": "JSON",
    "list": "List",
    "text": "Text",
    "great": "GReaT",
    "lift": "LIFT",
    "html": "HTML",
    "latex": "LaTeX",
    "words": "Words",
}
_VARIANT_NAMES = {"neutral": "Neutral", "expert": "Expert", "shap": "SHAP-informed"}
_FORM_HELP = "Words says where each value stands among the training rows, and suits a small model best."
_VARIANT_HELP = (
    "Neutral gives no hint of what is risky. Expert adds the dictionary's directions and your guidance. "
    "SHAP-informed adds what a boosted model learned from the training rows."
)


def serialization_name(name: str) -> str:
    """As the papers spell it."""
    return SERIALIZATION_NAMES.get(name, name)


def variant_name(name: str) -> str:
    """A built-in variant's title, or the analyst's own name."""
    return _VARIANT_NAMES.get(name, name)


def variants() -> list[str]:
    """The built-in prompt variants, and then the saved ones."""
    return [*VARIANTS, *state.store().variants.all()]


def scorer_select(names: Iterable[str], caption: str = "Scorer", first: str | None = None) -> str:
    """One scorer, shown by its title."""
    options = list(names)
    return st.selectbox(caption, options, options.index(first) if first in options else 0, title)


def lending_scorer(names: list[str], usual: str, caption: str = "Scorer") -> str:
    """The scorer that decides. The choice lives in the address, so that every lending screen uses the same one."""
    return st.selectbox(caption, names, names.index(usual), title, key="scorer", bind="query-params")


def scorers_select(names: Iterable[str], chosen: Sequence[str], key: str, **options: Any) -> list[str]:
    """Several scorers. The choice is kept from screen to screen."""
    return st.multiselect("Scorers", list(names), chosen, title, key=f"{key} {chosen}", **KEPT, **options)


def optional(caption: str, options: Sequence[str], **more: Any) -> str | None:
    """A choice that starts empty."""
    return st.selectbox(caption, options, None, placeholder="None", **more)


def percent(caption: str, value: float | None, lowest: float = 0.0, highest: float = 100.0, **options: Any) -> Any:
    """Typed in percent and returned as a share."""
    typed = st.number_input(
        f"{caption}, %", lowest, highest, None if value is None else 100.0 * value, 1.0, "%g", **options
    )
    return None if typed is None else round(typed / 100, 8)


def split_form(portfolio: Portfolio, test_rows: int | None, test_size: float = 0.2) -> SplitSettings:
    """The inputs for a split, starting at these values."""
    columns = [column for column in portfolio.schema.columns if column.role != "target"]
    first, second, third = st.columns(3)
    with first:
        share = percent("Test share", test_size, 1.0, 90.0)
        strata = optional("Stratify also by", protected_groupings(portfolio))
    with second:
        cap = st.number_input(
            "Most test rows", 1, value=test_rows, placeholder="All", help="Caps every scorer alike, to limit LLM calls."
        )
        dates = optional("Test on the latest, by", [column.name for column in columns if column.kind == "date"])
    with third:
        seed = st.number_input("Seed", 0, 10**6, 1)
        borrowers = optional("Keep each borrower on one side, by", [c.name for c in columns if c.kind != "date"])
    split = SplitSettings(
        test_size=share, seed=seed, test_rows=cap, stratify_by=strata, time_column=dates, borrower_column=borrowers
    )
    if dates is None:
        return split
    return _with_periods(split, portfolio.table[dates].max().date())


def _with_periods(split: SplitSettings, latest: date) -> SplitSettings:
    first, second, third = st.columns(3)
    days: dict[str, Any] = {"min_value": date(1900, 1, 1), "max_value": date(2200, 1, 1), "format": "YYYY-MM-DD"}
    test_from = first.date_input(
        "Test from", None, help="The first day of the test period, in place of a share.", **days
    )
    months = second.number_input(
        "Performance window, months", 1, 1200, None, placeholder="None", help="Younger loans are excluded, good or bad."
    )
    as_of = None
    if months:
        as_of = third.date_input("Outcomes as of", latest, help="It starts at the latest loan's date.", **days)
    return split.replace(test_from=test_from, window_months=months, as_of=as_of)


def prompt_choices(llm: LLMSettings, with_shots: bool = True) -> dict[str, Any]:
    """The main fields of a prompt's settings."""
    first, second, third = st.columns(3)
    forms, best = list(SERIALIZATIONS), default_serialization(llm.takes_leads)
    form = first.selectbox(
        "Serialization", forms, forms.index(best), serialization_name, f"serialization {best}", _FORM_HELP, **KEPT
    )
    variant = second.selectbox(
        "Prompt variant", variants(), format_func=variant_name, key="variant", help=_VARIANT_HELP, **KEPT
    )
    shots = 0
    if with_shots:
        shots = third.number_input(
            "Examples", 0, 200, 0, key="shots", help="Labelled training rows in the prompt.", **KEPT
        )
    return {
        "serialization": form,
        "variant": variant,
        "template": state.store().variants.template(variant),
        "shots": shots,
    }


def prompt_details(portfolio: Portfolio, **choices: Any) -> PromptSettings:
    """The remaining fields, joined with `choices`."""
    first, second, third = st.columns(3)
    examples = first.selectbox(
        "Choose examples",
        ["stratified", "balanced", "similar"],
        help="By outcome, evenly over a group, or nearest to the applicant.",
    )
    balance_by = None
    if examples == "balanced":
        balance_by = first.selectbox("Balance by", all_groupings(portfolio))
    order = second.selectbox(
        "Column order", ["low-variety", "file"], help="Low-variety columns first lets a local model share more work."
    )
    both = third.checkbox("Average over both answer orders", help="In likelihood mode. Twice the calls.")
    return PromptSettings(examples=examples, balance_by=balance_by, column_order=order, both_orders=both, **choices)


def scaling_form(scaling: Scaling) -> Scaling:
    """The inputs for a scale of points, starting at this one."""
    first, second, third = st.columns(3)
    return Scaling(
        base_score=first.number_input("Base score", None, None, float(scaling.base_score), 1.0, "%g"),
        base_odds=second.number_input("At odds of good to bad", 0.01, None, float(scaling.base_odds), 1.0, "%g"),
        pdo=third.number_input("Points to double the odds", 0.01, None, float(scaling.pdo), 1.0, "%g"),
    )
