"""A portfolio in figures: its outcomes, and each column's spread and default rate."""

from typing import Any

import pandas as pd

from creditbench.jsonable import versioned
from creditbench.portfolio.book import Book
from creditbench.portfolio.groups import groups_by
from creditbench.portfolio.portfolio import Portfolio
from creditbench.portfolio.target import BAD, CAVEATS, GOOD, UNLABELLED

_MOST_GROUPS = 25


def outcome_counts(portfolio: Portfolio) -> dict[str, int]:
    labels = {"bad": BAD, "good": GOOD, "unlabelled": UNLABELLED}
    return {name: int((portfolio.outcomes == label).sum()) for name, label in labels.items()}


def column_summaries(portfolio: Portfolio) -> list[dict[str, Any]]:
    return [
        {
            **column.model_dump(include={"name", "label", "kind", "role", "reason"}),
            "missing": int(portfolio.table[column.name].isna().sum()),
            "mean": portfolio.table[column.name].mean() if column.kind == "number" else None,
        }
        for column in portfolio.schema.columns
    ]


def distribution(portfolio: Portfolio, name: str) -> pd.DataFrame:
    """Rows, labelled rows and bad loans in each of the column's largest groups."""
    rows = pd.DataFrame({"loans": 1, "labelled": portfolio.outcomes >= 0, "bad": portfolio.outcomes == BAD})
    table = rows.groupby(groups_by(portfolio, name, bands=10).rename("group"), observed=True).sum()
    return table.loc[table.index.isin(table["loans"].nlargest(_MOST_GROUPS).index)].reset_index()


def inspection(book: Book) -> dict[str, Any]:
    portfolio, target = book.portfolio, book.schema.target
    described = {"column": target.column, "bad_values": target.bad, "good_values": target.good} if target else {}
    meaning = {"meaning": target.meaning, "caveat": CAVEATS[target.meaning]} if target else {}
    return versioned(
        {
            "name": portfolio.name,
            "rows": len(portfolio.cells),
            "target": outcome_counts(portfolio) | described | meaning,
            "columns": column_summaries(portfolio),
            "warnings": [finding.message for finding in book.schema.findings],
            "findings": [finding.model_dump(exclude={"remedies"}) for finding in book.schema.findings],
            "layout": portfolio.layout,
        }
    )
