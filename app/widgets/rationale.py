"""The LLM's rationale for one applicant, on request."""

import numpy as np
import pandas as pd
import streamlit as st

from creditbench.app.widgets import runs, text
from creditbench.app.widgets.applicants import progress_bar
from creditbench.errors import StoppedError
from creditbench.studies.models import check_same_llm, stored_llm
from creditbench.studies.plan import disclosure
from creditbench.studies.results import rationales
from creditbench.studies.study import StoredStudy

PICK_A_ROW = "Tick a row to read why the LLM scored that applicant as it did."


def for_test_row(study: StoredStudy, row: int, key: str) -> None:
    """Offer the rationale for a test row, by the portfolio's row number. What is written is kept with the run."""
    (values,) = rationales.applicants_in_words(study.described_columns, study.loans.features(np.array([row])))
    text.aside(f"Row {row} has {values}.")
    try:
        applicant, raw_pd = rationales.applicant_at(study, int(np.searchsorted(study.loans.test, row)))
    except StoppedError as problem:
        text.warn(str(problem))
        return
    if (kept := rationales.kept_texts(study.results).get(row)) is not None:
        _show(study, applicant, raw_pd, kept)
    elif runs.may_ask_llm(study, f"One LLM call. {disclosure(study)}", key) and (
        written := on_request(study, applicant, raw_pd, f"{key} {row}")
    ):
        rationales.keep(study, row, written)


def for_new_applicant(study: StoredStudy, applicant: pd.DataFrame, key: str) -> None:
    """Offer the rationale for a new applicant, whom the LLM scores first unless it has already."""
    (values,) = rationales.applicants_in_words(study.described_columns, applicant)
    text.aside(f"The applicant has {values}.")
    if not runs.may_ask_llm(study, f"The LLM scores this applicant, then explains. {disclosure(study)}", key):
        return
    check_same_llm(study)
    with progress_bar(study.progress):
        (raw_pd,) = stored_llm(study).predict_pd(applicant)
    on_request(study, applicant, raw_pd, key)


def on_request(study: StoredStudy, applicant: pd.DataFrame, raw_pd: float, key: str) -> str | None:
    """Show the stored rationale, or a button that writes one. Returns the text, once there is one."""
    if np.isnan(raw_pd):
        text.warn("The LLM's call for this applicant failed, so there is no score to explain. Reload to try again.")
        return None
    place = st.empty()
    written = next(rationales.stream(study, applicant, raw_pd, write=False), None)
    if written is None and place.button("Write the rationale", key=f"rationale {key}"):
        try:
            with st.spinner("The LLM is writing"), progress_bar(study.progress):
                for written in rationales.stream(study, applicant, raw_pd, write=True):
                    with place:
                        text.note(written)
        except StoppedError as problem:
            text.warn(str(problem))
            return None
    if written is not None:
        with place.container():
            _show(study, applicant, raw_pd, written)
    return written


def _show(study: StoredStudy, applicant: pd.DataFrame, raw_pd: float, written: str) -> None:
    (found,) = rationales.checked(study, applicant, np.array([raw_pd]), [written])
    text.note(f"{found.text}\nThe LLM's PD is {found.pd:.1%}.")
    text.warn(*(f"This rationale {flag}." for flag in found.flags))
