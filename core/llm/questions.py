"""What is put to a language model, and what comes back."""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

Messages = list[dict[str, str]]
# The odds of two answers; a JSON object with a PD; a few sentences; a phrase on one line; or, from a runtime that
# cannot be asked for their odds, one of `CHOICES`.
Task = Literal["likelihood", "json", "text", "line", "choice"]
CHOICES = ("Yes", "No", "Unknown")
# Called with what is going on, units done and units in all. It may raise to cancel.
Progress = Callable[[str, int, int], None]


def no_progress(stage: str, done: int, total: int) -> None:
    """The progress callback for work that nobody watches."""


@dataclass(frozen=True)
class Question:
    """One call. Every field is part of its key in the cache."""

    messages: Messages
    task: Task
    answers: tuple[str, str] | None = None
    """For a likelihood: the answer that means bad, then the one that means good."""
    lead: str = ""
    """The opening words of the reply, which a local model continues."""
    repeat: int = 0
    by_fact: bool = False
    """Each line of the last message is a fact that is read on its own. It needs the ability `reads_by_fact`."""

    @property
    def facts(self) -> list[str]:
        """The lines of the last message."""
        return self.messages[-1]["content"].split("\n")


@dataclass(frozen=True)
class Reply:
    """A failed call has an `error` and no `pd`."""

    pd: float | None = None
    label: int | None = None
    text: str | None = None
    raw: str = ""
    error: str | None = None
    prompt_tokens: int = 0
    completion_tokens: int = 0
    seconds: float = 0.0
    cache_write_tokens: int = 0
    """Those of the prompt's tokens that the server wrote to its own cache, at a higher price."""


class Runtime(Protocol):
    """Something that answers prompts."""

    adjustments: list[str]
    """Request parameters that were dropped or renamed to suit the server."""

    def pending_download(self) -> str | None:
        """What must be fetched before the first answer, in words; None if the runtime is ready."""
        return None

    def passes_prompts_on(self) -> bool:
        """Whether a server says that another host answers for this model."""
        return False

    def identity(self, may_connect: bool = True) -> dict[str, str]:
        """Everything about the model that determines a reply. Without `may_connect`, no server is asked for it."""

    def calls_at_once(self, may_connect: bool = True) -> int:
        """How many replies' seconds pass in the same second."""

    def check(self, questions: Sequence[Question]) -> None:
        """Refuse, before any call, questions that the model cannot take whole."""

    def answer(self, questions: Sequence[Question]) -> Generator[dict[int, Reply]]:
        """Yield replies by position as they arrive."""


class Streaming(Protocol):
    """A runtime whose abilities include `streams`."""

    def stream(self, question: Question) -> Iterator[str | Reply]:
        """Yield the text so far each time that it grows, and then the whole reply."""


class TokenCounting(Protocol):
    """A runtime whose abilities include `counts_tokens`."""

    def count_tokens(self, questions: Sequence[Question]) -> tuple[list[int], int]:
        """Each prompt's tokens, and the most that the model takes."""
