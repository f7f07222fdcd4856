"""A portfolio in figures: its outcomes, its columns, and what the audit found."""

from typing import Any

from creditbench.jsonable import versioned
from creditbench.messages import Message, paragraph
from creditbench.portfolio.book import Book
from creditbench.portfolio.portfolio import Portfolio
from creditbench.portfolio.sample.target import CAVEATS, OUTCOME_NAMES


def outcome_counts(portfolio: Portfolio) -> dict[str, int]:
    """The numbers of bad, good and unlabelled rows."""
    return {name: int((portfolio.outcomes == label).sum()) for label, name in OUTCOME_NAMES.items()}


def column_summaries(portfolio: Portfolio) -> list[dict[str, Any]]:
    """Each column's kind, role, blanks and mean."""
    return [
        {
            **column.model_dump(include={"name", "label", "kind", "role", "reason"}),
            "missing": int(portfolio.table[column.name].isna().sum()),
            "mean": portfolio.table[column.name].mean() if column.kind == "number" else None,
        }
        for column in portfolio.schema.columns
    ]


def inspection(book: Book) -> dict[str, Any]:
    """What `inspect` prints."""
    portfolio, target = book.portfolio, book.schema.target
    described = {}
    if target:
        described = {"column": target.column, "bad_values": target.bad, "good_values": target.good}
    meaning = {}
    if target:
        meaning = {"meaning": target.meaning, "caveat": CAVEATS[target.meaning]}
    return versioned(
        {
            "name": portfolio.name,
            "rows": len(portfolio.cells),
            "target": outcome_counts(portfolio) | described | meaning,
            "columns": column_summaries(portfolio),
            "warnings": [finding.message for finding in book.schema.findings],
            "findings": [finding.model_dump(include={"code", "column", "message"}) for finding in book.schema.findings],
            "layout": portfolio.layout,
        }
    )


def portfolio_verdict(book: Book) -> Message:
    """The headline of a portfolio: its outcomes, and how many columns are scored."""
    counts, schema, loans = outcome_counts(book.portfolio), book.schema, len(book.portfolio.cells)
    columns = Message("portfolio-columns", scored=len(schema.features), columns=len(schema.columns))
    if schema.target is None:
        return paragraph([Message("portfolio-without-outcomes", loans=loans), columns])
    rate = counts["bad"] / (counts["bad"] + counts["good"])
    return paragraph([Message("portfolio-outcomes", loans=loans, rate=rate, **counts), columns])
