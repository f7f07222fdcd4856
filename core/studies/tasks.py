"""A study's work as a list. The estimate, the consent, the progress and the work itself all read that one list."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from creditbench.llm.questions import Question
from creditbench.llm.settings import LLMSettings
from creditbench.studies.study import StoredStudy


@dataclass(frozen=True)
class Task:
    """One unit of work that is still to do. A kind of study leaves out those whose results are stored."""

    title: str
    """Shown as progress, such as "Fitting LightGBM"."""
    work: Callable[[StoredStudy[Any]], None]
    llm: LLMSettings | None = None
    """The model that the task calls, if any."""
    questions: Callable[[], list[Question]] = list
    """Gives the calls that it may make. Used only for an estimate, because building prompts takes time."""
