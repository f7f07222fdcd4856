"""The figures of a validation report, as a version keeps them. An imported file's are anyone's, so all are checked."""

from dataclasses import asdict
from typing import Annotated, Any, Literal, Self

import pandas as pd
from pydantic import AfterValidator, Field, StrictBool, StrictFloat, StrictInt, model_validator

from creditbench.jsonable import jsonable
from creditbench.lending.review import Result
from creditbench.metrics.estimate import Estimate
from creditbench.options import Options

# No cell of a workbook holds a longer text.
LONGEST_TEXT = 32_000
MOST_ROWS, MOST_COLUMNS, MOST_CURVES = 5_000, 30, 50
MOST_CELLS, MOST_CHARACTERS = 300_000, 10_000_000
# A paragraph or a table takes about as long to write as this many cells.
_CELLS_OF_A_PART = 50

Text = Annotated[str, Field(max_length=LONGEST_TEXT)]
Cell = StrictBool | Annotated[StrictInt, Field(gt=-(10**18), lt=10**18)] | StrictFloat | Text | Estimate | None


def _cut(text: object) -> str:
    words = str(text)
    return words if len(words) <= LONGEST_TEXT else words[: LONGEST_TEXT - 1] + "…"


def _as_cell(value: Any) -> Any:
    if isinstance(value, Estimate):
        return Estimate(**jsonable(asdict(value)))
    if isinstance(value, list):
        return _cut("; ".join(map(str, value)))
    if pd.isna(value):
        return None
    plain = jsonable(value)
    return _cut(plain) if isinstance(plain, str) else plain


def _of_one_kind(cells: tuple[Cell, ...]) -> tuple[Cell, ...]:
    kinds = {float if type(cell) is int else type(cell) for cell in cells}
    if len(kinds if Estimate in kinds else kinds - {type(None)}) > 1:
        raise ValueError("A column of its report mixes kinds of values.")
    return cells


class Note(Options):
    """A paragraph."""

    text: Text
    style: Literal["plain", "bullet", "code", "heading"] = "plain"

    @classmethod
    def of(cls, words: object, style: str = "plain") -> Self:
        """Take a text or a `Message`."""
        return cls(text=_cut(words), style=style)


class Table(Options):
    """A table of aggregates. `assets/figures.toml` says how a column of each name is shown."""

    title: Text = ""
    columns: dict[Text, Annotated[tuple[Cell, ...], Field(max_length=MOST_ROWS), AfterValidator(_of_one_kind)]] = Field(
        default_factory=dict, max_length=MOST_COLUMNS
    )
    whole: bool = False
    """Whether a page shows all its rows, however many."""

    @model_validator(mode="after")
    def _is_a_rectangle(self) -> Self:
        if len({len(cells) for cells in self.columns.values()}) > 1:
            raise ValueError("A table of its report has columns of different lengths.")
        return self

    @classmethod
    def of(cls, title: str, frame: pd.DataFrame, *columns: str, whole: bool = False) -> Self:
        """Take those of the columns that the frame has, or all."""
        if len(frame) > MOST_ROWS:
            title = f"{title} (only {MOST_ROWS:,} of its {len(frame):,} rows are kept)"
        names = [name for name in columns if name in frame] or list(frame)
        cells = {name: list(map(_as_cell, frame[name].head(MOST_ROWS).astype(object))) for name in names}
        return cls(title=_cut(title), columns=cells, whole=whole)

    def frame(self) -> pd.DataFrame:
        """Return it as a data frame, in which a column of whole numbers stays one if it has blanks."""
        frame = {}
        for name, cells in self.columns.items():
            is_whole = {type(cell) for cell in cells} == {int, type(None)}
            frame[name] = pd.Series(cells, dtype="Int64" if is_whole else None)
        return pd.DataFrame(frame)


def _with_columns(**kinds: type) -> AfterValidator:
    """For a table that a chart is drawn from: it is empty, or has these columns, and their numbers are shares."""

    def check(table: Table) -> Table:
        if not any(table.columns.values()):
            return table
        for name, kind in kinds.items():
            if name not in table.columns or not all(_suits(cell, kind) for cell in table.columns[name]):
                raise ValueError(f"A chart of its report cannot be drawn from its column {name!r}.")
        if len(set(table.columns.get("scorer", ()))) > MOST_CURVES:
            raise ValueError(f"A chart of its report has more than {MOST_CURVES} curves.")
        return table

    return AfterValidator(check)


def _suits(cell: Any, kind: type) -> bool:
    if kind is float:
        return cell is None or (isinstance(cell, float) and 0 <= round(cell, 9) <= 1)
    if isinstance(cell, Estimate) and kind is Estimate:
        return all(_suits(number, float) for number in (cell.value, cell.low, cell.high))
    return isinstance(cell, kind)


class Check(Options):
    """One of the committee's checks, in words."""

    topic: Literal["Evidence", "Ranking", "Calibration", "Stability", "Fairness", "Policy"]
    result: Result
    finding: str


class ScoreShift(Options):
    """How the test rows' scores differ from the training rows'."""

    psi: float
    light: Literal["green", "unclear", "amber", "red"]


class Review(Options):
    """The checks before any monitoring, and what that of stability needs to be made again with later packs."""

    checks: tuple[Check, ...] = Field(min_length=1, max_length=20)
    shift: ScoreShift | None
    is_out_of_time: bool


class Ranked(Options):
    """How well the model ranks one sample."""

    sample: Text
    n: int = Field(ge=0, lt=10**18)
    bad: int = Field(ge=0, lt=10**18)
    gini: Estimate
    ks: Estimate


Section = tuple[Note | Table, ...]


class ReportFigures(Options):
    """All that a validation report says, but for monitoring and the commentary. It holds only aggregates."""

    name: Text
    """The run's, which is its portfolio's unless the analyst chose another."""
    fitted: Text
    credit: Text
    review: Review
    ranking: tuple[Ranked, ...] = Field(max_length=20)
    """Empty without outcomes."""
    grades: Annotated[Table, _with_columns(grade=str, mean_pd=float, default_rate=Estimate)]
    roc: Annotated[Table, _with_columns(scorer=str, fpr=float, tpr=float)]
    reliability: Annotated[Table, _with_columns(scorer=str, mean_pd=float, rate=float)]

    # A section that a version lacks is empty. `workbench/report/figures.py` has a function for each.
    purpose: Section = ()
    results: Section = ()
    gaps: Section = ()
    limits: Section = ()
    data: Section = ()
    scorers: Section = ()
    calibration: Section = ()
    fairness: Section = ()
    points: Section = ()
    policy: Section = ()
    language_models: Section = ()
    recipe: Section = ()

    @model_validator(mode="after")
    def _is_not_huge(self) -> Self:
        parts = [part for _, value in self if isinstance(value, tuple) for part in value]
        cells = sum(len(own) for part in parts if isinstance(part, Table) for own in part.columns.values())
        if cells + _CELLS_OF_A_PART * len(parts) > MOST_CELLS or len(self.model_dump_json()) > MOST_CHARACTERS:
            raise ValueError(f"Its report has more than {MOST_CELLS:,} cells or {MOST_CHARACTERS:,} characters.")
        return self
