"""A column's spread, with the default rate along it."""

import pandas as pd

from creditbench.metrics.estimate import share, weights_at
from creditbench.portfolio.groups import groups_by
from creditbench.portfolio.portfolio import Portfolio
from creditbench.portfolio.sample.target import BAD

_MOST_GROUPS = 25


def distribution(portfolio: Portfolio, name: str) -> pd.DataFrame:
    """Rows, labelled rows and bad loans in each of the column's largest groups."""
    rows = pd.DataFrame({"loans": 1, "labelled": portfolio.outcomes >= 0, "bad": portfolio.outcomes == BAD})
    groups = groups_by(portfolio, name, bands=10).rename("group")
    table = rows[~portfolio.excluded].groupby(groups, observed=True).sum()
    table = table[table.index.isin(table["loans"].nlargest(_MOST_GROUPS).index)].copy()
    is_labelled = portfolio.outcomes >= 0
    members = (is_labelled & (groups == group).to_numpy() for group in table.index)
    table["default_rate"] = [share(portfolio.outcomes[own], weights_at(portfolio.weights, own)) for own in members]
    return table.reset_index()
