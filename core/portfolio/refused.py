"""Applicants who were refused, and so have no outcome."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from creditbench.portfolio.sample.design import Marks
from creditbench.portfolio.split import Rows


@dataclass(frozen=True, eq=False)
class Refused:
    """The refused applicants beside a split book. Each array has a value for every row of `table`."""

    table: pd.DataFrame
    """Typed values, in those of the book's columns that they have."""
    is_tested: Marks
    """They stand beside the test rows, and nothing is learned from them."""
    per_loan: NDArray[np.float64]
    """Each one's weight for every loan that was granted. Summed over a side, it gives the refusals for each loan."""
    periods: Rows
    """As the book's `Partition.periods`. All are 0 unless the split is out of time."""

    def __len__(self) -> int:
        return len(self.table)

    @property
    def train(self) -> Rows:
        """Those who stand beside the training rows."""
        return np.flatnonzero(~self.is_tested)

    @property
    def test(self) -> Rows:
        """Those who stand beside the test rows."""
        return np.flatnonzero(self.is_tested)

    def weights(self, rows: Rows, loans: float) -> NDArray[np.float64]:
        """The weights at which these rows of one side are in proportion to loans that weigh `loans` in all."""
        if not len(rows):
            return np.array([])
        side = self.per_loan[self.is_tested == self.is_tested[rows[0]]]
        return loans * side.sum() * self.per_loan[rows] / self.per_loan[rows].sum()

    def below(self, loans: pd.DataFrame, rows: Rows) -> pd.DataFrame:
        """A table of loans followed by these rows, numbered from 0. A column that they lack is blank for them."""
        shared = [name for name in loans if name in self.table]
        both = pd.concat([loans, self.table[shared].iloc[rows]], ignore_index=True)
        return both.astype({name: "category" for name, values in loans.items() if values.dtype == "category"})
