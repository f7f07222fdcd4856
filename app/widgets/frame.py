"""What heads every page: its title, and the portfolio, run and scorer that are chosen."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import streamlit as st

from creditbench.app.widgets import choices, state
from creditbench.app.widgets.scorers import awaited_scorers
from creditbench.estimators.registry import SCORERS
from creditbench.messages import counted
from creditbench.store.portfolios import PortfolioRecord
from creditbench.store.records import RunRecord
from creditbench.studies.results.explanations import leading_scorer
from creditbench.studies.results.scores import Scores
from creditbench.studies.results.wording import title
from creditbench.studies.study import StoredStudy
from creditbench.workbench.model import Model

# The kinds of study that the head of a page can show.
RUN_KINDS = ("run", "evaluation")


@dataclass(frozen=True)
class Chosen:
    """What the head of the page has chosen. Each part is None while there is none to choose."""

    portfolio: PortfolioRecord | None
    study: StoredStudy | None
    """A run, or an evaluation of outside scores."""
    scorer: str | None
    """One of the study's, perhaps not fitted yet. For a frozen version, the scorer that it was frozen from."""
    version: str | None

    @property
    def model(self) -> Model | None:
        """What decides about applicants."""
        if self.version:
            frozen = state.frozen(self.version)
            if self.study and self.study.id == frozen.run:
                # This tab has opened the run already.
                frozen.study = self.study
            return frozen
        if self.study and self.scorer in self.study.model_names:
            return Model.of_run(self.study, self.scorer)
        return None

    @property
    def study_of_model(self) -> StoredStudy | None:
        """The run that the model came from, or None for a version that has outlived its run."""
        model = self.model
        return self.study if model and self.study and model.run == self.study.id else None


def study_names(records: list[RunRecord]) -> dict[str, str]:
    """A caption for each study, by id."""
    return {r.id: f"{r.name} · {datetime.fromtimestamp(r.created):%d %b %H:%M} · {r.id[:4]}" for r in records}


def studies_of(portfolio: PortfolioRecord, *kinds: str) -> list[RunRecord]:
    """The portfolio's studies of these kinds, newest first."""
    return [
        record for record in state.store().runs.all() if record.portfolio_id == portfolio.id and record.kind in kinds
    ]


def frame(heading: str) -> Chosen:
    """Draw the head of the page, and return what is chosen."""
    studies = {record.id: record for record in state.store().runs.all()}
    versions = {version["model"]: version for version in state.store().versions.all()}
    choices.read_address()
    _take_the_live_version()
    _bring_owners(studies, versions)
    first, second, third, fourth = st.container(key="frame").columns([1.1, 2, 2, 1.5], vertical_alignment="bottom")
    first.title(heading, anchor=False)
    with second:
        portfolio = _portfolio(studies)
    with third:
        study = _study(portfolio)
    with fourth:
        chosen = _with_scorer(portfolio, study, studies, versions)
    choices.publish()
    return chosen


def _take_the_live_version() -> None:
    """A link may give a bare name. A scorer's own name comes first, because the box lists that too."""
    name = choices.chosen("scorer")
    if name and name not in SCORERS and (live := state.store().promotions.live(name)):
        choices.settle(scorer=live)


def _bring_owners(studies: dict[str, RunRecord], versions: dict[str, dict[str, Any]]) -> None:
    """A version brings its run, if the store has that, and a study brings its portfolio."""
    listed = studies.get(choices.chosen("listed") or "")
    if listed and listed.kind in RUN_KINDS:
        choices.settle(run=listed.id, listed=None)
    version = versions.get(choices.chosen("scorer") or "")
    if version and version["run"] in studies:
        choices.settle(run=version["run"])
    named = [choices.chosen("run")]
    if not choices.chosen("portfolio"):
        named += map(choices.chosen, ("ablation", "curve", "listed"))
    if study := next((studies[key] for key in named if key in studies), None):
        choices.settle(portfolio=study.portfolio_id)


def _none_yet(caption: str) -> None:
    st.selectbox(caption, [], placeholder="None yet", disabled=True)


def _portfolio(studies: dict[str, RunRecord]) -> PortfolioRecord | None:
    records = {record.id: record for record in state.store().portfolios.all()}
    if not records:
        _none_yet("Portfolio")
        return None
    names = {key: f"{record.name} · {counted(record.rows, 'row')} · {key[:4]}" for key, record in records.items()}
    last_studied = next((study.portfolio_id for study in studies.values()), None)
    return records[choices.selector("portfolio", "Portfolio", names, last_studied)]


def _study(portfolio: PortfolioRecord | None) -> StoredStudy | None:
    if not portfolio or not (records := studies_of(portfolio, *RUN_KINDS)):
        _none_yet("Run")
        return None
    return state.study(choices.selector("run", "Run", study_names(records)))


def _usual_scorer(study: StoredStudy) -> str | None:
    """While a worker is adding scorers, it is already the one that will lead when they are all there."""
    awaited = awaited_scorers(study) if study.record.is_active or not study.model_names else []
    if study.model_names or awaited:
        return leading_scorer(study, awaited)
    return next(iter(state.derived(Scores.of, study).values), None)


def _with_scorer(
    portfolio: PortfolioRecord | None,
    study: StoredStudy | None,
    studies: dict[str, RunRecord],
    versions: dict[str, dict[str, Any]],
) -> Chosen:
    """Every version is offered, whichever run it is from."""
    scorers = [*state.derived(Scores.of, study).values, *awaited_scorers(study)] if study else []
    names = {name: title(name) for name in scorers}
    live = state.store().promotions.all_live()
    for model, version in versions.items():
        names[model] = f"{model} ({'live' if model in live else 'frozen'} {title(version['scorer'])})"
    if study:
        usual = _usual_scorer(study)
    else:
        # Any other version would bring its own portfolio, in place of the chosen one.
        usual = next((model for model, version in versions.items() if version["run"] not in studies), None)
    if usual is None and choices.chosen("scorer") not in names:
        choices.box(
            "Scorer", names, None, lambda name: choices.choose(scorer=name), placeholder="None yet", disabled=not names
        )
        return Chosen(portfolio, study, None, None)
    choice = choices.selector("scorer", "Scorer", names, usual)
    if choice not in versions:
        return Chosen(portfolio, study, choice, None)
    if study and study.id != versions[choice]["run"]:
        return Chosen(portfolio, study, usual, choice)
    return Chosen(portfolio, study, versions[choice]["scorer"], choice)
