"""A column's role, from its name and its values. No outcome is looked at here."""

import re

import numpy as np
import pandas as pd

from creditbench.messages import Message
from creditbench.portfolio.audit.protected import why_protected
from creditbench.portfolio.dictionary import Column, Role
from creditbench.portfolio.values.text import words
from creditbench.portfolio.values.vocabulary import name_suggests, values_suggest

_CONTACT = r"(?i)https?://.*|www\..*|[^@\s]+@[^@\s]+\.[a-z]+"
_MANY_VALUES = 20
_SAMPLE = 1000
_ROWS_NOT_SORTED_BY_CHANCE = 100
_MOST_DECISIONS, _MOST_LOANS = 5, 100
_FEWEST_OWN_VALUES = 8
# Three words, or two of which the second is no name, or a long run of a script that has no spaces.
_PHRASE = "[^ ]+ [^ ]+ .+|[^ ]+ [a-zà-ÿа-я].*|[\u3040-\u30ff\u4e00-\u9fff]{7}.*"


def infer_role(column: Column, values: pd.Series) -> tuple[Role, Message | None]:
    """The role and the reason for it. A feature needs none."""
    present = values.dropna()
    if present.empty:
        return "ignore", Message("role-empty")
    if why := why_protected(column, present):
        return "protected", why
    if column.kind == "number" and name_suggests(column.name, "sample_weight") and present.min() >= 0:
        return "ignore", Message("role-weight-name")
    if found := _identifying(column, present):
        return found
    if why := _why_outcome_like(column, present):
        return "outcome-adjacent", why
    if column.kind == "date":
        return "date", Message("role-dates")
    if column.kind == "text":
        if present.head(_SAMPLE).str.contains(" ").mean() > 0.5:
            return "ignore", Message("role-free-text")
        if _are_recurring_words(present):
            return "ignore", Message("role-many-names")
        return "id", Message("role-own-code")
    if column.kind == "category" and not column.codes and _is_typed_text(column.name, present):
        return "ignore", Message("role-typed-text")
    return "feature", None


def _why_outcome_like(column: Column, present: pd.Series) -> Message | None:
    name = column.name
    if name_suggests(name, "before_lending"):
        return None
    if name_suggests(name, "after_lending"):
        return Message("role-after-lending")
    if name_suggests(name, "own_grade"):
        return Message("role-own-grade")
    if present.nunique() > _MOST_DECISIONS or column.kind == "date":
        return None
    if name_suggests(name, "decision") or (
        column.kind == "category" and values_suggest(present.cat.categories, "decision")
    ):
        return Message("role-old-decision")
    return None


def _are_recurring_words(present: pd.Series) -> bool:
    """As the names of places or employers are. Codes have digits, or are Latin letters of one length."""
    sample = present.drop_duplicates().head(_SAMPLE)
    has_one_shape = sample.str.len().nunique() == 1 and all(map(str.isascii, sample))
    are_codes = has_one_shape or sample.str.contains("[0-9]").mean() > 0.5
    return not are_codes and not present.is_unique


def _counts_loans(name: str, present: pd.Series) -> bool:
    """A `loan number` from 1 to 8 counts a borrower's loans."""
    is_numbering = re.search(r"(number|no|nr|num)$", words(name)) and not name_suggests(name, "borrower")
    is_small = present.min() in (0, 1) and present.max() <= _MOST_LOANS
    return bool(is_numbering and is_small and present.nunique() <= len(present) / 4)


def _identifying(column: Column, present: pd.Series) -> tuple[Role, Message] | None:
    name, is_number = column.name, column.kind == "number"
    is_whole = not is_number or bool((present % 1 == 0).all())
    distinct = present.nunique()
    varied = distinct > min(_MANY_VALUES, len(present) / 2)
    if is_whole and (name_suggests(name, "personal_id") or (varied and name_suggests(name, "id"))):
        is_measure = is_number and (name_suggests(name, "amount", "money") or _counts_loans(name, present))
        if column.kind != "date" and not is_measure:
            return "id", Message("role-id-name")
    if name_suggests(name, "postcode"):
        return "ignore", Message("role-postcode")
    if is_number:
        may_be_serial = (
            is_whole and len(present) >= 10 and not column.unit and not name_suggests(name, "amount", "money")
        )
        return _serial_number(name, present.to_numpy()) if may_be_serial else None
    if column.kind == "date":
        return None
    is_contact = varied and name_suggests(name, "contact")
    if name_suggests(name, "place") and (is_contact or column.kind == "text"):
        return "ignore", Message("role-place")
    if is_contact or name_suggests(name, "person"):
        return "id", Message("role-person")
    if present.head(_SAMPLE).astype("str").str.fullmatch(_CONTACT).mean() > 0.5:
        return "id", Message("role-contact")
    if name_suggests(name, "free_text"):
        return "ignore", Message("role-free-text-name")
    return None


def _serial_number(name: str, values: np.ndarray) -> tuple[Role, Message] | None:
    steps = np.diff(values)
    # The count starts again where several files were joined.
    if (steps == 1).mean() >= 0.95:
        return "id", Message("role-row-number")
    if len(np.unique(values)) < len(values):
        return None
    # Rows that were filtered keep their order, and rows that were shuffled keep their range.
    span = np.ptp(values) + 1
    is_filtered = (steps > 0).all() and (span <= 3 * len(values) or len(values) >= _ROWS_NOT_SORTED_BY_CHANCE)
    if is_filtered or span <= 1.2 * len(values) or name_suggests(name, "row_index"):
        return "id", Message("role-row-number")
    if values.min() >= 1e7 and len(str(int(values.min()))) == len(str(int(values.max()))) and (values % 10).any():
        return "id", Message("role-own-number")
    return None


def _is_typed_text(name: str, categories: pd.Series) -> bool:
    """Whether many of the values are each one borrower's own, and read as typed.

    A long list of places or products has rare values too, but they are short names in one letter case.
    """
    counts = categories.value_counts()
    counts = counts[counts > 0]
    # Where every loan has a row for each period, even a borrower's own words recur.
    rarest = counts[counts == counts.min()]
    if len(rarest) < max(_FEWEST_OWN_VALUES, len(counts) / 4) or counts.max() < 3 * counts.min():
        return False
    texts = pd.Series(rarest.index[:_SAMPLE], dtype="str")
    if name_suggests(name, "typed_text") or texts.str.fullmatch(_PHRASE).mean() >= 0.5:
        return True
    initials = texts.str[0]
    return bool(min(initials.str.islower().mean(), initials.str.isupper().mean()) >= 0.15)
