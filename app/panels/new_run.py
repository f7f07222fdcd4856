"""Setting up a run, or an evaluation of scores that are already in the file."""

from typing import get_args

import streamlit as st

from creditbench.app.panels import design, dictionary, refused
from creditbench.app.widgets import address, forms, intake, runs, state, text
from creditbench.app.widgets.llm_form import llm_form
from creditbench.app.widgets.state import kept
from creditbench.binning.scaling import Scaling
from creditbench.estimators.registry import SCORECARD, SCORERS, settings_taken_by, tags_of
from creditbench.estimators.short_card import Teacher
from creditbench.messages import counted
from creditbench.portfolio.portfolio import Portfolio
from creditbench.prompts.prompt import transcript
from creditbench.store.portfolios import PortfolioRecord
from creditbench.studies.kinds.evaluation import whole_book
from creditbench.studies.results.wording import title
from creditbench.studies.settings import FIRST_RUN, PAPER_TEST_SIZE, EvaluationSettings, RunSettings

_TUNED = "Tuned for log loss"
_PAPER = "The cooperative paper's protocol"
_SEARCHES = ("Suited to the book's size", _TUNED, _PAPER)


def new_run(record: PortfolioRecord) -> None:
    """The scorers and the prompt, what would be sent, and the button that starts it."""
    portfolio = state.portfolio(record)
    is_labelled = portfolio.schema.target is not None
    scorers = forms.scorers_select(
        [name for name, scorer in SCORERS.items() if is_labelled or not scorer.tags.needs_labels],
        FIRST_RUN.scorers if is_labelled else [SCORECARD],
        "run scorers",
        help="The hybrid is the recommended scorer: it is good with no labels, a few or many.",
    )
    if not scorers:
        text.note("Choose at least one scorer.")
        return
    settings = RunSettings(scorers=scorers)
    if not is_labelled:
        explanation = "With no outcomes, every PD rests on this."
        default_rate = forms.percent(
            "Default rate that you expect", 0.1, 0.1, 99.0, help=explanation, width=260, **kept("rate")
        )
        settings = settings.replace(default_rate=default_rate)
    if settings.models or portfolio.schema.questions:
        settings = settings.replace(llm=llm_form())
    if settings.asks_about_applicants:
        settings = settings.replace(prompt=forms.prompt_choices(settings.llm))
    with st.expander("More options"):
        key = f"run {record.id}"
        settings = _fitting_form(settings, portfolio, key)
        if settings.asks_about_applicants:
            settings = _prompt_form(settings, portfolio, key)
        if any(tags_of(name).has_points for name in scorers):
            settings = _card_form(settings, key)
        name = st.text_input("Name", placeholder="The portfolio's", **kept(f"run name {record.id}"))
    loans = state.loans(record, settings.split)
    if is_labelled:
        loans, settings = refused.refused_form(record, loans, settings)
    sizes = counted(len(loans.train), "training row"), counted(len(loans.test), "test row")
    text.aside(f"{', '.join(sizes)} and {counted(len(loans.schema.features), 'scored column')}.")
    if settings.asks_about_applicants and (settings.llm_rows or len(loans.test)) < len(loans.test):
        text.aside(f"The LLM gets {settings.llm_rows:,} of the test rows, and every other scorer all of them.")
    if settings.split.time_column:
        design.sample_tables(loans, settings.split.time_column)
    dictionary.warn_of_unsaved_edits(record)
    runs.start_button(loans, settings, "Start the run", name)
    if settings.asks_about_applicants:
        _preview(record, settings, len(loans.test))


