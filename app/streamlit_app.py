"""The workbench's router."""

import streamlit as st

from creditbench.app.widgets import runs, state, text
from creditbench.assets import FOLDER
from creditbench.errors import CreditbenchError
from creditbench.studies.models import StaleModelError
from creditbench.studies.requests import follow_up

SCREENS = {
    "Set up": {"start": "Start", "portfolio": "Portfolio", "new_run": "New run", "runs": "Runs"},
    "Validate": {
        "dashboard": "Dashboard",
        "calibration": "Calibration",
        "comparison": "Comparison",
        "fairness": "Fairness",
        "drivers": "Drivers",
        "rationales": "Rationales",
    },
    "Experiment": {
        "ablations": "Ablations",
        "prompt_variants": "Prompt variants",
        "learning_curve": "Learning curve",
        "outside_scores": "Outside scores",
    },
    "Lend": {
        "scorecard": "Scorecard",
        "cutoff": "Cut-off",
        "applicant": "Applicant",
        "new_applicants": "New applicants",
        "monitoring": "Monitoring",
        "report": "Report",
    },
}

# A Material icon here would be fetched from Google.
st.set_page_config(page_icon="⚖️", layout="wide")
st.html(FOLDER / "styles" / "screen.css")
groups = {
    group: [st.Page(state.page_file(name), title=title) for name, title in screens.items()]
    for group, screens in SCREENS.items()
}
try:
    st.navigation(groups, position="top").run()
except StaleModelError as problem:
    text.error(str(problem))
    stale = state.study(st.session_state["selected run"])
    settings, name = follow_up(stale)
    runs.start_button(stale.book, settings, "Refit as a new run", name)
except CreditbenchError as problem:
    text.error(str(problem))
