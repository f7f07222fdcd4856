"""The store, and what is worth keeping between reruns."""

from collections.abc import Callable, Hashable
from copy import copy
from pathlib import Path
from typing import Any, TypeVar

import streamlit as st

from creditbench.llm.settings import LLMSettings
from creditbench.portfolio.building import build_portfolio
from creditbench.portfolio.portfolio import Portfolio
from creditbench.portfolio.split import SplitSettings
from creditbench.portfolio.split_portfolio import SplitPortfolio, split_and_audit
from creditbench.store.database import default_home
from creditbench.store.portfolios import PortfolioRecord
from creditbench.store.store import Store
from creditbench.studies.plan import Plan, Preview, plan, preview
from creditbench.studies.progress import Relay
from creditbench.studies.results.scores import Scores
from creditbench.studies.settings import RunSettings
from creditbench.studies.study import PlannedStudy, StoredStudy
from creditbench.workbench.model import Model

Value = TypeVar("Value")
_MOST_OPEN_STUDIES = 3
_CACHE_KEYS: dict[Any, Callable[[Any], object]] = {
    PortfolioRecord: lambda record: (record.id, record.name, record.setup.model_dump_json()),
    SplitSettings: SplitSettings.model_dump_json,
    RunSettings: RunSettings.model_dump_json,
}


@st.cache_resource(show_spinner=False)
def _store(home: Path) -> Store:
    return Store(home)


def store() -> Store:
    """The store that all tabs share."""
    return _store(default_home())


@st.cache_resource(max_entries=2, show_spinner="Reading the portfolio", hash_funcs=_CACHE_KEYS)
def portfolio(record: PortfolioRecord) -> Portfolio:
    """The stored portfolio, read once for each setup."""
    return build_portfolio(record.name, store().portfolios.raw(record.id), record.setup, record.setup)


@st.cache_resource(max_entries=4, show_spinner="Splitting and auditing", hash_funcs=_CACHE_KEYS)
def loans(record: PortfolioRecord, split: SplitSettings) -> SplitPortfolio:
    """The stored portfolio, split and audited once for each setup and split."""
    return split_and_audit(portfolio(record), split)


@st.cache_resource(max_entries=4, show_spinner="Opening the run")
def _stored_loans(run: str) -> SplitPortfolio:
    return store().loans(run)


def study(run: str) -> StoredStudy:
    """Open a study for this tab alone, because it holds the tab's key and progress bar. Only the book is shared."""
    record = store().runs.get(run)
    stamp = (store().runs.last_saved(run), repr(record.settings))
    studies: dict[str, StoredStudy] = st.session_state.setdefault("open studies", {})
    opened = studies.pop(run, None)
    if opened is None or opened.results_stamp != stamp:
        opened = StoredStudy(store(), run, _stored_loans(run))
    studies[run] = opened
    if len(studies) > _MOST_OPEN_STUDIES:
        del studies[next(iter(studies))]
    opened.record = record
    opened.llms.use_key(api_key(opened.settings.llm))
    return opened


@st.cache_resource(max_entries=4, show_spinner="Opening the version")
def _frozen(version: str, home: Path) -> Model:
    return Model.of_version(store(), version)


def frozen(version: str) -> Model:
    """Open a version. It never changes, so all tabs share it, each with a progress bar of its own."""
    model = copy(_frozen(version, default_home()))
    model.progress = Relay()
    return model


@st.cache_resource(max_entries=8, show_spinner="Working it out")
def _of_loans(
    loans_id: int, name: str, arguments: str, _loans: SplitPortfolio, _work: Callable[[], Any]
) -> tuple[Any, SplitPortfolio]:
    # Holding the loans keeps their id from passing to another.
    return _work(), _loans


def of_loans(work: Callable[..., Value], own: SplitPortfolio, *arguments: Hashable) -> Value:
    """`work(portfolio, *arguments)`, computed once for the book."""
    return _of_loans(id(own), work.__qualname__, repr(arguments), own, lambda: work(own.portfolio, *arguments))[0]


def of_model(work: Callable[..., Value], model: Model, *arguments: object) -> Value:
    """`work(model, *arguments)`, computed once for each state of the model's results and policy."""
    stamp = (model.study.results_stamp, model.name)
    return _derived(model.run, stamp, work.__qualname__, repr(arguments), lambda: work(model, *arguments))


@st.cache_resource(max_entries=128, show_spinner="Working it out")
def _derived(run: str, results: Hashable, name: str, arguments: str, _work: Callable[[], Any]) -> Any:
    return _work()


def of_scores(work: Callable[..., Value], scores: Scores, *arguments: Hashable) -> Value:
    """`work(scores, *arguments)`, computed once for those scores."""
    # Holding the scores keeps their id from passing to others.
    name = work.__qualname__
    return _derived("scores", id(scores), name, repr(arguments), lambda: (work(scores, *arguments), scores))[0]


def derived(work: Callable[..., Value], opened: StoredStudy, *arguments: Hashable) -> Value:
    """`work(study, *arguments)`, computed once for each state of the study's results."""
    return _derived(
        opened.id, opened.results_stamp, work.__qualname__, repr(arguments), lambda: work(opened, *arguments)
    )


@st.cache_resource(max_entries=16, show_spinner="Building the prompt", hash_funcs=_CACHE_KEYS)
def prompt_preview(record: PortfolioRecord, settings: RunSettings, position: int = 0, exact: bool = False) -> Preview:
    """The prompt for a test row. With `exact`, the model counts its tokens."""
    return preview(PlannedStudy(store(), loans(record, settings.split), settings), position, exact)


@st.cache_resource(max_entries=8, show_spinner="Counting calls")
def _plan(
    loans_id: int, settings: str, stored: list[str], last_activity: float, _study: PlannedStudy
) -> tuple[Plan, SplitPortfolio]:
    # Holding the loans keeps their id from passing to another.
    return plan(_study), _study.loans


def planned(study: PlannedStudy) -> Plan:
    """The plan, worked out again only when the settings or the store have changed."""
    last_activity = max((record.updated for record in store().runs.all()), default=0.0)
    return _plan(id(study.loans), study.settings.model_dump_json(), list(study.results), last_activity, study)[0]


def kept(key: str) -> dict[str, Any]:
    """The arguments with which an input keeps its value while another page or view is open."""
    return {"key": key, "persist_state": "session"}


def api_keys() -> dict[str, str]:
    """The typed keys by endpoint, so that one host's is never sent to another. They live in memory only."""
    return st.session_state.setdefault("api keys", {})


def api_key(llm: LLMSettings) -> str | None:
    """The key that was typed in this tab for the model's address."""
    if not llm.abilities.takes_key:
        return None
    return api_keys().get(llm.url)
