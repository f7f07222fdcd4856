"""A loan file with its types, roles and outcomes settled."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from creditbench.errors import InputError
from creditbench.messages import Message
from creditbench.options import Options
from creditbench.portfolio.audit.findings import Finding
from creditbench.portfolio.audit.protected import unchecked_names
from creditbench.portfolio.audit.quality import layout_findings, misread_numbers, value_findings
from creditbench.portfolio.audit.roles import infer_role
from creditbench.portfolio.dictionary import Column, Entry, entries_by_column, plain_label
from creditbench.portfolio.files.layout import Layout, RawTable
from creditbench.portfolio.sample.target import UNLABELLED, Meaning, Outcomes, Target, resolve_target
from creditbench.portfolio.values.cells import Cells
from creditbench.portfolio.values.conventions import settle_conventions
from creditbench.portfolio.values.dates import DateOrder
from creditbench.portfolio.values.kinds import infer_kind
from creditbench.portfolio.values.numbers import Mark
from creditbench.portfolio.values.text import require_name


class Setup(Options):
    """All that the analyst states about a file."""

    target: str | None = None
    bad: tuple[str, ...] = ()
    good: tuple[str, ...] = ()
    target_means: Meaning | None = None
    dictionary: tuple[Entry, ...] = ()
    include_protected: bool = False
    decimal: Mark | None = None
    date_order: DateOrder | None = None
    guidance: str = ""
    origin: Literal["own", "public", "synthetic"] = "own"
    credit: str = ""

    def with_settled(self, target: Target | None) -> "Setup":
        """With the target's column and values spelled as the file has them."""
        if target:
            return self.replace(target=target.column, bad=target.bad, good=target.good)
        return self

    def with_entry(self, column: str, **fields: Any) -> "Setup":
        """With these fields of one column's entry in the dictionary."""
        entries = {entry.column: entry for entry in self.dictionary}
        entries[column] = entries.get(column, Entry(column=column)).replace(**fields)
        return self.replace(dictionary=tuple(entries.values()))


class Schema(Options):
    """All that was settled. A run keeps its own, so later edits do not change what it means."""

    setup: Setup
    columns: tuple[Column, ...]
    target: Target | None
    findings: tuple[Finding, ...]

    @property
    def features(self) -> list[Column]:
        """The columns that scorers see."""
        roles = ["feature"]
        if self.setup.include_protected:
            roles.append("protected")
        return [c for c in self.columns if c.role in roles and c.kind in ("number", "category")]

    @property
    def feature_names(self) -> list[str]:
        """The names of `features`."""
        return [column.name for column in self.features]

    @property
    def protected(self) -> list[Column]:
        """The columns that fairness is audited by."""
        return [column for column in self.columns if column.role == "protected"]

    @property
    def meaning(self) -> Meaning:
        """What the bad outcome is: a default or a refusal."""
        if self.target:
            return self.target.meaning
        return self.setup.target_means or "default"

    def column(self, name: str) -> Column:
        """By its name, in any letter case or spacing. Raises if there is none."""
        by_name = {column.name: column for column in self.columns}
        return by_name.get(name) or by_name[require_name(name, by_name)]


@dataclass(frozen=True, eq=False, repr=False)
class Portfolio:
    """A loan file that has been read. `table` holds typed values, and rows count from 0."""

    name: str
    layout: Layout
    schema: Schema
    cells: pd.DataFrame
    """The text of the file, for showing and exporting exactly."""
    table: pd.DataFrame
    outcomes: Outcomes

    def __repr__(self) -> str:
        return f"<Portfolio {self.name!r}: {len(self.cells):,} rows>"

    @property
    def raw(self) -> RawTable:
        """The cells, as they are stored."""
        return RawTable(self.cells, self.layout)

    def with_schema(self, **changes: Any) -> "Portfolio":
        """A copy with these fields of its schema changed."""
        return replace(self, schema=self.schema.replace(**changes))


