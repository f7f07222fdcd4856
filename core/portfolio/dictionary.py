"""The data dictionary: what the analyst states about columns, and the columns that result."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field, model_validator

from creditbench.errors import InputError
from creditbench.messages import Message, listing
from creditbench.options import Options
from creditbench.portfolio.expressions.terms import Term
from creditbench.portfolio.files.reader import Source, read_all_rows
from creditbench.portfolio.values.answers import TextQuestion
from creditbench.portfolio.values.dates import DateOrder, SixDigits
from creditbench.portfolio.values.limits import limit_text, range_words, read_limit
from creditbench.portfolio.values.numbers import Mark, Side
from creditbench.portfolio.values.text import find_name, match_key, require_name, words

Kind = Literal["number", "category", "date", "text"]
Role = Literal["feature", "protected", "outcome-adjacent", "id", "date", "ignore"]
Direction = Literal["+", "-"]
LIMITS = ("valid_min", "valid_max")


class Entry(Options):
    """One row of the dictionary. What is left empty is inferred."""

    column: str
    label: str = ""
    description: str = ""
    unit: str = ""
    role: Role | None = None
    block: str = ""
    direction: Direction | None = None
    codes: dict[str, str] = Field(default_factory=dict)
    missing: tuple[str, ...] = ()
    kind: Kind | None = None
    decimal: Mark | None = None
    date_order: DateOrder | None = None
    valid_min: float | None = None
    valid_max: float | None = None
    six_digits: SixDigits | None = None

    @model_validator(mode="after")
    def _limits_in_order(self) -> Self:
        if self.valid_min is not None and self.valid_max is not None and self.valid_min > self.valid_max:
            raise ValueError("valid_min is above valid_max.")
        return self

    def as_column(self, kind: Kind, **fields: Any) -> "Column":
        """A column of that kind, with what the entry states of any column and with these further fields."""
        limits = self.model_dump(include=set(LIMITS), exclude_none=True)
        if limits and kind != "number":
            raise InputError(
                f"The dictionary gives {self.column!r} a valid range, but it is read as a {kind}. Give it the kind "
                "'number', or clear valid_min and valid_max."
            )
        return Column(
            name=self.column,
            label=self.label or plain_label(self.column),
            label_is_guessed=not self.label,
            kind=kind,
            role=self.role or "feature",
            role_is_stated=self.role is not None,
            reason=str(Message("role-stated")) if self.role else "",
            **self.model_dump(include={"description", "unit", "block", "direction"}),
            **limits,
            **fields,
        )


class Column(Options):
    """A column with everything settled: enough to read its cells again, and to word its values."""

    name: str
    label: str
    kind: Kind
    role: Role | Literal["target"] = "feature"
    reason: str = ""
    role_is_stated: bool = False
    label_is_guessed: bool = False
    """The dictionary gives no label, so it is the name, respelled."""
    description: str = ""
    unit: str = ""
    block: str = ""
    direction: Direction | None = None
    codes: dict[str, str] = Field(default_factory=dict)
    missing: tuple[str, ...] = ()
    decimal: Mark | None = None
    date_order: DateOrder | None = None
    valid_min: float | None = None
    valid_max: float | None = None
    six_digits: SixDigits | None = None
    """How a date such as 201103 is read. Without it, that is a year and a month."""
    written_unit: str = ""
    """The unit inside the cells, such as the `months` of `36 months`."""
    negative_side: Side = "debit"
    """Which of a ledger's marks, DR or CR, makes a number negative."""
    markers: tuple[str, ...] = ()
    """Texts that stand in place of a number, such as `no turnover`. An empty one says that true blanks occur too."""
    special_codes: tuple[float, ...] = ()
    """The numbers under `missing` that stay among its values, to be scored apart. Any others are read as blank."""
    expression: str = ""
    """For a derived column: as the analyst wrote it."""
    term: Term | None = None
    """For a derived column: as it is worked out."""
    question: TextQuestion | None = None
    """For an LLM's answers about a text. A model takes them as an input, like any category of the file."""

    @property
    def sources(self) -> list[str]:
        """The columns that a derived one is made from. A column of the file has none."""
        return self.term.columns() if self.term else []

    @property
    def text_source(self) -> str | None:
        """The text that a scorer gets it from: its own, or the one that it holds answers about."""
        if self.question:
            return self.question.column
        return self.name if self.kind == "text" else None

    @property
    def origins(self) -> list[str]:
        """The columns whose role and suspicion pass to it: its `sources`, or the text that it holds answers about."""
        return [self.question.column] if self.question else self.sources

    @property
    def is_text_feature(self) -> bool:
        """Whether it is scored by what its texts mean. Its values are then cleaned, as `clean_text` does it."""
        return self.kind == "text" and self.role == "feature" and self.role_is_stated

    @property
    def valid_range(self) -> str:
        """The valid range in words, such as `300 to 850`."""
        return range_words(self.valid_min, self.valid_max)

    def quantities(self, values: pd.Series) -> pd.Series:
        """Its values, with a blank for each special code."""
        if not self.special_codes:
            return values
        return values.mask(values.isin(self.special_codes))

    def is_invalid(self, numbers: NDArray[np.float64]) -> NDArray[np.bool_]:
        """Which of these lie outside the valid range. Its ends are inside, and so is a blank."""
        lowest = -np.inf if self.valid_min is None else self.valid_min
        highest = np.inf if self.valid_max is None else self.valid_max
        return (numbers < lowest) | (numbers > highest)


