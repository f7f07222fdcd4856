"""A card's bins and factors, without its points: what the analyst edits, and applies again to other data."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from pydantic import ValidationError

from creditbench.binning.bins import Bins
from creditbench.binning.text_bins import ScoredText
from creditbench.errors import InputError
from creditbench.invalid import plain_message
from creditbench.options import Options
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.values.cells import Cells


class FactorPlan(Options):
    """One column's bins. It is on the card unless there is a reason why it is `left_out`."""

    bins: Bins
    left_out: str = ""

    def suits(self, column: Column | None) -> bool:
        """Whether there is such a column, and its kind is the one that the bins are for."""
        if column is None:
            return False
        if column.kind == "text" or isinstance(column, ScoredText):
            return self.bins.of_text
        return not self.bins.of_text and (column.kind == "number") == (self.bins.edges is not None)

    def applied_to(self, column: Column, values: pd.Series) -> "FactorPlan":
        """Add a bin for each of the column's special codes, or spell its categories as these values do.

        Categories match as an applicant's do.
        """
        if self.bins.edges is not None:
            specials = list(dict.fromkeys([*self.bins.specials, *column.special_codes]))
            return self.replace(bins=self.bins.replace(specials=specials))
        spellings: dict[str, list[str]] = {level: [] for level in self.bins.levels}
        written = sorted(values.dropna().unique())
        # The values are decoded already, so the column's codes must not apply again.
        matches, _ = Cells(pd.Series(written, dtype="str")).read(column.replace(codes={}), list(spellings))
        for level, match in zip(written, matches, strict=True):
            if level in spellings:
                spellings[level].append(level)
            elif match in spellings:
                spellings[match].append(level)
        groups = [[each for level in group for each in spellings[level] or [level]] for group in self.bins.groups]
        return self.replace(bins=Bins(groups=groups))


class EditRecord(Options):
    """What the analyst changed, in words, and why."""

    column: str
    change: str
    note: str = ""


class BinPlan(Options):
    """Each column's bins, and whether it is on the card. `edits` lists the changes that led to them."""

    format: Literal["creditbench-bins-1"] = "creditbench-bins-1"
    factors: dict[str, FactorPlan]
    edits: tuple[EditRecord, ...] = ()

    @property
    def kept(self) -> dict[str, Bins]:
        """The bins of the factors that are on the card."""
        return {name: factor.bins for name, factor in self.factors.items() if not factor.left_out}

    def check_kinds(self, columns: Mapping[str, Column]) -> None:
        """Raise if a factor on the card has ranges for a column of categories, or groups for one of numbers."""
        for name in self.kept:
            if name in columns and not self.factors[name].suits(columns[name]):
                kind = "text" if isinstance(columns[name], ScoredText) else columns[name].kind
                raise InputError(f"The bins of {name!r} do not fit its kind here, which is {kind}.")

    def with_factor(self, name: str, **changes: object) -> "BinPlan":
        """Return the plan with these fields of one factor changed."""
        return self.replace(factors=self.factors | {name: self.factors[name].replace(**changes)})

    def as_json(self) -> str:
        """Write the plan as the JSON that `read_bins` takes."""
        return self.model_dump_json(indent=1)


class BinsFile(BinPlan):
    """A plan, with the lending policy of the card that it came from."""

    policy: dict[str, Any] | None = None

    @property
    def plan(self) -> BinPlan:
        """The plan alone, without the policy."""
        return BinPlan(factors=self.factors, edits=self.edits)


def read_bins(source: str | Path | bytes) -> BinsFile:
    """Read a bins file from its path or its bytes."""
    try:
        data = source if isinstance(source, bytes) else Path(source).read_bytes()
        return BinsFile.model_validate_json(data.decode("utf-8-sig", errors="replace"))
    except OSError as error:
        raise InputError(f"Cannot read the bins file {source!r}: {error.strerror}.") from None
    except ValidationError as error:
        raise InputError(f"This is no bins file, as `creditbench bins` writes. {plain_message(error)}") from None
