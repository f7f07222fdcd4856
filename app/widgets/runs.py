"""Starting a study, adding to one, and following its worker."""

import threading
import time
from functools import partial

import streamlit as st

from creditbench.app.widgets import address, choices, state, text
from creditbench.app.widgets.frame import RUN_KINDS
from creditbench.app.widgets.llm_form import key_input
from creditbench.app.worker import launch
from creditbench.jsonable import jsonable
from creditbench.messages import counted, duration
from creditbench.portfolio.split_portfolio import SplitPortfolio
from creditbench.store.portfolios import fingerprint
from creditbench.store.records import RunRecord
from creditbench.store.store import Store
from creditbench.studies import jobs
from creditbench.studies.heritage import for_a_child, inheritance_notes
from creditbench.studies.kinds.registry import KINDS
from creditbench.studies.plan import disclosure
from creditbench.studies.requests import with_test_rows
from creditbench.studies.results.summaries import setup_warnings
from creditbench.studies.results.warnings import failure_warnings, sampling_notes
from creditbench.studies.settings import StudySettings
from creditbench.studies.study import PlannedStudy, StoredStudy

# A second click on a button that starts something arrives within this time.
_SECONDS_OF_A_DOUBLE_CLICK = 5
_starting = threading.Lock()


def open_study(record: RunRecord) -> None:
    """Go to where this study is shown."""
    if record.kind in RUN_KINDS:
        address.go_to("compare", portfolio=record.portfolio_id, run=record.id, listed=None)
    view = {"ablation": "Ablations", "curve": "Learning curves"}.get(record.kind)
    if view is None:
        address.go_to("runs", portfolio=record.portfolio_id, listed=record.id)
    st.session_state.pop(f"setting up {record.kind}", None)
    address.go_to("prompts", view, portfolio=record.portfolio_id, listed=None, **{record.kind: record.id})


def status(study: StoredStudy) -> None:
    """The worker's progress, or else what is unfinished, with a button to resume."""
    record = study.record
    if record.is_active:
        bar, button = st.columns([6, 1], vertical_alignment="bottom")
        # The bar reruns the page whenever a result arrives. A callback runs before that can break the script off, and
        # a button outside the bar's fragment need not wait until a page is drawn.
        cancel = partial(_cancel, record.id)
        button.button(
            "Cancel", f"cancel {record.id}", on_click=cancel, disabled=record.cancel_requested, width="stretch"
        )
        with bar:
            _progress(record.id, study.results_stamp[0])
    elif record.status != "finished":
        text.warn(f"This run is {record.status}. {record.message}")
        resume_button(study)
    elif failures := failure_warnings(study.record):
        text.warn(*failures)
        resume_button(study)


def _cancel(run: str) -> None:
    state.store().runs.cancel(run)


def resume_button(study: StoredStudy) -> None:
    """Offer to resume a study, with the key and cost limit that going on may need."""
    settings = study.settings
    llm = settings.llm
    if study.asked_llms and llm.abilities.takes_key:
        key_input(llm.url, "resume")
        if llm.max_cost is not None:
            limit = st.number_input("Cost limit, $", 0.0, value=llm.max_cost, width=200)
            settings = settings.with_llm(max_cost=limit)
    # A server that was down when the run began could not say then that it passes prompts on.
    is_passed_on = any(study.session(each).leaves_machine() for each in study.asked_llms if not each.is_remote)
    is_barred = is_passed_on and not agreed(study, "Resume")
    if st.button("Resume", type="primary", icon=":material/play_arrow:", disabled=is_barred):
        extend(study, settings)


@st.fragment(run_every=1)
def _progress(run: str, last_saved: float) -> None:
    runs = state.store().runs
    record = runs.get(run)
    if not record.is_active or runs.last_saved(run) != last_saved:
        # The browser may have sent this tick, with its address, just before it heard of a new choice.
        choices.mirror()
        st.rerun()
    done, total, left = (record.progress.get(part) for part in ("done", "total", "seconds_left"))
    if total:
        caption = f"{record.progress['stage']}: {done:,} of {total:,}"
    else:
        caption = record.progress.get("stage", "Starting")
    if left:
        caption += f", about {duration(left)} left"
    st.progress((done or 0) / total if total else 0.0, text.label("Stopping" if record.cancel_requested else caption))


