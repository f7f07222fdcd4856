"""What became of a file's rows: step by step, and vintage by vintage."""

import pandas as pd

from creditbench.messages import Message
from creditbench.portfolio.book import Book
from creditbench.portfolio.groups import grouped
from creditbench.portfolio.sample.partition import Status
from creditbench.portfolio.sample.target import BAD, UNLABELLED


def waterfall(book: Book) -> pd.DataFrame:
    """Each step with the rows that it removes and the `rows` that are left. The last leaves the modelling sample."""
    portfolio, status = book.portfolio, book.partition.status
    steps = [(str(Message("step-file")), 0), *((step.reason, step.rows) for step in book.schema.exclusions)]
    if book.schema.target:
        is_labelled = portfolio.outcomes != UNLABELLED
        steps.append((str(Message("step-indeterminate")), (~is_labelled & ~portfolio.excluded).sum()))
        by_the_split = {
            Status.UNDATED: Message("step-undated"),
            Status.TRAINING_BORROWER: Message("step-training-borrower"),
        }
        for left_out, reason in by_the_split.items():
            if removed := (is_labelled & (status == left_out)).sum():
                steps.append((str(reason), removed))
    table = pd.DataFrame(steps, columns=["step", "removed"])
    return table.assign(rows=len(status) - table["removed"].cumsum())


def vintages(book: Book, time_column: str | None) -> pd.DataFrame:
    """For each quarter or year of lending: its loans, how many of them are judged, and their default rate."""
    if time_column is None or book.schema.target is None:
        return pd.DataFrame()
    portfolio = book.portfolio
    weights = 1.0 if portfolio.weights is None else portfolio.weights
    loans = pd.DataFrame({"loans": 1, "n": portfolio.outcomes != UNLABELLED, "bad": portfolio.outcomes == BAD})
    weighted = loans[["n", "bad"]].mul(weights, axis=0)
    periods = grouped(portfolio.table[book.schema.column(time_column).name], bands=8).rename("vintage")
    totals = weighted.groupby(periods, observed=True).sum()
    table = loans.groupby(periods, observed=True).sum()
    return table.assign(default_rate=totals["bad"] / totals["n"]).reset_index()
