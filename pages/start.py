"""The first screen: a run on a sample in one click, and the way on from there."""

import streamlit as st

from creditbench.app.widgets import runs, state, text
from creditbench.llm.settings import DEFAULT_MODEL_SIZE
from creditbench.portfolio.loading import load_portfolio
from creditbench.studies.jobs import checked_book
from creditbench.studies.settings import FIRST_RUN

SAMPLES = {
    "german": ("German credit", "1,000 real loans, from a public data set by Hans Hofmann (UCI, CC BY 4.0)."),
    "cooperative": ("Synthetic cooperative", "3,000 synthetic loans at a credit cooperative, 17% of them bad."),
}

st.title("Creditbench", anchor=False)
st.write(
    "Can an LLM, an ML model or both score your applicants? Can you trust the scores? "
    "What do you tell the applicant and the auditor?"
)

*sample_cards, own_card = st.columns(3, border=True)
for card, (name, (title, description)) in zip(sample_cards, SAMPLES.items(), strict=True):
    card.subheader(title, anchor=False)
    card.write(description)
    if card.button("Run this sample", key=name, type="primary", icon=":material/play_arrow:"):
        runs.start(checked_book(load_portfolio(f"sample:{name}", {}), FIRST_RUN), FIRST_RUN)
own_card.subheader("Your own loans", anchor=False)
own_card.write("A CSV or Excel file as you keep it, with many outcomes, a few or none.")
if own_card.button("Upload a file", icon=":material/upload:"):
    state.go_to("portfolio")
text.aside(
    "A sample run compares ML scorers with a small LLM, all on this machine. ML results come in seconds, and "
    f"the LLM's fill in over a few minutes. It is downloaded once: {DEFAULT_MODEL_SIZE}."
)

STEPS = {
    "1. Set up": ("Read a portfolio, check its columns, and start a run.", "new_run", "New run"),
    "2. Validate": (
        "See which scorer is better, whether that is real, and for whom it fails.",
        "dashboard",
        "Dashboard",
    ),
    "3. Experiment": ("Compare prompts, and learn how many labels each scorer needs.", "ablations", "Ablations"),
    "4. Lend": ("Choose a cut-off, score applicants, watch for drift, and report.", "cutoff", "Cut-off"),
}
for place, (step, (description, page, caption)) in zip(st.columns(4), STEPS.items(), strict=True):
    place.subheader(step, anchor=False)
    place.write(description)
    place.page_link(state.page_file(page), label=caption, icon=":material/arrow_forward:")
