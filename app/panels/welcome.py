"""What a page shows while there is no run: a sample in one click, or the way to one's own loans."""

from typing import NoReturn

import streamlit as st

from creditbench.app.panels import dictionary
from creditbench.app.widgets import address, runs, state, text
from creditbench.app.widgets.frame import Chosen
from creditbench.app.widgets.scorers import awaited_scorers, offer_fitted_scorers
from creditbench.llm.settings import DEFAULT_MODEL_SIZE
from creditbench.portfolio.bundled.catalog import read_sample
from creditbench.studies.settings import FIRST_RUN

_SAMPLES = {
    "german": ("South German credit", "1,000 real loans: Hofmann's data, corrected by Grömping (UCI, CC BY 4.0)."),
    "cooperative": (
        "Synthetic cooperative",
        "3,000 synthetic loans, 17% of them bad, with officers' notes to turn on under Data.",
    ),
}


def welcome(chosen: Chosen) -> NoReturn:
    """Introduce the workbench, offer the samples, and end the page."""
    text.finding(
        "Can an LLM, an ML model or both score your applicants?",
        "Creditbench scores a loan book with each, and shows how well they rank, whether their PDs hold, for whom "
        "they fail, and what to tell an applicant. It all starts with a run.",
    )
    if chosen.portfolio:
        dictionary.warn_of_unsaved_edits(chosen.portfolio)
        if st.button(text.label(f"Set up a run on {chosen.portfolio.name}"), icon=":material/arrow_forward:"):
            address.go_to("runs", "New run")
    _samples()
    with st.container(horizontal=True, gap="large"):
        address.link("Score a single applicant", "lend")
        address.link("Compare prompt ablations", "prompts")
        address.link("Restore a project", "data", "Add a portfolio")
    st.stop()


def without_a_model(chosen: Chosen) -> NoReturn:
    """Say why no fitted scorer is chosen and where to get one, and end the page."""
    if not chosen.study:
        welcome(chosen)
    if chosen.scorer and chosen.scorer in awaited_scorers(chosen.study):
        offer_fitted_scorers(chosen.study, chosen.scorer)
        st.stop()
    address.empty("There is no fitted scorer here yet.", "Set up a run", "runs", "New run")


def _samples() -> None:
    """A card for each sample, and one for an upload."""
    *sample_cards, own_card = st.columns(3, border=True)
    for card, (name, (title, description)) in zip(sample_cards, _SAMPLES.items(), strict=True):
        card.subheader(title, anchor=False)
        card.write(description)
        if card.button("Run this sample", key=name, type="primary", icon=":material/play_arrow:"):
            # A sample that is stored already keeps the analyst's edits.
            record = state.store().portfolios.get(state.store().portfolios.add(*read_sample(name)))
            runs.start(state.loans(record, FIRST_RUN.split), FIRST_RUN)
    own_card.subheader("Your own loans", anchor=False)
    own_card.write("A CSV or Excel file as you keep it, with many outcomes, a few or none.")
    if own_card.button("Upload a file", icon=":material/upload:"):
        address.go_to("data", "Add a portfolio")
    text.aside(
        "A sample run compares ML scorers with a small LLM, all on this machine. ML results come in seconds, and "
        f"the LLM's fill in over a few minutes. It is downloaded once: {DEFAULT_MODEL_SIZE}."
    )
