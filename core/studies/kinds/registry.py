"""Every kind of study, by the `kind` of its settings."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from creditbench.metrics.estimate import Floats
from creditbench.portfolio.split_portfolio import SplitPortfolio
from creditbench.studies.kinds import ablation, curve, evaluation, run
from creditbench.studies.results.ablation_results import ablation_scores, ablation_summary
from creditbench.studies.results.curve_results import curve_scores, curve_summary
from creditbench.studies.results.run_summary import run_scores, run_summary
from creditbench.studies.settings import StudySettings
from creditbench.studies.study import PlannedStudy, StoredStudy
from creditbench.studies.tasks import Task

Settings = TypeVar("Settings", bound=StudySettings)


@dataclass(frozen=True)
class Kind(Generic[Settings]):
    """All that is particular to a kind of study. Planning, consent, progress, resuming and storage are shared."""

    check: Callable[[SplitPortfolio, Settings], None]
    """Raises if the study cannot be done, before anything is stored."""
    tasks: Callable[[PlannedStudy[Settings]], list[Task]]
    """The work that is still to do, in order."""
    summary: Callable[[StoredStudy[Settings]], dict[str, Any]]
    """Its own keys of the JSON summary, with a `verdict` among them."""
    scores: Callable[[StoredStudy[Settings]], dict[str, Floats]]
    """Its columns of the table of predictions, each with a value for every test row."""


KINDS: dict[str, Kind[Any]] = {
    "run": Kind(run.check, run.tasks, run_summary, run_scores),
    "ablation": Kind(ablation.check, ablation.tasks, ablation_summary, ablation_scores),
    "curve": Kind(curve.check, curve.tasks, curve_summary, curve_scores),
    "evaluation": Kind(evaluation.check, evaluation.tasks, run_summary, evaluation.scores_as_given),
}
