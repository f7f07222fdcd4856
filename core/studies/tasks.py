"""A study's work as a list. The estimate, the consent, the progress and the work itself all read that one list."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from creditbench.llm.questions import Question
from creditbench.llm.settings import LLMSettings
from creditbench.studies.study import StoredStudy


@dataclass(frozen=True)
class LLMCalls:
    """The calls that a task may make, and the model that they go to."""

    llm: LLMSettings
    questions: Callable[[], list[Question]]
    """Called only for an estimate, because building prompts takes time."""


@dataclass(frozen=True)
class Task:
    """One unit of work that is still to do. A kind of study leaves out those whose results are stored."""

    title: str
    """Shown as progress, such as "Fitting LightGBM"."""
    work: Callable[[StoredStudy[Any]], None]
    calls: LLMCalls | None = None


def perform(study: StoredStudy, tasks: list[Task]) -> None:
    """Do the tasks in order. Each report of progress is also the point at which a cancelled study stops."""
    for done, task in enumerate(tasks):
        study.progress(task.title, done, len(tasks))
        task.work(study)
