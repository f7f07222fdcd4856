"""Inputs for a study's split, prompt and scorers."""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any

import streamlit as st

from creditbench.app.widgets import state
from creditbench.app.widgets.state import kept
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
# Enough for a clear comparison, and more than either sample has to test on.
_USUAL_LLM_ROWS = 1000


def serialization_name(name: str) -> str:
    """A serialization's name, as the papers spell it."""
    return SERIALIZATION_NAMES.get(name, name)


def variant_name(name: str) -> str:
    """A built-in variant's title, or the analyst's own name."""
    return _VARIANT_NAMES.get(name, name)


def variants() -> list[str]:
    """The built-in prompt variants, and then the saved ones."""
    return [*VARIANTS, *state.store().variants.all()]


def number_columns(portfolio: Portfolio) -> list[str]:
    """The columns that could hold an amount or a score."""
    return [column.name for column in portfolio.schema.columns if column.kind == "number" and column.role != "target"]


def scorers_select(names: Iterable[str], chosen: Sequence[str], key: str, **options: Any) -> list[str]:
    """Several scorers. The choice is kept from screen to screen."""
    return st.multiselect("Scorers", list(names), chosen, title, **kept(f"{key} {chosen}"), **options)


def optional(caption: str, options: Sequence[str], **more: Any) -> str | None:
    """A choice that starts empty."""
    return st.selectbox(caption, options, None, placeholder="None", **more)


def percent(caption: str, value: float | None, lowest: float = 0.0, highest: float = 100.0, **options: Any) -> Any:
    """The input for a number that is typed in percent and returned as a share."""
    typed = st.number_input(
        f"{caption}, %", lowest, highest, None if value is None else 100.0 * value, 1.0, "%g", **options
    )
    return None if typed is None else round(typed / 100, 8)


def split_form(portfolio: Portfolio, key: str, test_size: float = 0.2) -> SplitSettings:
    """The inputs for a split, starting at this test share. `key` tells one form, and one portfolio, from another."""
    columns = [column for column in portfolio.schema.columns if column.role != "target"]
    first, second, third = st.columns(3)
    with first:
        share = percent("Test share", test_size, 1.0, 90.0, **kept(f"{key} share {test_size}"))
        strata = optional("Stratify also by", protected_groupings(portfolio), **kept(f"{key} strata"))
    with second:
        explanation = "Caps every scorer alike, ML included."
        cap = st.number_input(
            "Most test rows", 1, value=None, placeholder="All", help=explanation, **kept(f"{key} cap")
        )
        of_dates = [column.name for column in columns if column.kind == "date"]
        dates = optional("Test on the latest, by", of_dates, **kept(f"{key} dates"))
    with third:
        seed = st.number_input("Seed", 0, 10**6, 1, **kept(f"{key} seed"))
        others = [column.name for column in columns if column.kind != "date"]
        borrowers = optional("Keep each borrower on one side, by", others, **kept(f"{key} borrowers"))
    split = SplitSettings(
        test_size=share, seed=seed, test_rows=cap, stratify_by=strata, time_column=dates, borrower_column=borrowers
    )
    if dates is None:
        return split
    return _with_periods(split, key, portfolio.table[dates].max().date())


def llm_rows(key: str) -> int | None:
    """The input for how many test rows the LLM scores."""
    # Only an input that starts empty can be cleared.
    st.session_state.setdefault(slot := f"{key} llm rows", _USUAL_LLM_ROWS)
    explanation = "About half of them are bad loans, and figures are weighted back. ML is tested on every test row."
    return st.number_input(
        "Most test rows for the LLM", 2, value=None, placeholder="All", help=explanation, width=260, **kept(slot)
    )


def day(caption: str, value: date | None, explanation: str, key: str) -> date | None:
    """The input for a date, which takes any day that a loan may have."""
    return st.date_input(
        caption, value, date(1900, 1, 1), date(2200, 1, 1), help=explanation, format="YYYY-MM-DD", **kept(key)
    )


def window_months(key: str, placeholder: str = "None") -> int | None:
    """The input for the age from which a loan is judged."""
    explanation = "Younger loans are left out, good or bad."
    return st.number_input(
        "Performance window, months", 1, 1200, None, placeholder=placeholder, help=explanation, **kept(key)
    )


def _with_periods(split: SplitSettings, key: str, latest: date) -> SplitSettings:
    first, second, third = st.columns(3)
    with first:
        test_from = day("Test from", None, "The first day of the test period, in place of a share.", f"{key} from")
    with second:
        months = window_months(f"{key} window")
    as_of = None
    if months:
        with third:
            as_of = day("Outcomes as of", latest, "It starts at the latest loan's date.", f"{key} as of")
    return split.replace(test_from=test_from, window_months=months, as_of=as_of)


def prompt_choices(llm: LLMSettings, with_shots: bool = True) -> PromptSettings:
    """The inputs for a prompt's serialization, variant and number of examples."""
    first, second, third = st.columns(3)
    forms, best = list(SERIALIZATIONS), default_serialization(llm.takes_leads)
    form = first.selectbox(
        "Serialization", forms, forms.index(best), serialization_name, help=_FORM_HELP, **kept(f"serialization {best}")
    )
    variant = second.selectbox(
        "Prompt variant", variants(), format_func=variant_name, help=_VARIANT_HELP, **kept("variant")
    )
    shots = 0
    if with_shots:
        shots = third.number_input("Examples", 0, 200, 0, help="Labelled training rows in the prompt.", **kept("shots"))
    template = state.store().variants.template(variant)
    return PromptSettings(serialization=form, variant=variant, template=template, shots=shots)


def prompt_details(portfolio: Portfolio, key: str, prompt: PromptSettings) -> PromptSettings:
    """The inputs for the examples and the order. Returns the prompt with what they say."""
    first, second, third = st.columns(3)
    explanation = "By outcome, evenly over a group, or nearest to the applicant."
    examples = first.selectbox(
        "Choose examples", ["stratified", "balanced", "similar"], help=explanation, **kept(f"{key} examples")
    )
    balance_by = None
    if examples == "balanced":
        balance_by = first.selectbox("Balance by", all_groupings(portfolio), **kept(f"{key} balance"))
    explanation = "Low-variety columns first lets a local model share more work."
    order = second.selectbox("Column order", ["low-variety", "file"], help=explanation, **kept(f"{key} order"))
    both = third.checkbox(
        "Average over both answer orders", help="In likelihood mode. Twice the calls.", **kept(f"{key} both")
    )
    return prompt.replace(examples=examples, balance_by=balance_by, column_order=order, both_orders=both)


def scaling_form(scaling: Scaling, key: str) -> Scaling:
    """The inputs for a scale of points, starting at this one."""
    captions = {"base_score": "Base score", "base_odds": "At odds of good to bad", "pdo": "Points to double the odds"}
    typed = {}
    for place, (field, caption) in zip(st.columns(3), captions.items(), strict=True):
        lowest, start = None if field == "base_score" else 0.01, float(getattr(scaling, field))
        typed[field] = place.number_input(caption, lowest, None, start, 1.0, "%g", **kept(f"{key} {field}"))
    return Scaling(**typed)


def comparison_threshold(key: str) -> float:
    """The input for the PD at which scorers' decisions are compared."""
    explanation = "For accuracy, F1 and subgroup errors only. The lending cut-off is set under Lend, Policy."
    return percent("Comparison threshold", 0.5, 0.1, 99.9, help=explanation, **kept(key))
