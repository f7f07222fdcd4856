"""A question about a text column, and the answers that it can have."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from creditbench.options import Options
from creditbench.portfolio.values.text import tidy, words

YES, NO, NOT_STATED = "yes", "no", "not stated"
ANSWERS = (NO, NOT_STATED, YES)
"""From less to more, so the direction + says that yes is the riskier."""
CALL_FAILED = "the LLM's call failed"
TOO_LONG = "the text is too long to be read whole"
NO_ANSWERS = (CALL_FAILED, TOO_LONG)
"""What an applicant's cell says in place of an answer. It counts as unreadable, so a person decides."""
STEERED = {answer: f"{answer} (the text addresses the model)" for answer in ANSWERS}
"""Each answer as an applicant's cell gives it if a sentence was taken out of the text. It is scored, and flagged."""
DOUBTFUL = (*NO_ANSWERS, *STEERED.values())

_LONGEST_QUESTION = 300
# Databases take names of 63 characters.
_LONGEST_NAME = 60
_OPTION = re.compile(r" (riskier|name) ?= ?", re.IGNORECASE)
_FILLERS = {"a", "an", "the", "is", "are", "do", "does", "has", "have", "s", "borrower", "applicant"}
_FILLERS |= {"el", "la", "un", "una", "es", "tiene", "prestatario", "solicitante"}


class Ask(Options):
    """What the analyst asks about each text of a column. It can be answered with yes or no."""

    column: str
    question: str = Field(max_length=_LONGEST_QUESTION)
    riskier: Literal["yes", "no"] | None = None
    name: str = ""
    """Of the column of answers. By default it is made from the text's name and the question."""

    @model_validator(mode="after")
    def _has_words(self) -> Self:
        if not self.column.strip() or not words(self.question):
            raise ValueError("A question is a column, then =, and then its words, such as note=Is the income steady?")
        return self

    @property
    def answers_name(self) -> str:
        """The name of the column of answers.

        >>> Ask(column="Note", question="Does the borrower have a steady income?").answers_name
        'note_steady_income'
        """
        telling = [word for word in words(self.question).split() if word not in _FILLERS]
        made_up = "_".join([*words(self.column).split(), *telling])
        return self.name.strip() or made_up[:_LONGEST_NAME].rstrip("_")


def _from_text(text: str) -> dict[str, str]:
    column, _, rest = tidy(text).partition("=")
    question, *options = _OPTION.split(rest)
    stated = {option.lower(): value.strip() for option, value in zip(options[::2], options[1::2], strict=True)}
    if "riskier" in stated:
        stated["riskier"] = stated["riskier"].lower()
    return {"column": column.strip(), "question": question.strip(), **stated}


def _listed(value: Any) -> list[Any]:
    """One question or several, each as its fields or as `COLUMN=QUESTION riskier=no name=NAME`."""
    items = [value] if isinstance(value, str | Mapping | Ask) else value
    return [_from_text(item) if isinstance(item, str) else item for item in items]


Asks = Annotated[tuple[Ask, ...], BeforeValidator(_listed)]


class Answerer(Options):
    """The LLM that gave a column's answers. New applicants' texts go to the same one."""

    model: str
    base_url: str | None = None
    dtype: str | None = None
    revision: str | None = None
    """Of its weights, where they are known."""


class TextQuestion(Options):
    """What a column of answers is made from."""

    column: str
    words: str = Field(max_length=_LONGEST_QUESTION)
    answered_by: Answerer | None = None
    """None until a study has asked. The column is blank until then."""
