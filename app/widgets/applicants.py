"""A file of new applicants, for scoring or monitoring."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st

from creditbench.app.widgets import intake, runs, state, text
from creditbench.app.widgets.llm_form import key_input
from creditbench.app.widgets.state import kept
from creditbench.models.applicants import ApplicantFile, Conventions
from creditbench.studies.plan import scoring_disclosure
from creditbench.studies.progress import Relay
from creditbench.workbench.batches import file_warnings
from creditbench.workbench.model import Model
from creditbench.workbench.questioning import Questioning

_MARKS, ORDERS = {".": "Point", ",": "Comma"}, {"dmy": "Day first", "mdy": "Month first"}


def applicant_file(model: Model, purpose: str, with_reasons: bool) -> ApplicantFile | None:
    """Ask for a file of applicants. Returns None until there is one, and any consent that it needs."""
    rules = model.credit_model.inputs
    expected = [*rules.asked_names, *rules.questioned_texts]
    if not (uploaded := intake.upload("A file with the model's columns, in any order", purpose, expected)):
        return None
    (name, raw), stated = uploaded, conventions(purpose)
    questioning = Questioning(model, raw.cells)
    if not may_question(questioning, purpose):
        return None
    with progress_bar(model.progress):
        file = questioning.read(name, raw, stated)
    text.warn(*file_warnings(file))
    if model.tags.asks_about_applicants:
        message = scoring_disclosure(model.study, len(file.applicants.X), with_reasons)
        if model.study.settings.llm.destination is None:
            text.note(message)
        if not runs.may_ask_llm(model.study, message):
            return None
    return file


def may_question(questioning: Questioning, purpose: str) -> bool:
    """Say where any texts go, and ask for the key and the consent that this needs."""
    if not questioning.calls:
        return True
    llm, key = questioning.session.settings, f"texts {purpose} {questioning.model.name}"
    text.note(questioning.disclosure())
    if llm.abilities.takes_key:
        key_input(llm.url, key)
        questioning.session.use_key(state.api_key(llm))
    if questioning.needs_consent():
        questioning.is_allowed = st.checkbox("This LLM may read these texts", key=f"consent {key}")
    return questioning.is_allowed


def conventions(purpose: str) -> Conventions:
    """Ask how the upload writes its numbers and dates."""
    with st.container(horizontal=True):
        decimal = _convention("Decimal mark", _MARKS, purpose)
        return Conventions(decimal=decimal, date_order=_convention("Dates", ORDERS, purpose))


def _convention(caption: str, names: dict[str, str], purpose: str) -> Any:
    """It is kept for as long as its upload is, so that a change of view cannot change how the file is read."""
    key = f"{caption} {intake.identity_of(purpose)}"
    return st.selectbox(caption, list(names), None, names.__getitem__, placeholder="Detect", width=200, **kept(key))


def warn_of_cautions(model: Model) -> None:
    """Show what someone who lends by this model must know."""
    text.warn(*(model.cautions() if model.version else state.of_model(Model.cautions, model)))


@contextmanager
def progress_bar(progress: Relay) -> Iterator[None]:
    """Show the progress of the block. Each LLM call is stored as it ends, so a reload here loses none."""
    bar = st.empty()

    def show(stage: str, done: int, total: int) -> None:
        bar.progress(done / max(total, 1), text.label(f"{stage}: {done:,} of {total:,}"))

    with progress.watched_by(show):
        yield
    bar.empty()
