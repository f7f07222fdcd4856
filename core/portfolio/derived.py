"""Columns that are worked out from others, such as instalment over income."""

from collections.abc import Iterable, Sequence

import pandas as pd

from creditbench.errors import InputError
from creditbench.messages import Message
from creditbench.portfolio.audit.protected import why_protected
from creditbench.portfolio.dictionary import Column, Entry, Kind, Role
from creditbench.portfolio.expressions.evaluation import evaluate
from creditbench.portfolio.expressions.scope import Scope
from creditbench.portfolio.values.text import find_name

# What a source's role makes of a derived column, the strictest first.
_INHERITED: dict[str, Role] = {
    "target": "outcome-adjacent",
    "outcome-adjacent": "outcome-adjacent",
    "id": "ignore",
    "protected": "protected",
}


def check_new_names(names: Iterable[str], taken: Iterable[str]) -> None:
    """Raise if a derived column is named like another column."""
    taken = list(taken)
    for name in names:
        if clash := find_name(name, taken):
            raise InputError(f"The derived column {name!r} needs another name: there is a column {clash!r} already.")
        taken.append(name)


def derive(entry: Entry, expression: str, scope: Scope, table: pd.DataFrame) -> tuple[Column, pd.Series]:
    """The column that the entry names, and its values. It has not inherited a role yet."""
    term = scope.value(expression, f"the derived column {entry.column!r}")
    if not term.columns():
        raise InputError(f"The derived column {entry.column!r} uses no column. Put names in double quotes.")
    kind: Kind = "number" if term.kind == "number" else "category"
    column = entry.as_column(kind, expression=expression, term=term)
    values = _values(column, table)
    if entry.role:
        return column, values
    if values.isna().all():
        return column.replace(role="ignore", reason=str(Message("role-empty"))), values
    if why := why_protected(column, values.dropna()):
        return column.replace(role="protected", reason=str(why)), values
    return column, values


def with_derived(columns: Iterable[Column], table: pd.DataFrame) -> pd.DataFrame:
    """The table, with each derived column whose sources it has worked out anew."""
    table = table.copy(deep=False)
    for column in columns:
        if column.term and set(column.sources) <= set(table):
            table[column.name] = _values(column, table)
    return table


def _values(column: Column, table: pd.DataFrame) -> pd.Series:
    assert column.term is not None
    values = evaluate(column.term, table)
    return values if column.kind == "number" else values.astype("category")


def with_sources(names: Iterable[str], columns: Sequence[Column]) -> list[Column]:
    """The named columns and all that they are made from, in the order of `columns`."""
    wanted = set(names)
    for column in reversed(columns):
        if column.name in wanted:
            wanted.update(column.sources)
    return [column for column in columns if column.name in wanted]


def with_inherited_roles(columns: Iterable[Column]) -> list[Column]:
    """A derived column is no more fit to be scored than its sources, unless its role is stated."""
    settled: dict[str, Column] = {}
    for column in columns:
        by_role: dict[str, str] = {settled[name].role: name for name in column.origins}
        strictest = next((role for role in _INHERITED if role in by_role), None)
        if strictest and not column.role_is_stated and column.role in ("feature", "protected"):
            reason = Message("role-inherited", source=by_role[strictest], role=strictest)
            column = column.replace(role=_INHERITED[strictest], reason=str(reason))
        settled[column.name] = column
    return list(settled.values())
