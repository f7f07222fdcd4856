"""Setting up an ablation or a learning curve."""

import streamlit as st

from creditbench.app.panels import dictionary
from creditbench.app.widgets import address, forms, runs, state, text
from creditbench.app.widgets.llm_form import llm_form
from creditbench.app.widgets.state import kept
from creditbench.estimators.registry import SCORERS, llm_scorer_among, tags_of
from creditbench.llm.settings import LLMSettings
from creditbench.portfolio.groups import all_groupings
from creditbench.portfolio.portfolio import Portfolio
from creditbench.prompts.serializations import SERIALIZATIONS
from creditbench.prompts.settings import VARIANTS, PromptSettings, default_serialization
from creditbench.store.portfolios import PortfolioRecord
from creditbench.studies.settings import AblationSettings, CurveSettings


def grid(start: AblationSettings, key: str) -> AblationSettings:
    """The inputs for an ablation's factors. Returns `start` with the levels that are chosen."""
    left, right = st.columns(2)
    first, second, third = st.columns(3)
    variants = list(dict.fromkeys([*forms.variants(), *start.prompts]))
    choices = {
        "serializations": left.multiselect(
            "Serializations",
            list(SERIALIZATIONS),
            start.serializations,
            forms.serialization_name,
            **kept(f"forms {key} {start.serializations[0]}"),
        ),
        "prompts": right.multiselect(
            "Prompt variants", variants, start.prompts, forms.variant_name, **kept(f"variants {key}")
        ),
        "shots": first.multiselect(
            "Examples", sorted({0, 2, 4, 6, 8, 10, 20, 40, 80, *start.shots}), start.shots, **kept(f"shots {key}")
        ),
        "paraphrases": second.multiselect(
            "Wordings of the task", [1, 2, 3], start.paraphrases, **kept(f"wordings {key}")
        ),
        "repeats": third.number_input(
            "Repeats", start.repeats, 20, help="Each draws other examples.", **kept(f"repeats {key}")
        ),
    }
    if not all(choices.values()):
        text.note("Choose at least one of each.")
        st.stop()
    return start.replace(**choices)


def _with_outcomes(record: PortfolioRecord) -> Portfolio:
    portfolio = state.portfolio(record)
    if portfolio.schema.target is None:
        address.empty("This study needs outcomes, and the portfolio has none.", "Choose a target", "data", "Target")
    dictionary.warn_of_unsaved_edits(record)
    return portfolio


def new_ablation(record: PortfolioRecord) -> None:
    """The form for a new ablation, with its start button."""
    text.aside(
        "Every cell scores the same applicants. The winner is picked on training rows, then tested. "
        "If the file is a public data set, a model may have memorised it."
    )
    portfolio = _with_outcomes(record)
    llm = llm_form()
    levels = grid(AblationSettings(serializations=[default_serialization(llm.takes_leads)]), "new")
    with st.expander("More options"):
        key = f"ablation {record.id}"
        split = forms.split_form(portfolio, key)
        llm_rows = forms.llm_rows(key)
        prompt = forms.prompt_details(portfolio, key, PromptSettings())
        left, right = st.columns(2)
        group = left.selectbox(
            "Measure fairness by",
            all_groupings(portfolio),
            None,
            placeholder="The first protected column",
            **kept(f"{key} group"),
        )
        others = right.text_input(
            "More models, from the same place", placeholder="Names, with commas between", **kept("more models")
        )
    place = llm.model.partition(":")[0]
    more = [llm.replace(model=f"{place}:{name.strip()}") for name in others.split(",") if name.strip()]
    own = {name: state.store().variants.template(name) for name in levels.prompts if name not in VARIANTS}
    settings = levels.replace(
        split=split, llm=llm, llm_rows=llm_rows, more_llms=more, prompt=prompt, group=group, templates=own
    )
    runs.start_button(state.loans(record, split), settings, "Start the ablation")


def new_curve(record: PortfolioRecord) -> None:
    """The form for a new learning curve, with its start button."""
    text.aside("Every scorer gets the same draws of labelled loans, and is compared on the same applicants.")
    portfolio, defaults = _with_outcomes(record), CurveSettings()
    scorers = forms.scorers_select(SCORERS, defaults.scorers, "curve scorers")
    left, right = st.columns([3, 1])
    budgets = left.text_input("Budgets of labels", ", ".join(map(str, defaults.budgets)), **kept("budgets"))
    repeats = right.number_input("Draws", 1, 50, defaults.repeats, **kept("draws"))
    if any(tags_of(name).needs_llm for name in scorers) or portfolio.schema.questions:
        llm = llm_form()
    else:
        llm = LLMSettings()
    if llm_scorer_among(scorers):
        prompt = forms.prompt_choices(llm, with_shots=False)
    else:
        prompt = PromptSettings()
    with st.expander("More options"):
        split = forms.split_form(portfolio, key := f"curve {record.id}")
        llm_rows = forms.llm_rows(key) if llm_scorer_among(scorers) else None
        most = st.number_input(
            "Most labels that the LLM gets as examples", 0, 200, defaults.max_shots, **kept("most shots")
        )
    settings = CurveSettings(
        scorers=scorers,
        budgets=budgets,
        repeats=repeats,
        split=split,
        llm=llm,
        llm_rows=llm_rows,
        prompt=prompt,
        max_shots=most,
    )
    text.aside(f"The budgets are: {'; '.join(map(str, settings.budgets))}.")
    runs.start_button(state.loans(record, split), settings, "Draw the curve")
