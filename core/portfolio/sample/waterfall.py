"""What became of a file's rows: step by step, and vintage by vintage."""

import pandas as pd

from creditbench.messages import Message
from creditbench.portfolio.groups import grouped
from creditbench.portfolio.sample.partition import Status
from creditbench.portfolio.sample.target import BAD, UNLABELLED
from creditbench.portfolio.split_portfolio import SplitPortfolio


def waterfall(loans: SplitPortfolio) -> pd.DataFrame:
    """Each step with the rows that it removes and the `rows` that are left. The last leaves the modelling sample."""
    portfolio, status = loans.portfolio, loans.partition.status
    steps = [(str(Message("step-file")), 0), *((step.reason, step.rows) for step in loans.schema.exclusions)]
    if loans.schema.target:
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


def vintages(loans: SplitPortfolio, time_column: str | None) -> pd.DataFrame:
    """For each quarter or year of lending: its loans, how many of them are judged, and their default rate."""
    if time_column is None or loans.schema.target is None:
        return pd.DataFrame()
    portfolio = loans.portfolio
    weights = 1.0 if portfolio.weights is None else portfolio.weights
    counts = pd.DataFrame({"loans": 1, "n": portfolio.outcomes != UNLABELLED, "bad": portfolio.outcomes == BAD})
    weighted = counts[["n", "bad"]].mul(weights, axis=0)
    periods = grouped(portfolio.table[loans.schema.column(time_column).name], bands=8).rename("vintage")
    totals = weighted.groupby(periods, observed=True).sum()
    table = counts.groupby(periods, observed=True).sum()
    return table.assign(default_rate=totals["bad"] / totals["n"]).reset_index()
