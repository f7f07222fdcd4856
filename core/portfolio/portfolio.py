"""A loan file with its types, roles and outcomes settled."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field

from creditbench.errors import InputError
from creditbench.options import Options
from creditbench.portfolio.audit.findings import Finding
from creditbench.portfolio.dictionary import Column, Entry
from creditbench.portfolio.files.layout import Layout, RawTable
from creditbench.portfolio.sample.design import Exclusion, Marks, NamedExpressions
from creditbench.portfolio.sample.target import UNCLEAR_ROWS, UNLABELLED, Meaning, Outcomes, Target
from creditbench.portfolio.values.answers import Ask, Asks, TextQuestion
from creditbench.portfolio.values.dates import DateOrder
from creditbench.portfolio.values.numbers import Mark
from creditbench.portfolio.values.text import require_name


class PortfolioSettings(Options):
    """All that the analyst states about a file."""

    target: str | None = None
    bad: tuple[str, ...] = ()
    good: tuple[str, ...] = ()
    bad_when: str | None = None
    good_when: str | None = None
    refused_when: str | None = None
    """Marks the rows that are no loans, but refused applicants."""
    target_means: Meaning | None = None
    exclude: NamedExpressions = Field(default_factory=dict)
    """By reason, in the order of the waterfall."""
    derive: NamedExpressions = Field(default_factory=dict)
    """By the new column's name. One may use those before it."""
    ask: Asks = ()
    """Questions about text columns. Each gives a column of an LLM's answers."""
    weight_column: str | None = None
    dictionary: tuple[Entry, ...] = ()
    include_protected: bool = False
    decimal: Mark | None = None
    date_order: DateOrder | None = None
    guidance: str = ""
    origin: Literal["own", "public", "synthetic"] = "own"
    credit: str = ""

    @property
    def expressions(self) -> list[str]:
        """Every expression in these settings, as it was written."""
        definitions = filter(None, [self.bad_when, self.good_when, self.refused_when])
        return [*self.exclude.values(), *self.derive.values(), *definitions]

    @property
    def added_names(self) -> list[str]:
        """The columns that follow the file's own: the derived ones, and then the answers."""
        return [*self.derive, *(ask.answers_name for ask in self.ask)]

    @property
    def scored_roles(self) -> list[str]:
        """The roles of the columns that scorers see."""
        return ["feature", "protected"] if self.include_protected else ["feature"]

    def with_settled(self, target: Target | None) -> "PortfolioSettings":
        """A copy with the target's column and values spelled as the file has them."""
        if target:
            return self.replace(target=target.column, bad=target.bad, good=target.good)
        return self

    def with_entry(self, column: str, **fields: Any) -> "PortfolioSettings":
        """A copy with these fields of one column's dictionary entry changed."""
        entries = {entry.column: entry for entry in self.dictionary}
        entries[column] = entries.get(column, Entry(column=column)).replace(**fields)
        return self.replace(dictionary=tuple(entries.values()))

    def with_derived(self, derive: dict[str, str]) -> "PortfolioSettings":
        """A copy with these derived columns in place of its own. The entries of those that go are dropped."""
        return self._with_added(self.replace(derive=derive))

    def with_asks(self, asks: list[Ask]) -> "PortfolioSettings":
        """As `with_derived`, for the questions about texts."""
        return self._with_added(self.replace(ask=asks))

    def _with_added(self, changed: "PortfolioSettings") -> "PortfolioSettings":
        gone = set(self.added_names) - set(changed.added_names)
        return changed.replace(dictionary=[entry for entry in self.dictionary if entry.column not in gone])


class Schema(Options):
    """All that was settled. A run keeps its own, so later edits do not change what it means."""

    setup: PortfolioSettings
    columns: tuple[Column, ...]
    target: Target | None
    findings: tuple[Finding, ...]
    exclusions: tuple[Exclusion, ...] = ()

    @property
    def features(self) -> list[Column]:
        """The columns that scorers see, those of text among them."""
        roles = self.setup.scored_roles
        return [c for c in self.columns if c.is_text_feature or (c.role in roles and c.kind in ("number", "category"))]

    @property
    def text_features(self) -> list[str]:
        """The names of the `features` that are scored as text."""
        return [column.name for column in self.columns if column.is_text_feature]

    @property
    def questions(self) -> dict[str, TextQuestion]:
        """The questions about texts, by the name of the column that holds the answers."""
        return {column.name: column.question for column in self.columns if column.question}

    @property
    def awaits_answers(self) -> bool:
        """Whether its columns of answers are still blank, because no study has asked."""
        return any(not question.answered_by for question in self.questions.values())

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

    def time_column(self, stated: str | None = None) -> str | None:
        """The column that loans are shown over time by: the stated one, or else the first of dates."""
        dates = (column.name for column in self.columns if column.kind == "date" and column.role == "date")
        return stated or next(dates, None)

    def column(self, name: str) -> Column:
        """The column of that name, in any letter case or spacing. Raises if there is none."""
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
    """An excluded row has none."""
    excluded: Marks

    def __repr__(self) -> str:
        return f"<Portfolio {self.name!r}: {len(self.cells):,} rows>"

    @property
    def raw(self) -> RawTable:
        """The cells, as they are stored."""
        return RawTable(self.cells, self.layout)

    @property
    def weights(self) -> NDArray[np.float64] | None:
        """How many loans each row stands for, if a column says so."""
        if self.schema.setup.weight_column is None:
            return None
        return self.table[self.schema.setup.weight_column].to_numpy()

    def quantities(self, name: str) -> pd.Series:
        """A column of `table`, with a blank for each special code. The name may be in any letter case."""
        column = self.schema.column(name)
        return column.quantities(self.table[column.name])

    def text(self, name: str) -> pd.Series:
        """A column as the file has it, or a derived one's values as text."""
        if name in self.cells:
            return self.cells[name]
        return self.table[name].astype("str").fillna("")

    def without(self, reason: str, rows: Marks) -> "Portfolio":
        """A copy in which these rows are excluded, as one more step of the waterfall."""
        step = Exclusion(reason=reason, rows=int((rows & ~self.excluded).sum()))
        if (excluded := self.excluded | rows).all():
            raise InputError(f"No row is left after the exclusion {reason!r}.")
        # The waterfall counts a row for the first step that removes it, and the findings must agree with it.
        findings = [finding for finding in self.schema.findings if finding.code not in UNCLEAR_ROWS]
        if self.schema.target and len(findings) < len(self.schema.findings):
            findings += self.schema.target.unclear_rows(self.cells, self.table, ~excluded)
        schema = self.schema.replace(exclusions=(*self.schema.exclusions, step), findings=findings)
        outcomes = np.where(rows, np.int8(UNLABELLED), self.outcomes)
        return replace(self, schema=schema, outcomes=outcomes, excluded=excluded)
