"""What heads every page: its title, and the portfolio, run and scorer that are chosen."""

from dataclasses import dataclass
from datetime import datetime

import streamlit as st

from creditbench.app.widgets import address, state
from creditbench.messages import counted
from creditbench.store.portfolios import PortfolioRecord
from creditbench.store.records import RunRecord
from creditbench.studies.results.explanations import leading_scorer
from creditbench.studies.results.scores import Scores
from creditbench.studies.results.wording import title
from creditbench.studies.study import Study
from creditbench.workbench.desk import Desk
from creditbench.workbench.frozen import versions_for
from creditbench.workbench.lender import Lender


@dataclass(frozen=True)
class Chosen:
    """Each is None while there is none to choose."""

    portfolio: PortfolioRecord | None
    study: Study | None
    """A run, or an evaluation of outside scores."""
    scorer: str | None
    """One of the study's. For a frozen version, the scorer that it was frozen from."""
    version: str | None

    @property
    def lender(self) -> Lender | None:
        """What decides about applicants."""
        if self.version:
            return state.frozen(self.version)
        if self.study and self.scorer in self.study.model_names:
            return Desk(self.study, self.scorer)
        return None

    @property
    def study_of_lender(self) -> Study | None:
        """None for a version that has outlived its run."""
        lender = self.lender
        return self.study if lender and self.study and lender.run == self.study.id else None


def study_names(records: list[RunRecord]) -> dict[str, str]:
    """A caption for each, by id."""
    return {r.id: f"{r.name} · {datetime.fromtimestamp(r.created):%d %b %H:%M} · {r.id[:4]}" for r in records}


def studies_of(portfolio: PortfolioRecord, *kinds: str) -> list[RunRecord]:
    """Newest first."""
    return [
        record for record in state.store().runs.all() if record.portfolio_id == portfolio.id and record.kind in kinds
    ]


def frame(heading: str) -> Chosen:
    """Draw it, and return what is chosen."""
    first, second, third, fourth = st.container(key="frame").columns([1.1, 2, 2, 1.5], vertical_alignment="bottom")
    first.title(heading, anchor=False)
    with second:
        portfolio = _portfolio()
    with third:
        study = _study(portfolio)
    with fourth:
        return _with_scorer(portfolio, study)


def _none_yet(caption: str) -> None:
    st.selectbox(caption, [], placeholder="None yet", disabled=True)


def _portfolio() -> PortfolioRecord | None:
    """A study in the address brings its portfolio with it."""
    records = {record.id: record for record in state.store().portfolios.all()}
    if not records:
        _none_yet("Portfolio")
        return None
    owners = {record.id: record.portfolio_id for record in state.store().runs.all()}
    named = [address.wanted("run")]
    if not address.wanted("portfolio"):
        named += map(address.wanted, ("ablation", "curve", "listed"))
    if owner := next((owners[run] for run in named if run in owners), None):
        address.choose(portfolio=owner)
    names = {key: f"{record.name} · {counted(record.rows, 'row')} · {key[:4]}" for key, record in records.items()}
    key = address.selector("portfolio", "Portfolio", names, next(iter(owners.values()), None), resets="run")
    address.choose(portfolio=key)
    return records[key]


def _study(portfolio: PortfolioRecord | None) -> Study | None:
    if not portfolio or not (records := studies_of(portfolio, "run", "evaluation")):
        _none_yet("Run")
        return None
    run = address.selector("run", "Run", study_names(records))
    address.choose(run=run)
    return state.study(run)


def _with_scorer(portfolio: PortfolioRecord | None, study: Study | None) -> Chosen:
    scorers = list(state.derived(Scores.of, study).values) if study else []
    versions = {version["model"]: version for version in versions_for(state.store(), study.id if study else None)}
    names = {name: title(name) for name in scorers}
    names |= {model: f"{model} (frozen {title(version['scorer'])})" for model, version in versions.items()}
    if not names:
        _none_yet("Scorer")
        return Chosen(portfolio, study, None, None)
    usual = leading_scorer(study) if study and study.model_names else next(iter(scorers), None)
    choice = address.selector("scorer", "Scorer", names, usual)
    # While a worker is adding scorers, the first to finish must not become the choice.
    if not (study and study.record.is_active) or choice == address.wanted("scorer"):
        address.choose(scorer=choice)
    if choice not in versions:
        return Chosen(portfolio, study, choice, None)
    is_own = study is not None and versions[choice]["run"] == study.id
    return Chosen(portfolio, study, versions[choice]["scorer"] if is_own else usual, choice)
