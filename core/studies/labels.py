"""What the scores of some rows are judged by."""

from dataclasses import dataclass

import numpy as np

from creditbench.metrics.drawn import Mask
from creditbench.metrics.estimate import Estimate, Floats
from creditbench.metrics.paired import DeLong, delong
from creditbench.metrics.ranking import auc
from creditbench.portfolio.sample.target import Outcomes
from creditbench.portfolio.split import Rows
from creditbench.portfolio.split_portfolio import SplitPortfolio


@dataclass(frozen=True, eq=False)
class Labels:
    """The outcome and the weight of each of some rows. The methods take one score for each of those rows."""

    outcomes: Outcomes
    weights: Floats | None

    @classmethod
    def of(cls, loans: SplitPortfolio, rows: Rows) -> "Labels":
        """The labels of these rows of the portfolio."""
        return cls(loans.outcomes(rows), loans.weights(rows))

    def __len__(self) -> int:
        return len(self.outcomes)

    @property
    def has_both_outcomes(self) -> bool:
        """Whether there are both good and bad loans."""
        return len(np.unique(self.outcomes)) == 2

    def where(self, marks: Mask) -> "Labels":
        """The labels of the marked rows."""
        return Labels(self.outcomes[marks], None if self.weights is None else self.weights[marks])

    def auc(self, scores: Floats) -> Estimate:
        """The AUC of the scores, with its interval."""
        return auc(self.outcomes, scores, self.weights)

    def delong(self, first: Floats, second: Floats) -> DeLong:
        """The paired test of the first scores' AUC minus the second's."""
        return delong(self.outcomes, first, second, self.weights)
