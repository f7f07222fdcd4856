"""Columns of free text, which are scored only where the analyst turns them on."""

from collections.abc import Iterable

import pandas as pd

from creditbench.errors import InputError
from creditbench.messages import Message
from creditbench.portfolio.audit.findings import Finding, Remedies
from creditbench.portfolio.audit.protected import why_protected
from creditbench.portfolio.dictionary import Column, Entry, entries_by_column
from creditbench.portfolio.files.layout import RawTable
from creditbench.portfolio.portfolio import PortfolioSettings
from creditbench.portfolio.rare_values import FEWEST_SHARING
from creditbench.portfolio.values.cells import Cells
from creditbench.portfolio.values.free_text import MOST_CHARACTERS
from creditbench.portfolio.values.kinds import infer_kind
from creditbench.portfolio.values.text import find_name, require_name

AS_TEXT = {"kind": "text", "role": "feature"}
"""The dictionary's fields for a column that is scored as text."""

_REASONS_OF_TEXT = {"role-free-text", "role-typed-text", "role-free-text-name", "role-many-names"}
_MANY_CATEGORIES, _MANY_RARE = 50, 0.1


def with_texts(setup: PortfolioSettings, raw: RawTable, names: Iterable[str]) -> PortfolioSettings:
    """A copy whose dictionary has these columns scored as text. Raises for one that must not be scored."""
    for wanted in names:
        if find_name(wanted, setup.derive):
            raise InputError(f"{wanted!r} is derived. Only a column of the file can be scored as text (--text).")
        name = require_name(wanted, raw.cells, "text column")
        entries = entries_by_column(setup.dictionary, [*raw.cells, *setup.added_names])
        for stated, what in ((setup.target, "target"), (setup.weight_column, "weight column")):
            if stated and find_name(stated, raw.cells) == name:
                raise InputError(f"{name!r} is the {what}, so it cannot be scored as text (--text).")
        if _is_protected(entries[name], Cells(raw.cells[name])):
            raise InputError(
                f"{name!r} is a protected attribute, so it cannot be scored as text (--text). If it is none, give it "
                "the kind 'text' and the role 'feature' in the dictionary."
            )
        setup = setup.replace(dictionary=tuple(entries.values()))
        setup = setup.with_entry(name, **AS_TEXT, valid_min=None, valid_max=None)
    return setup


def _is_protected(entry: Entry, cells: Cells) -> bool:
    if entry.role:
        return entry.role == "protected"
    column = entry.as_column(infer_kind(cells, entry), codes=entry.codes, missing=entry.missing)
    return why_protected(column, cells.read(column)[0].dropna()) is not None


def text_offers(column: Column, reason: Message | None, values: pd.Series) -> list[Finding]:
    """Says so if the column would serve better as text. `reason` is why it was given its role."""
    names = {"column": column.name, "argument": _as_argument(column.name)}
    remedies: Remedies = {"Score it as text": AS_TEXT}
    if reason and reason.code in _REASONS_OF_TEXT:
        if column.kind == "category":
            remedies["Score it as a category"] = {"role": "feature"}
        return [Finding.of(Message("text-left-out", reason=reason, **names), remedies)]
    if column.role == "feature" and column.kind == "category" and (share := _share_of_rare_words(values)) >= _MANY_RARE:
        return [Finding.of(Message("text-as-category", share=share, **names), remedies)]
    return []


def _as_argument(name: str) -> str:
    """Double quotes work in every shell."""
    return name if name.isidentifier() else f'"{name}"'


def _share_of_rare_words(categories: pd.Series) -> float:
    """Of the filled rows, if the categories are many and are words. Codes mean nothing to an encoder."""
    counts = categories.value_counts()
    if len(counts) <= _MANY_CATEGORIES or counts.index.astype("str").str.contains("[0-9]").mean() > 0.5:
        return 0.0
    return float(counts[counts < FEWEST_SHARING].sum() / counts.sum())


def cut_texts(column: Column, cells: Cells, setup: PortfolioSettings) -> list[Finding]:
    """Says so if a column that is scored as text, or asked about, has cells whose end is not read."""
    is_read = column.is_text_feature or find_name(column.name, [ask.column for ask in setup.ask])
    if not is_read or not (is_cut := (cells.distinct.str.len() > MOST_CHARACTERS).to_numpy()).any():
        return []
    count, first = int(cells.counts[is_cut].sum()), int(is_cut[cells.codes].argmax())
    return [Finding.of(Message("text-cut", column=column.name, count=count, most=MOST_CHARACTERS, row=first))]
