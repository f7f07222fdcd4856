"""A file of new applicants, for scoring or monitoring."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from creditbench.app.widgets import forms, intake, runs, text
from creditbench.models.applicants import ApplicantFile, Conventions, read_applicants
from creditbench.studies.plan import scoring_disclosure
from creditbench.studies.results.explanations import leading_scorer
from creditbench.studies.study import Study
from creditbench.workbench.desk import Desk
from creditbench.workbench.summaries import file_warnings


def scorer_and_file(study: Study, purpose: str, with_reasons: bool) -> tuple[Desk, ApplicantFile] | None:
    """None until there is a file, and any consent that it needs."""
    first, second, third = st.columns([2, 1, 1])
    with first:
        desk = Desk(study, forms.lending_scorer(study.model_names, leading_scorer(study)))
    decimal = second.selectbox(
        "Decimal mark", [".", ","], None, {".": "Point", ",": "Comma"}.__getitem__, placeholder="Detect"
    )
    order = third.selectbox(
        "Dates", ["dmy", "mdy"], None, {"dmy": "Day first", "mdy": "Month first"}.__getitem__, placeholder="Detect"
    )
    if not (
        uploaded := intake.upload("A file with the run's columns, in any order", purpose, desk.model.inputs.asked_names)
    ):
        return None
    file = read_applicants(desk.model.inputs, *uploaded, Conventions(decimal=decimal, date_order=order))
    text.warn(*file_warnings(file))
    if desk.scorer == "llm":
        message = scoring_disclosure(study, len(file.applicants.X), with_reasons)
        if study.settings.llm.destination is None:
            text.note(message)
        if not runs.may_ask_llm(study, message):
            return None
    return desk, file


@contextmanager
def progress_bar(study: Study) -> Iterator[None]:
    """Each LLM call is stored as it ends, so a reload here loses none."""
    bar = st.empty()

    def show(stage: str, done: int, total: int) -> None:
        bar.progress(done / max(total, 1), text.label(f"{stage}: {done:,} of {total:,}"))

    with study.progress.watched_by(show):
        yield
    bar.empty()