def start(loans: SplitPortfolio, settings: StudySettings, name: str | None = None) -> None:
    """Store a study, hand it to a worker, and go to it. A double click starts only one."""
    store, key = state.store(), state.api_key(settings.llm)
    # Streamlit may break a script off at any of its own calls, so there is none in here.
    with _starting:
        record = _just_started(store, loans, settings)
        if record is None:
            record = jobs.create_study(store, loans, settings, name).record
            launch(store.database.home, record.id, key)
    open_study(record)


def _just_started(store: Store, loans: SplitPortfolio, settings: StudySettings) -> RunRecord | None:
    for record in store.runs.all()[:1]:
        is_recent = record.is_active or time.time() - record.created < _SECONDS_OF_A_DOUBLE_CLICK
        if is_recent and record.settings == jsonable(settings) and store.runs.schema(record.id) == loans.schema:
            return record if record.portfolio_id == fingerprint(loans.portfolio.cells) else None
    return None


def extend(study: StoredStudy, settings: StudySettings) -> None:
    """Hand a stored study to a worker again, with settings that may ask for more."""
    key = state.api_key(study.settings.llm)
    with _starting:
        if not study.store.runs.get(study.id).is_active:
            jobs.requeue(study, settings)
            launch(study.store.database.home, study.id, key)
    st.rerun()


def agreed(study: PlannedStudy, key: str) -> bool:
    """Show the calls and where they go; for another machine, wait for consent."""
    if not study.asked_llms:
        return True
    planned = state.planned(study)
    text.note(f"{planned}\n{disclosure(study)}")
    away = [llm.url for llm in study.asked_llms if study.session(llm).leaves_machine()]
    return not (away and planned.calls) or st.checkbox("I may send this data there", key=f"consent {key} {away}")


def start_button(loans: SplitPortfolio, settings: StudySettings, caption: str, name: str | None = None) -> None:
    """Show a study's plan and the button that starts it, which is enabled once any consent is given."""
    KINDS[settings.kind].check(loans, settings)
    study = PlannedStudy(state.store(), loans, settings)
    text.warn(*setup_warnings(study.loans.schema, study.settings), *inheritance_notes(settings))
    if st.button(caption, type="primary", icon=":material/play_arrow:", disabled=not agreed(study, caption)):
        start(loans, settings, name)


def extend_button(study: StoredStudy, caption: str, settings: StudySettings) -> None:
    """A button that has the worker add to a stored study whatever these settings ask for."""
    if study.record.is_active:
        text.aside("More can be added when the worker has finished.")
        return
    if st.button(caption, disabled=not agreed(study.asking_for(settings), caption), icon=":material/play_arrow:"):
        extend(study, settings)


def score_more_button(study: StoredStudy, suggested: int | None = None) -> None:
    """Offer to have the LLM score more of the test rows, if it has not had them all. `suggested` is a number in all."""
    if study.record.is_active or not sampling_notes(study):
        return
    scored, most = len(study.llm_rows), len(study.loans.test)
    with st.expander(f"Score more with the LLM: {scored:,} of {most:,} so far"):
        rows = st.number_input("The LLM's rows in all", scored + 1, most, suggested or min(2 * scored, most), width=220)
        extend_button(study, "Score more", study.settings.replace(llm_rows=rows))


def more_rows_button(study: StoredStudy) -> None:
    """Offer the same run on more test rows, if the split has more."""
    if study.record.is_active or study.settings.split.test_rows is None:
        return
    tested, most = len(study.loans.test), len(state.derived(_capped, study, None)[0].test)
    if tested >= most:
        return
    with st.expander(f"Test on more applicants: {tested:,} of {most:,} so far"):
        rows = st.number_input("Test applicants in all", tested + 1, most, min(2 * tested, most), width=220)
        loans, capped = state.derived(_capped, study, rows)
        settings = for_a_child(study).replace(split=capped.split)
        start_button(
            loans, settings, "Score them, as a new run", f"{study.loans.portfolio.name}: {counted(rows, 'test row')}"
        )


def _capped(study: StoredStudy, rows: int | None) -> tuple[SplitPortfolio, StudySettings]:
    return with_test_rows(study.loans, study.settings, rows)


def may_ask_llm(study: StoredStudy, message: str, key: str = "ask") -> bool:
    """Whether a screen may call the LLM itself. It asks for any key and consent that this needs."""
    llm = study.settings.llm
    if llm.destination is None:
        return True
    text.note(message)
    key_input(llm.url, key)
    study.llms.use_key(state.api_key(llm))
    if not study.session().leaves_machine():
        return True
    return st.checkbox("I may send this data there", key=f"consent {study.id} {key}")
