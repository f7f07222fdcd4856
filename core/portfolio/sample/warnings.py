"""What the rows that are kept together did to a split. It follows from the partition, so an old run has it too."""

import numpy as np

from creditbench.messages import Message
from creditbench.portfolio.sample.partition import Status
from creditbench.portfolio.split import Rows
from creditbench.portfolio.split_portfolio import SplitPortfolio

# A group with this many rows, and this share of its side of the split, can move a result on its own.
_FEWEST_ROWS, _LARGE_SHARE = 10, 0.05


def split_warnings(loans: SplitPortfolio) -> list[Message]:
    """The warnings about the split that any result on this book is shown with."""
    if not len(loans.train):
        return []
    warnings = []
    if tested := _large_group(loans, loans.test):
        warnings.append(Message("large-group-tested", **tested))
    if trained := _large_group(loans, loans.train):
        warnings.append(Message("large-group-trained", **trained))
    left_out = len(loans.partition.rows(Status.TRAINING_BORROWER))
    new = len(loans.partition.rows(Status.TEST, Status.BEYOND_THE_CAP))
    if left_out > new:
        warnings.append(Message("few-new-borrowers", left_out=left_out, later=left_out + new))
    return warnings


def _large_group(loans: SplitPortfolio, side: Rows) -> dict[str, float] | None:
    """The size, first row and share of the group that weighs most among these rows, if it is a large one."""
    groups = loans.partition.groups[side]
    sizes = np.bincount(groups)
    if sizes.max(initial=0) < _FEWEST_ROWS:
        return None
    totals = np.bincount(groups, loans.weights(side))
    shares = np.where(sizes >= _FEWEST_ROWS, totals / totals.sum(), 0)
    largest = shares.argmax()
    if shares[largest] < _LARGE_SHARE:
        return None
    rows = side[groups == largest]
    return {"rows": len(rows), "first": int(rows[0]), "share": float(shares[largest])}
