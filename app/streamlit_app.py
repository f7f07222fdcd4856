"""The workbench's router."""

from functools import partial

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
for old, new in address.OLD_ADDRESSES.items():
    forward = partial(address.forward, *new)
    pages.append(st.Page(forward, title="Creditbench", url_path=old, default=old == "start", visibility="hidden"))
try:
    st.navigation(pages, position="top").run()
except StaleModelError as problem:
    text.error(str(problem))
    stale = state.study(choices.chosen("run") or "")
    settings, name = follow_up(stale)
    runs.start_button(stale.loans, settings, "Refit as a new run", name)
except CreditbenchError as problem:
    text.error(str(problem))
