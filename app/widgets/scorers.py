"""The scorers that a run has yet to fit, and the way to another scorer."""

import streamlit as st

from creditbench.app.widgets import choices, text
from creditbench.studies.results.wording import title
from creditbench.studies.settings import RunSettings
from creditbench.studies.study import StoredStudy


def awaited_scorers(study: StoredStudy) -> list[str]:
    """The scorers that an unfinished run has yet to fit."""
    if study.record.status == "finished" or not isinstance(study.settings, RunSettings):
        return []
    return [name for name in study.settings.fitted_scorers if name not in study.model_names]


def offer_fitted_scorers(study: StoredStudy, awaited: str) -> None:
    """Say that a scorer is not fitted yet, and offer those that are."""
    if study.record.is_active:
        text.note(f"{title(awaited)} is not fitted yet. This fills in as soon as it is.")
    else:
        text.note(f"{title(awaited)} is not fitted yet. Resume the run to fit it.")
    scorer_buttons(study.model_names)


def scorer_buttons(names: list[str]) -> None:
    """Draw a button that chooses each of these scorers."""
    with st.container(horizontal=True):
        for name in names:
            st.button(f"Choose the {title(name)}", on_click=choices.choose, kwargs={"scorer": name})
