"""Choosing a run, starting one, and following its worker."""

from collections.abc import Callable
from datetime import datetime

import streamlit as st

from creditbench.app.widgets import state, text
from creditbench.app.widgets.llm_form import key_input
from creditbench.app.worker import launch
from creditbench.messages import Message, duration
from creditbench.options import Flat
from creditbench.portfolio.book import Book
from creditbench.store.runs import RunRecord
from creditbench.studies import jobs
from creditbench.studies.kinds.registry import KINDS
from creditbench.studies.plan import disclosure
from creditbench.studies.requests import settings_to_go_on, with_test_rows
from creditbench.studies.results.scores import Scores
from creditbench.studies.results.summaries import setup_warnings
from creditbench.studies.results.warnings import failure_warnings
from creditbench.studies.settings import StudySettings
from creditbench.studies.study import Bench, Study

# For each kind of study, its screen and the URL parameter that selects it.
SCREENS = {
    "run": ("dashboard", "run"),
    "evaluation": ("dashboard", "run"),
    "ablation": ("ablations", "ablation"),
    "curve": ("learning_curve", "curve"),
}


def run_names(*kinds: str) -> dict[str, str]:
    """A caption for each stored study of these kinds, by id."""
    records = [record for record in state.store().runs.all() if record.kind in kinds]
    return {r.id: f"{r.name} · {datetime.fromtimestamp(r.created):%d %b %H:%M} · {r.id}" for r in records}


def open_screen(record: RunRecord) -> None:
    """Go to the screen that shows this study."""
    page, parameter = SCREENS.get(record.kind, ("runs", "listed"))
    state.go_to(page, **{parameter: record.id})


def header(title: str, needs_models: bool = False, needs_outcomes: bool = False) -> Study:
    """The screen's title, the run selector and the run's progress. Stops the screen if there is nothing to show."""
    left, right = st.columns([2, 3], vertical_alignment="bottom")
    left.title(title, anchor=False)
    if needs_models:
        names = run_names("run")
    else:
        names = run_names("run", "evaluation")
    if not names:
        state.empty("There is no run yet. Start one on a sample, or on your own loans.", "start", "Start")
    with right:
        study = state.study(state.selector("run", "Run", names))
    status(study)
    if not state.derived(Scores.of, study).values:
        st.stop()
    if needs_outcomes and study.book.schema.target is None:
        state.empty(f"This screen needs outcomes. {Message('not-validated')}", "portfolio", "Choose a target column")
    return study


def status(study: Study) -> None:
    """The worker's progress, or else what is unfinished, with a button to resume."""
    record = study.record
    if record.is_active:
        _progress(record.id, study.results_stamp[0])
    elif record.status != "finished":
        text.warn(f"This run is {record.status}. {record.message}")
        resume_button(study)
    elif failures := failure_warnings(study):
        text.warn(*failures)
        resume_button(study)


def resume_button(study: Study) -> None:
    """With the key and cost limit that going on may need."""
    llm, options = study.settings.llm, {}
    if study.settings.models and llm.destination:
        key_input(llm.url, "resume")
        if llm.max_cost is not None:
            options["max_cost"] = st.number_input("Cost limit, $", 0.0, value=llm.max_cost, width=200)
    if st.button("Resume", type="primary", icon=":material/play_arrow:"):
        extend(study, options)


@st.fragment(run_every=1)
def _progress(run: str, last_saved: float) -> None:
    runs = state.store().runs
    record = runs.get(run)
    if not record.is_active or runs.last_saved(run) != last_saved:
        st.rerun()
    done, total, left = (record.progress.get(part) for part in ("done", "total", "seconds_left"))
    if total:
        caption = f"{record.progress['stage']}: {done:,} of {total:,}"
    else:
        caption = record.progress.get("stage", "Starting")
    if left:
        caption += f", about {duration(left)} left"
    bar, button = st.columns([6, 1], vertical_alignment="bottom")
    bar.progress((done or 0) / total if total else 0.0, text.label("Stopping" if record.cancel_requested else caption))
    if button.button("Cancel", disabled=record.cancel_requested, width="stretch"):
        runs.cancel(run)


