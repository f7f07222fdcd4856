"""The workbench's router."""

import streamlit as st

from creditbench.app.widgets import address, choices, runs, state, text
from creditbench.assets import FOLDER
from creditbench.errors import CreditbenchError
from creditbench.studies.models import StaleModelError
from creditbench.studies.requests import follow_up

# A Material icon here would be fetched from Google.
st.set_page_config(page_icon="⚖️", layout="wide")
st.html(FOLDER / "styles" / "screen.css")
pages = [st.Page(address.page_file(name), title=name.capitalize()) for name in address.PAGES]
# Streamlit gives its default page no address of its own, so the default only leads on to one that has.
pages.append(st.Page(address.open_home, title="Creditbench", default=True, visibility="hidden"))
try:
    st.navigation(pages, position="top").run()
except StaleModelError as problem:
    text.error(str(problem))
    stale = state.study(choices.chosen("run") or "")
    settings, name = follow_up(stale)
    runs.start_button(stale.loans, settings, "Refit as a new run", name)
except CreditbenchError as problem:
    text.error(str(problem))
