"""Choose scorers and a prompt, see what would be sent, and start a run."""

import streamlit as st

from creditbench.app.widgets import cards, design, forms, runs, state, text
from creditbench.app.widgets.llm_form import llm_form
from creditbench.estimators.registry import FROM_BELIEFS, SCORERS, WHOLE_CARDS
from creditbench.llm.settings import LLMSettings
from creditbench.prompts.settings import PromptSettings
from creditbench.studies.settings import FIRST_RUN, PAPER_TEST_SIZE, RunSettings

heading, choice = st.columns([2, 3], vertical_alignment="bottom")
heading.title("New run", anchor=False)
with choice:
    record = state.select_portfolio()
portfolio = state.portfolio(record)
is_labelled = portfolio.schema.target is not None

scorers = forms.scorers_select(
    [name for name, scorer in SCORERS.items() if is_labelled or not scorer.needs_labels],
    FIRST_RUN.scorers if is_labelled else ["scorecard"],
    "run scorers",
    help="The hybrid is the recommended scorer: it is good with no labels, a few or many.",
)
if not scorers:
    text.note("Choose at least one scorer.")
    st.stop()
default_rate = None
if not is_labelled:
    default_rate = forms.percent(
        "Default rate that you expect", 0.1, 0.1, 99.0, help="With no outcomes, every PD rests on this.", width=260
    )
if any(SCORERS[name].uses_llm for name in scorers):
    llm = llm_form()
else:
    llm = LLMSettings()
choices = {}
if "llm" in scorers:
    choices = forms.prompt_choices(llm)

with st.expander("More options"):
    first, second, third = st.columns(3)
    calibrate = first.selectbox(
        "Recalibrate", ["platt", "isotonic"], None, str.title, placeholder="No", help="Fitted on training rows."
    )
    search = second.selectbox(
        "ML settings", ["Suited to the book's size", "Tuned for log loss", "The cooperative paper's protocol"]
    )
    with third:
        threshold = "best-f1"
        if not st.checkbox("Threshold with the best F1"):
            threshold = forms.percent("Decline from a PD of", 0.5, 0.1, 99.9)
    is_paper = "paper" in search
    split = forms.split_form(
        portfolio, FIRST_RUN.split.test_rows if "llm" in scorers else None, PAPER_TEST_SIZE if is_paper else 0.2
    )
    prompt, rationales = PromptSettings(), 0
    if "llm" in scorers:
        first, second, third = st.columns(3)
        paraphrase = first.selectbox("Wording of the task", [1, 2, 3])
        if llm.task == "likelihood":
            rationales = second.number_input("Rationales to write", 0, value=FIRST_RUN.rationales)
        prompt = forms.prompt_details(portfolio, paraphrase=paraphrase, **choices)
    card_options = {}
    if set(scorers) & set(WHOLE_CARDS + FROM_BELIEFS):
        card_options = cards.card_form(scorers)
    name = st.text_input("Name", placeholder="The portfolio's")

settings = RunSettings(
    scorers=scorers,
    split=split,
    llm=llm,
    prompt=prompt,
    default_rate=default_rate,
    calibrate=calibrate,
    threshold=threshold,
    tune=search.startswith("Tuned"),
    protocol="paper" if is_paper else "default",
    rationales=rationales,
    **card_options,
)
book = state.book(record, split)
text.aside(
    f"{len(book.train):,} training rows, {len(book.test):,} test rows and {len(book.schema.features)} scored columns."
)
if split.time_column:
    design.sample_tables(book, split.time_column)
runs.start_button(book, settings, "Start the run", name)

if "llm" in scorers:
    st.subheader("The prompt, exactly as sent", anchor=False)
    position = st.number_input("Test applicant", 0, len(book.test) - 1, width=160)
    shown = state.prompt_preview(record, settings, position, exact=True)
    limit = ""
    if shown.limit:
        limit = f" The model takes {shown.limit:,}."
    text.aside(f"Row {shown.row}: {'' if shown.is_exact else 'about '}{shown.tokens:,} tokens.{limit}")
    if shown.limit and shown.tokens > shown.limit:
        text.error("This prompt is too long, and would be refused. Use fewer examples or columns.")
    text.messages(shown.messages, shown.leads)
