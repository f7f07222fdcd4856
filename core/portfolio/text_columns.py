"""Columns of free text, which are scored only where the analyst turns them on."""

from collections.abc import Iterable

from creditbench.errors import InputError
from creditbench.portfolio.audit.protected import why_protected
from creditbench.portfolio.dictionary import Entry, entries_by_column
from creditbench.portfolio.files.layout import RawTable
from creditbench.portfolio.portfolio import PortfolioSettings
from creditbench.portfolio.values.cells import Cells
from creditbench.portfolio.values.kinds import infer_kind
from creditbench.portfolio.values.text import find_name, require_name

AS_TEXT = {"kind": "text", "role": "feature"}
"""The dictionary's fields for a column that is scored as text."""


def with_texts(setup: PortfolioSettings, raw: RawTable, names: Iterable[str]) -> PortfolioSettings:
    """A copy whose dictionary has these columns scored as text. Raises for one that must not be scored."""
    for wanted in names:
        if find_name(wanted, setup.derive):
            raise InputError(f"{wanted!r} is derived. Only a column of the file can be scored as text (--text).")
        name = require_name(wanted, raw.cells, "text column")
        entries = entries_by_column(setup.dictionary, [*raw.cells, *setup.derive])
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
