"""Which test rows an LLM scores. Every other scorer is tested on all of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from creditbench.metrics.drawn import Mask
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.split import Rows, balanced_order, stratified_order
from creditbench.portfolio.split_portfolio import SplitPortfolio


@dataclass(frozen=True, eq=False)
class LLMRows:
    """A balanced sample of at most `size` test rows. A size of None means all of them."""

    loans: SplitPortfolio
    size: int | None
    seed: int

    def __len__(self) -> int:
        return len(self.queue)

    @cached_property
    def queue(self) -> Rows:
        """The rows in the order of asking. Bad and good take turns, so a larger sample extends a smaller one."""
        test = self.loans.test
        return test[balanced_order(self.loans.outcomes(test), self.seed)[: self.size]]

    @cached_property
    def rows(self) -> Rows:
        """The rows in the file's order."""
        return np.sort(self.queue)

    def on_test_rows(self, pds: Floats) -> Floats:
        """Turn a PD for each of `rows` into one for each test row, or NaN. `pds` may have a row for each repeat."""
        spread = np.full((*pds.shape[:-1], len(self.loans.test)), np.nan)
        spread[..., np.searchsorted(self.loans.test, self.rows)] = pds
        return spread

    def some(self, size: int | None) -> Rows:
        """At most `size` of the rows, with both outcomes in the book's proportion for as long as they last."""
        queue = self._test_rows_in_proportion()
        return np.sort(queue[np.isin(queue, self.rows)][:size])

    def typical(self, size: int) -> Rows:
        """Like `some`, but the rows end where the proportion would, so that they need no weights."""
        queue = self._test_rows_in_proportion()[:size]
        return np.sort(queue[np.logical_and.accumulate(np.isin(queue, self.rows))])

    def _test_rows_in_proportion(self) -> Rows:
        test = self.loans.test
        return test[stratified_order(self.loans.outcomes(test), self.seed, each_first=True)]


def drawn(test: Rows, rows: Rows) -> Mask | None:
    """Mark these rows among the test rows, as results store it: None stands for all of them."""
    marks = np.isin(test, rows)
    return None if marks.all() else marks
