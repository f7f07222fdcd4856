"""A column's spread, with the default rate along it."""

import pandas as pd

from creditbench.metrics.estimate import proportion
from creditbench.portfolio.groups import groups_by
from creditbench.portfolio.portfolio import Portfolio
from creditbench.portfolio.sample.target import BAD

_MOST_GROUPS = 25


def distribution(portfolio: Portfolio, name: str) -> pd.DataFrame:
    """Rows, labelled rows and bad loans in each of the column's largest groups."""
    rows = pd.DataFrame({"loans": 1, "labelled": portfolio.outcomes >= 0, "bad": portfolio.outcomes == BAD})
    table = rows.groupby(groups_by(portfolio, name, bands=10).rename("group"), observed=True).sum()
    table["default_rate"] = list(map(proportion, table["bad"], table["labelled"]))
    return table.loc[table.index.isin(table["loans"].nlargest(_MOST_GROUPS).index)].reset_index()