def plain_label(name: str) -> str:
    """`ApplicantIncome` and `applicant_income` become `applicant income`; typed words stay as they are."""
    is_identifier = name.isascii() and name.replace("_", "").isalnum()
    return (words(name) if is_identifier else name.replace("_", " ").strip()) or name


def read_dictionary(source: Source) -> tuple[Entry, ...]:
    """Read a dictionary from a CSV file, a workbook or a data frame."""
    try:
        cells = _dictionary_cells(source)
        return entries_from_rows(cells.to_dict("records"))
    except InputError as error:
        raise InputError(f"In the dictionary: {error}") from None


def _dictionary_cells(source: Source) -> pd.DataFrame:
    table = read_all_rows(source, "column")
    headers = table.index[table.map(match_key).eq("column").any(axis=1)]
    if headers.empty:
        raise InputError("it needs a header with a field called 'column'.")
    fields = [match_key(cell).replace(" ", "_") for cell in table.loc[headers[0]]]
    # Other fields may be the analyst's own notes, but a near miss would silently lose what it states.
    for field in set(fields) - set(Entry.model_fields):
        if find_name(field.removesuffix("s"), Entry.model_fields) or f"{field}s" in Entry.model_fields:
            raise InputError(f"{field!r} is no field. The fields are {', '.join(Entry.model_fields)}.")
    cells = table.loc[headers[0] + 1 :].set_axis(fields, axis=1)
    return cells.loc[:, cells.columns.isin(Entry.model_fields) & ~cells.columns.duplicated()]


def entries_from_rows(rows: Iterable[Mapping[str, Any]]) -> tuple[Entry, ...]:
    """Read entries from rows of text, as a file or the app's editor holds them."""
    entries = []
    for row in rows:
        stated: dict[str, Any] = {
            # An export guards text such as -7;-8 from spreadsheets with an apostrophe.
            field: value.strip().removeprefix("'")
            for field, value in row.items()
            if isinstance(value, str) and value.strip()
        }
        for field in stated.keys() & {"role", "kind", "date_order", "six_digits"}:
            stated[field] = words(stated[field]).replace(" ", "-")
        if "missing" in stated:
            stated["missing"] = _items(stated["missing"])
        try:
            if "codes" in stated:
                stated["codes"] = _codes(stated["codes"])
            stated |= {field: read_limit(field, stated[field]) for field in LIMITS if field in stated}
            if stated:
                entries.append(Entry(**stated))
        except InputError as error:
            raise InputError(f"for the column {stated.get('column', '')!r}, {error}") from None
    return tuple(entries)


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(";") if item.strip()]


def _codes(text: str) -> dict[str, str]:
    if malformed := [item for item in _items(text) if "=" not in item]:
        raise InputError(f"the code {listing(malformed)} must be written as 1=rent;2=owner.")
    return {code.strip(): meaning.strip() for code, meaning in (item.split("=", 1) for item in _items(text))}


def dictionary_frame(entries: Iterable[Entry]) -> pd.DataFrame:
    """The dictionary as text, in the form that `read_dictionary` takes."""
    rows = [
        dict(entry)
        | {
            "codes": ";".join(f"{code}={meaning}" for code, meaning in entry.codes.items()),
            "missing": ";".join(entry.missing),
            "valid_min": limit_text(entry.valid_min),
            "valid_max": limit_text(entry.valid_max),
        }
        for entry in entries
    ]
    return pd.DataFrame(rows, columns=list(Entry.model_fields)).fillna("")


def entries_by_column(entries: Iterable[Entry], names: list[str]) -> dict[str, Entry]:
    """An entry for every column of the file, in the file's order."""
    stated: dict[str, Entry] = {}
    for entry in entries:
        try:
            name = require_name(entry.column, names)
        except InputError as error:
            raise InputError(f"The dictionary does not fit the file. {error}") from None
        if name in stated:
            raise InputError(f"The dictionary lists the column {name!r} twice.")
        stated[name] = entry.replace(column=name)
    return {name: stated.get(name) or Entry(column=name) for name in names}
