"""Bad and good loans by bin, and the weight of evidence that follows from them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from creditbench.binning.bins import Bins
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.sample.sample import Sample


@dataclass(frozen=True)
class Tally:
    """The numbers of bad and of good loans in each row or bin. They need not be whole."""

    bad: Floats
    good: Floats

    @classmethod
    def of(cls, sample: Sample) -> "Tally":
        """Count the loans in each row of a labelled sample. A row with a weight of 3 counts as three loans."""
        weights = sample.counts
        return cls(weights * (sample.y == 1), weights * (sample.y == 0))

    @property
    def loans(self) -> Floats:
        """The number of loans, bad and good together."""
        return self.bad + self.good

    def at(self, rows: NDArray[np.intp] | NDArray[np.bool_]) -> "Tally":
        """Return the tally of some rows, given by position or by a mask."""
        return Tally(self.bad[rows], self.good[rows])

    def summed(self, positions: NDArray[np.intp], size: int) -> "Tally":
        """Add the rows up into `size` bins, given the position of each row's bin."""
        bad, good = (np.bincount(positions, counts, size).astype(float) for counts in (self.bad, self.good))
        return Tally(bad, good)

    @property
    def woe(self) -> Floats:
        """The log of each bin's share of the good loans over its share of the bad. An empty bin has 0.

        A bin with one outcome only is given half a loan of each, so that its evidence is finite.
        """
        padding = 0.5 * ((self.bad == 0) | (self.good == 0))
        odds = (self.good + padding) / (self.bad + padding)
        return np.where(self.loans > 0, np.log(odds * self.bad.sum() / self.good.sum()), 0.0)

    @property
    def information(self) -> Floats:
        """Each bin's part of the information value."""
        return np.abs((self.good / self.good.sum() - self.bad / self.bad.sum()) * self.woe)


def bin_table(bins: Bins, values: pd.Series, rows: Tally) -> pd.DataFrame:
    """A line for each bin, with its loans, its bad rate and its evidence."""
    tally = rows.summed(bins.positions(values), len(bins))
    table = pd.DataFrame({"bin": bins.labels, "loans": tally.loans, "bad": tally.bad})
    return table.assign(
        share=table["loans"] / table["loans"].sum(),
        bad_rate=table["bad"] / table["loans"],
        woe=tally.woe,
        information_value=tally.information,
    )