def build_portfolio(name: str, raw: RawTable, setup: Setup) -> Portfolio:
    """Settle each column's kind and role, and each row's outcome. What the setup states comes first."""
    entries = entries_by_column(setup.dictionary, list(raw.cells))
    setup = setup.replace(dictionary=tuple(entries.values()))
    entries = {name: _with_the_files_labels(entry, raw.layout) for name, entry in entries.items()}
    findings = layout_findings(raw.layout)
    target = None
    if setup.target is not None:
        text = raw.cells[require_name(setup.target, raw.cells, "target column")]
        codes = {meaning: code for code, meaning in raw.layout.codes.get(text.name, {}).items()}
        bad, good = (tuple(codes.get(value, value) for value in side) for side in (setup.bad, setup.good))
        target, target_findings = resolve_target(text, bad, good, setup.target_means)
        findings += target_findings
    elif setup.bad or setup.good:
        raise InputError("Bad or good values were given, but no target column (--target).")

    cells = {name: Cells(raw.cells[name]) for name in entries}
    drafts = [_draft(entry, cells[name], setup) for name, entry in entries.items()]
    drafts, ambiguities = settle_conventions(drafts, cells, raw.layout.separator)
    findings += ambiguities
    columns, table = [], {}
    for column in drafts:
        values, unreadable = cells[column.name].read(column)
        if target and column.name == target.column:
            column = column.replace(role="target", reason=str(Message("role-target")))
        elif not column.role_is_stated:
            role, reason = infer_role(column, values)
            column = column.replace(role=role, reason=str(reason or ""))
        findings += misread_numbers(column, cells[column.name])
        if column.role == "id":
            # As a number, a long id would lose its last digits.
            column = column.replace(kind="text")
            values, unreadable = cells[column.name].read(column)
        findings += value_findings(column, cells[column.name], values, unreadable)
        columns.append(column)
        table[column.name] = values
    findings += unchecked_names(columns)
    schema = Schema(setup=setup, columns=columns, target=target, findings=findings)
    return Portfolio(name, raw.layout, schema, raw.cells, pd.DataFrame(table), _outcomes(raw, target))


def restore_portfolio(name: str, raw: RawTable, schema: Schema) -> Portfolio:
    """Read the cells by a stored schema, inferring nothing."""
    table = {c.name: Cells(raw.cells[c.name], c.written_unit).read(c)[0] for c in schema.columns}
    return Portfolio(name, raw.layout, schema, raw.cells, pd.DataFrame(table), _outcomes(raw, schema.target))


def _outcomes(raw: RawTable, target: Target | None) -> Outcomes:
    if target is None:
        return np.full(len(raw.cells), UNLABELLED, dtype=np.int8)
    return target.outcomes(raw.cells[target.column])


def _with_the_files_labels(entry: Entry, layout: Layout) -> Entry:
    """What the analyst states comes first."""
    entry = entry.replace(label=entry.label or layout.labels.get(entry.column, ""))
    if entry.codes or entry.kind == "number":
        return entry
    return entry.replace(codes=layout.codes.get(entry.column, {}))


def _draft(entry: Entry, cells: Cells, setup: Setup) -> Column:
    kind = infer_kind(cells, entry)
    if entry.role == "feature" and kind == "date":
        raise InputError(
            f"{entry.column!r} holds dates, which cannot be scored. Add a column such as months since that "
            "date, or give it the kind 'category'."
        )
    if entry.role == "feature" and kind == "text":
        kind = "category"
    column = Column(
        **entry.model_dump(include={"description", "block", "direction", "codes", "missing"}),
        name=entry.column,
        label=entry.label or plain_label(entry.column),
        label_is_guessed=not entry.label,
        kind=kind,
        role=entry.role or "feature",
        role_is_stated=entry.role is not None,
        reason=str(Message("role-stated")) if entry.role else "",
        unit=entry.unit,
    )
    if kind == "date":
        return column.replace(date_order=entry.date_order or setup.date_order)
    if kind != "number":
        return column
    numbers = cells.numbers
    markers = [marker for marker in cells.markers if marker not in map(str.lower, entry.missing)]
    if markers and numbers.blank.any():
        markers.append("")
    return column.replace(
        unit=entry.unit or numbers.unit,
        written_unit=numbers.unit,
        decimal=entry.decimal or setup.decimal,
        negative_side=numbers.negative_side,
        markers=markers,
    )
