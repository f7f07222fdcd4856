"""Protected attributes, by a column's name, its label and its values."""

import re
from collections.abc import Sequence

import pandas as pd

from creditbench.messages import Message
from creditbench.portfolio.audit.findings import Finding
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.values.text import words
from creditbench.portfolio.values.vocabulary import (
    column_states_sex,
    has_a_protected_word_inside,
    is_familiar,
    name_suggests,
    usual_levels,
    values_suggest,
)

_MOST_CATEGORIES = 1000
_USUAL_AGES, _ADULT_AGES = (18, 80), (15, 110)
# With fewer familiar names than this, a file is taken to be in another language.
_FAMILIAR_SHARE = 0.25
# As `words` gives a name that only numbers its column, such as column_1, X12 or var3.
_NUMBERED = re.compile(r"(?:(?:[a-z]|col|column|var|variable|feat|feature|att|attr|attribute|field|unnamed) )?[0-9]+")
_COLOURS = ("red", "blue", "green", "silver", "grey", "gray", "yellow", "gold")


def why_protected(column: Column, present: pd.Series) -> Message | None:
    """Why the column is a protected attribute, if it is one. `present` holds its values that are not blank."""
    for name in (column.name, column.label):
        if name_suggests(name, "sex", "protected") or has_a_protected_word_inside(name):
            return Message("role-protected-name")
        if name_suggests(name, "age") and not name_suggests(name, "thing") and _are_ages(column, present):
            return Message("role-age")
        if name_suggests(name, "protected_dummy") and present.nunique() <= 2:
            return Message("role-protected-dummy")
    if column.kind != "category":
        return None
    if column_states_sex(column.name, present):
        return Message("role-states-sex")
    categories = present.cat.categories[:_MOST_CATEGORIES]
    usual = usual_levels(present)
    if any(words(category) in _COLOURS for category in categories):
        return None
    for topic, attribute in (("marital", "marital status"), ("race", "race"), ("religion", "religion")):
        if values_suggest(categories, topic) or values_suggest(usual, topic):
            return Message("role-protected-values", attribute=attribute)
    return None


def _are_ages(column: Column, present: pd.Series) -> bool:
    """Zero or a negative code may stand for a second applicant who does not exist."""
    if column.kind != "number":
        return column.kind == "category"
    stated = present[present > 0]
    return _USUAL_AGES[0] <= stated.median() <= _USUAL_AGES[1] and stated.between(*_ADULT_AGES).mean() > 0.9


def unchecked_names(columns: Sequence[Column]) -> list[Finding]:
    """Says which scored columns have no name, or one in a language that the vocabulary does not cover."""
    messages = []
    if nameless := [column.name for column in columns if _is_scored_unasked(column) and _is_nameless(column)]:
        messages.append(Message("nameless-columns", columns=nameless))
    if foreign := _foreign_names(columns):
        messages.append(Message("unchecked-names", columns=foreign))
    return [Finding.of(message) for message in messages]


def _is_scored_unasked(column: Column) -> bool:
    return column.role == "feature" and not column.role_is_stated


def _is_nameless(column: Column) -> bool:
    return all(_NUMBERED.fullmatch(words(name)) for name in (column.name, column.label))


def _foreign_names(columns: Sequence[Column]) -> list[str]:
    columns = [column for column in columns if not _is_nameless(column)]
    names = {column.name: f"{column.name} {column.label}" for column in columns}
    # A name of one or two letters is in no language.
    worded = [name for name in names.values() if re.search(r"[^\W\d]{3}|[^\0-\x7f]", words(name).replace("column", ""))]
    is_foreign_file = sum(map(is_familiar, worded)) < _FAMILIAR_SHARE * len(worded) and len(worded) > 2
    unchecked = []
    for column in columns:
        name = names[column.name]
        is_foreign = (is_foreign_file and name in worded) or not words(column.label).isascii()
        if _is_scored_unasked(column) and is_foreign and not is_familiar(name):
            unchecked.append(column.name)
    return unchecked
