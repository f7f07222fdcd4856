"""A column's role, from its name and its values. No outcome is looked at here."""

import numpy as np
import pandas as pd

from creditbench.messages import Message
from creditbench.portfolio.dictionary import Column, Role
from creditbench.portfolio.values.vocabulary import name_suggests, states_sex

_CONTACT = r"(?i)https?://.*|www\..*|[^@\s]+@[^@\s]+\.[a-z]+"
_MANY_VALUES = 20
_SAMPLE = 1000


def infer_role(column: Column, values: pd.Series) -> tuple[Role, Message | None]:
    """The role and the reason for it. A feature needs none."""
    name, present = column.name, values.dropna()
    if present.empty:
        return "ignore", Message("role-empty")
    if name_suggests(name, "sex", "protected"):
        return "protected", Message("role-protected-name")
    if column.kind == "category" and states_sex(values.cat.categories[:_SAMPLE]):
        return "protected", Message("role-states-sex")
    if found := _identifying(column, present):
        return found
    if name_suggests(name, "after_lending") and not name_suggests(name, "before_lending"):
        return "outcome-adjacent", Message("role-after-lending")
    if column.kind == "date":
        return "date", Message("role-dates")
    if column.kind == "text":
        if present.head(_SAMPLE).str.contains(" ").mean() > 0.5:
            return "ignore", Message("role-free-text")
        return "id", Message("role-own-code")
    return "feature", None


def _identifying(column: Column, present: pd.Series) -> tuple[Role, Message] | None:
    name, is_number = column.name, column.kind == "number"
    is_whole = not is_number or bool((present % 1 == 0).all())
    distinct = present.nunique()
    varied = distinct > min(_MANY_VALUES, len(present) / 2)
    if is_whole and (name_suggests(name, "personal_id") or (varied and name_suggests(name, "id"))):
        is_measure = is_number and name_suggests(name, "amount", "money")
        if column.kind != "date" and not is_measure:
            return "id", Message("role-id-name")
    if name_suggests(name, "postcode"):
        return "ignore", Message("role-postcode")
    if is_number:
        is_serial = is_whole and distinct == len(present) >= 10 and not name_suggests(name, "amount", "money")
        if is_serial and not column.unit:
            return _serial_number(present.to_numpy())
        return None
    if column.kind == "date":
        return None
    if name_suggests(name, "person") or (varied and name_suggests(name, "contact")):
        return "id", Message("role-person")
    if present.head(_SAMPLE).astype("str").str.fullmatch(_CONTACT).mean() > 0.5:
        return "id", Message("role-contact")
    if name_suggests(name, "free_text"):
        return "ignore", Message("role-free-text-name")
    return None


def _serial_number(values: np.ndarray) -> tuple[Role, Message] | None:
    span, steps = np.ptp(values) + 1, np.diff(values)
    if span <= 1.2 * len(values) or ((steps > 0).all() and span <= 3 * len(values)):
        return "id", Message("role-row-number")
    if values.min() >= 1e7 and len(str(int(values.min()))) == len(str(int(values.max()))) and (values % 10).any():
        return "id", Message("role-own-number")
    return None
