"""Columns that hold an LLM's answers to the analyst's questions about a text. A study fills them in."""

from collections.abc import Iterable, Sequence

import pandas as pd

from creditbench.errors import InputError
from creditbench.messages import Message
from creditbench.portfolio.dictionary import Column, Direction, Entry
from creditbench.portfolio.values.answers import ANSWERS, Ask, TextQuestion
from creditbench.portfolio.values.text import find_name, require_name, tidy
from creditbench.portfolio.values.vocabulary import has_a_protected_word_inside, name_suggests

_DIRECTIONS: dict[str | None, Direction] = {"yes": "+", "no": "-"}


def check_answers_names(asks: Iterable[Ask], taken: Iterable[str]) -> None:
    """Raise if a column of answers would be named like another column."""
    taken = list(taken)
    for ask in asks:
        if clash := find_name(ask.answers_name, taken):
            raise InputError(
                f"The answers to {ask.question!r} need another name: there is a column {clash!r} already. "
                "Put one after the question, as in name=steady_income."
            )
        taken.append(ask.answers_name)


def answers_column(entry: Entry, ask: Ask, in_the_file: Sequence[Column]) -> Column:
    """The column that the entry names. It has not inherited its text's role yet."""
    by_name = {column.name: column for column in in_the_file}
    text = by_name[require_name(ask.column, by_name, "text column")]
    if text.kind not in ("text", "category"):
        raise InputError(f"{text.name!r} holds {text.kind}s, and only a text can be asked about (--ask).")
    question = tidy(ask.question)
    entry = entry.replace(
        # A reason is the label, a colon and the answer.
        label=entry.label or question.strip("¿?\uff1f "),
        direction=entry.direction or _DIRECTIONS.get(ask.riskier),
    )
    column = entry.as_column(
        "category",
        codes=dict(zip(ANSWERS, ANSWERS, strict=True)),
        question=TextQuestion(column=text.name, words=question),
    )
    if not entry.role and _is_about_a_protected_fact(question):
        return column.replace(role="protected", reason=str(Message("role-protected-question")))
    return column


def _is_about_a_protected_fact(question: str) -> bool:
    if name_suggests(question, "sex", "protected", "protected_dummy", "protected_in_a_question"):
        return True
    is_about_age = name_suggests(question, "age", "age_in_a_question") and not name_suggests(question, "thing")
    return is_about_age or has_a_protected_word_inside(question)


def as_answers(values: pd.Series) -> pd.Series:
    """The values as a column of answers, with a blank for anything that is no answer."""
    answers = values.astype("str").where(values.isin(ANSWERS))
    return answers.astype(pd.CategoricalDtype(pd.Index(ANSWERS, dtype="str")))


def no_answers(table: pd.DataFrame) -> pd.Series:
    """A blank column of answers for the table's rows."""
    return as_answers(pd.Series("", table.index))
