"""What the model's process needs of any model, however it is run."""

from collections.abc import Iterator, Sequence
from typing import Protocol, TypedDict

from creditbench.llm.questions import Question


class Scored(TypedDict):
    """The result of a likelihood question, as it is stored."""

    log_odds: float
    prompt_tokens: int
    completion_tokens: int


class Written(TypedDict):
    """A text so far, as it is stored."""

    text: str
    ended: bool
    prompt_tokens: int
    completion_tokens: int


class LocalModel(Protocol):
    """A published checkpoint or a GGUF file."""

    def prepare(self) -> Iterator[tuple[int, int]]:
        """Do any one-time conversion, yielding the steps done and the steps in all."""
        return iter(())

    def load(self) -> None:
        """Bring the weights into memory, so that the time this takes is not counted as a question's."""

    def count_tokens(self, questions: Sequence[Question]) -> tuple[list[int], int]:
        """Each prompt's tokens, and the most that the model takes."""

    def score(self, questions: Sequence[Question]) -> list[Scored]:
        """The log-odds of each question's first answer against its second. All are read in the same way."""

    def write(self, questions: Sequence[Question], most: int, penalty: float) -> Iterator[list[Written]]:
        """Yield the texts as they grow, up to `most` tokens. A `penalty` above 1 discourages repetition."""