def _fitting_form(settings: RunSettings, portfolio: Portfolio, key: str) -> RunSettings:
    first, second, third = st.columns(3)
    calibrate = first.selectbox(
        "Recalibrate",
        ["platt", "isotonic"],
        None,
        str.title,
        placeholder="No",
        help="Fitted on training rows.",
        **kept(f"{key} calibrate"),
    )
    search = second.selectbox("ML settings", _SEARCHES, **kept(f"{key} search"))
    threshold: float | str = "best-f1"
    with third:
        place = st.container()
        if not st.checkbox("Compare at the best F1 instead", **kept(f"{key} best")):
            with place:
                threshold = forms.comparison_threshold(f"{key} threshold")
    settings = settings.replace(calibrate=calibrate, threshold=threshold, tune=search == _TUNED)
    if search == _PAPER:
        return settings.replace(protocol="paper", split=forms.split_form(portfolio, key, PAPER_TEST_SIZE))
    return settings.replace(split=forms.split_form(portfolio, key))


def _prompt_form(settings: RunSettings, portfolio: Portfolio, key: str) -> RunSettings:
    first, second, third = st.columns(3)
    paraphrase = first.selectbox("Wording of the task", [1, 2, 3], **kept(f"{key} wording"))
    rationales = 0
    if settings.llm.task == "likelihood":
        rationales = second.number_input(
            "Rationales to write", 0, value=FIRST_RUN.rationales, **kept(f"{key} rationales")
        )
    with third:
        llm_rows = forms.llm_rows(key)
    prompt = forms.prompt_details(portfolio, key, settings.prompt.replace(paraphrase=paraphrase))
    return settings.replace(rationales=rationales, llm_rows=llm_rows, prompt=prompt)


def _card_form(settings: RunSettings, key: str) -> RunSettings:
    settings = settings.replace(scaling=forms.scaling_form(Scaling(), key))
    if any("teacher" in settings_taken_by(name) for name in settings.scorers):
        teacher = st.selectbox(
            "The short card compresses", sorted(get_args(Teacher)), 0, title, width=300, **kept(f"{key} teacher")
        )
        settings = settings.replace(teacher=teacher)
    if any(tags_of(name).has_whole_points for name in settings.scorers):
        explanation = (
            "From the Scorecard page of an earlier run. Its bins, factors and policy are used, with new points."
        )
        if file := intake.kept_file("Bins file", f"{key} bins", explanation):
            settings = settings.replace(bins=file.data)
    return settings


def _preview(record: PortfolioRecord, settings: RunSettings, test_rows: int) -> None:
    with text.card("The prompt, exactly as sent"):
        position = st.number_input("Test applicant", 0, test_rows - 1, width=160)
        shown = state.prompt_preview(record, settings, position, exact=True)
        limit = f" The model takes {shown.limit:,}." if shown.limit else ""
        text.aside(f"Row {shown.row}: {'' if shown.is_exact else 'about '}{shown.tokens:,} tokens.{limit}")
        if shown.limit and shown.tokens > shown.limit:
            text.error("This prompt is too long, and would be refused. Use fewer examples or columns.")
        text.warn(*shown.warnings)
        text.prompt(transcript(shown.messages, shown.leads))


def outside_scores(record: PortfolioRecord) -> None:
    """The score columns, and the button that judges them."""
    portfolio = state.portfolio(record)
    if portfolio.schema.target is None:
        address.empty("Scores cannot be judged without outcomes.", "Choose a target column", "data", "Target")
    text.aside(
        "Validate your current score, a bureau's or any other, on all labelled rows. Scores from 0 to 1 are taken as "
        "probabilities, and others get ranking figures only. The results open under Compare."
    )
    numbers = forms.number_columns(portfolio)
    first, second, third = st.columns([2, 2, 1])
    riskier = first.multiselect("Scores where higher is riskier", numbers, **kept(f"riskier {record.id}"))
    others = [name for name in numbers if name not in riskier]
    safer = second.multiselect("Scores where higher is safer", others, **kept(f"safer {record.id}"))
    with third:
        threshold = forms.comparison_threshold("outside threshold")
    if riskier or safer:
        settings = EvaluationSettings(scores=riskier + safer, higher_is_safer=safer, threshold=threshold)
        runs.start_button(whole_book(portfolio), settings, "Evaluate")