def _launch(study: Study) -> None:
    launch(study.store.database.home, study.id, state.api_key(study.settings.llm))


def start(book: Book, settings: StudySettings, name: str | None = None) -> None:
    """Store a study, hand it to a worker, and go to its screen."""
    study = jobs.create_study(state.store(), book, settings, name)
    _launch(study)
    open_screen(study.record)


def extend(study: Study, options: Flat) -> None:
    """Hand a stored study to a worker again, with whatever the options add."""
    _launch(jobs.requeue(study, settings_to_go_on(study, options)))
    st.rerun()


def agreed(bench: Bench, key: str) -> bool:
    """Show the calls and where they go; for another machine, wait for consent."""
    if not bench.settings.models:
        return True
    planned = state.planned(bench)
    text.note(f"{planned}\n{disclosure(bench)}")
    away = [llm.url for llm in bench.settings.models if llm.leaves_machine]
    return not (away and planned.calls) or st.checkbox("I may send this data there", key=f"consent {key} {away}")


def start_button(book: Book, settings: StudySettings, caption: str, name: str | None = None) -> None:
    """With the plan, and enabled once any consent is given."""
    KINDS[settings.kind].check(book, settings)
    bench = Bench(state.store(), book, settings)
    text.warn(*setup_warnings(bench))
    if st.button(caption, type="primary", icon=":material/play_arrow:", disabled=not agreed(bench, caption)):
        start(book, settings, name)


def extend_button(study: Study, caption: str, options: Flat) -> None:
    """Ask the worker to add something to a stored study."""
    if study.record.is_active:
        text.aside("More can be added when the worker has finished.")
        return
    settings = settings_to_go_on(study, options)
    if st.button(caption, disabled=not agreed(study.asking_for(settings), caption), icon=":material/play_arrow:"):
        extend(study, options)


def more_rows_button(study: Study) -> None:
    """Offer the same run on more test rows, if the split has more."""
    if study.record.is_active or study.settings.split.test_rows is None:
        return
    tested, most = len(study.book.test), len(state.derived(_capped, study, None)[0].test)
    if tested >= most:
        return
    with st.expander(f"Test on more applicants: {tested:,} of {most:,} so far"):
        rows = st.number_input("Test applicants in all", tested + 1, most, min(2 * tested, most), width=220)
        book, settings = state.derived(_capped, study, rows)
        start_button(book, settings, "Score them, as a new run", f"{study.book.portfolio.name}: {rows:,} test rows")


def _capped(study: Study, rows: int | None) -> tuple[Book, StudySettings]:
    return with_test_rows(study.book, study.settings, rows)


def may_ask_llm(study: Study, message: str, key: str = "ask") -> bool:
    """For calls that a screen makes itself."""
    llm = study.settings.llm
    if llm.destination is None:
        return True
    text.note(message)
    key_input(llm.url, key)
    study.llms.use_key(state.api_key(llm))
    return not llm.leaves_machine or st.checkbox("I may send this data there", key=f"consent {study.id} {key}")


def experiment_header(title: str, kind: str, new_form: Callable[[], None]) -> Study:
    """Like `header`, for a screen that also sets its studies up."""
    left, middle, right = st.columns([3, 5, 1], vertical_alignment="bottom")
    left.title(title, anchor=False)
    names, slot = run_names(kind), f"setting up {kind}"
    if not names or st.session_state.get(slot) == len(names):
        if names and right.button("Back", width="stretch"):
            del st.session_state[slot]
            st.rerun()
        new_form()
        st.stop()
    if right.button("New", icon=":material/add:", width="stretch"):
        st.session_state[slot] = len(names)
        st.rerun()
    with middle:
        study = state.study(state.selector(kind, "Study", names))
    status(study)
    return study
