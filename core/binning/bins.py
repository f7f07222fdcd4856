"""One column's bins. The editor, the score, monitoring and the exports all go by this definition."""

from collections.abc import Container
from itertools import pairwise
from operator import not_
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field, model_validator

from creditbench.binning.text_bins import text_labels
from creditbench.options import Options
from creditbench.portfolio.groups import band_labels
from creditbench.portfolio.values.numbers import format_number
from creditbench.prompts.serializations import NOT_PROVIDED

OTHER = "any other value"


class Bins(Options):
    """In order: the ranges or groups, then each special code, then blanks and, for categories, any other value.

    >>> Bins(edges=[10, 20], specials=[99]).labels
    ['up to 10', 'over 10, up to 20', 'over 20', 'code 99', 'not provided']
    """

    edges: tuple[float, ...] | None = None
    """For numbers: the upper ends of all ranges but the last. A number on an edge falls in the lower range."""
    specials: tuple[float, ...] = ()
    """Numbers that are codes, and belong to no range."""
    groups: tuple[tuple[str, ...], ...] = ()
    of_text: bool = Field(default=False, exclude_if=not_)
    """The numbers are the scores of texts."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        levels = self.levels
        if any(low >= high for low, high in pairwise(self.edges or ())):
            raise ValueError(f"The edges {self.edges} must rise.")
        if len(set(levels)) < len(levels) or not all(self.groups) or len(set(self.specials)) < len(self.specials):
            raise ValueError("Each category or code must be in one bin only, and no group may be empty.")
        if self.groups if self.edges is not None else self.specials:
            raise ValueError("Bins are either edges and special codes, or groups.")
        if self.of_text and (self.edges is None or self.specials):
            raise ValueError("A text's bins are edges alone.")
        return self

    @property
    def size(self) -> int:
        """The number of ranges or groups."""
        if self.edges is None:
            return len(self.groups)
        return len(self.edges) + 1

    @property
    def blank(self) -> int:
        """The position of the bin for blanks."""
        return self.size + len(self.specials)

    def __len__(self) -> int:
        return self.blank + (2 if self.edges is None else 1)

    @property
    def levels(self) -> list[str]:
        """The categories of all groups, in order."""
        return [level for group in self.groups for level in group]

    @property
    def labels(self) -> list[str]:
        """Each bin in words."""
        if self.edges is None:
            return [*("; ".join(group) for group in self.groups), NOT_PROVIDED, OTHER]
        if self.of_text:
            return [*text_labels(self.edges), NOT_PROVIDED]
        codes = [f"code {format_number(code)}" for code in self.specials]
        return [*band_labels(np.array(self.edges), exactly=True), *codes, NOT_PROVIDED]

    def positions(self, values: pd.Series) -> NDArray[np.intp]:
        """Return the position of each value's bin."""
        if self.edges is None:
            by_level = {level: position for position, group in enumerate(self.groups) for level in group}
            categories = values.astype("category").cat
            found = [by_level.get(str(level), self.blank + 1) for level in categories.categories]
            return np.array([*found, self.blank])[categories.codes.to_numpy()]
        numbers = values.to_numpy(float)
        positions = np.searchsorted(self.edges, numbers)
        for position, code in enumerate(self.specials, self.size):
            positions[numbers == code] = position
        positions[np.isnan(numbers)] = self.blank
        return positions

    def counts(self, values: pd.Series) -> list[int]:
        """Count the values in each bin."""
        return np.bincount(self.positions(values), minlength=len(self)).tolist()

    def keeping(self, levels: Container[str]) -> tuple["Bins", list[int]]:
        """Return the groups with only these categories, and each old bin's new position.

        A group that loses all its categories joins the bin for any other value.
        """
        groups = [[level for level in group if level in levels] for group in self.groups]
        kept = self.replace(groups=[group for group in groups if group])
        places = iter(range(kept.size))
        other = kept.blank + 1
        return kept, [*(next(places) if group else other for group in groups), kept.blank, other]

    def merged(self, first: int, second: int) -> "Bins":
        """Merge two groups, or all ranges from the first to the second."""
        if self.edges is not None:
            return self.replace(edges=self.edges[:first] + self.edges[second:])
        groups = list(self.groups)
        groups[first] += groups.pop(second)
        return self.replace(groups=groups)
