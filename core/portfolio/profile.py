"""A portfolio in figures: its outcomes, its columns, and what the audit found."""

from typing import Any

import numpy as np
import pandas as pd

from creditbench.jsonable import versioned
from creditbench.messages import Message, paragraph
from creditbench.portfolio.portfolio import Portfolio
from creditbench.portfolio.sample.target import CAVEATS, OUTCOME_NAMES
from creditbench.portfolio.sample.waterfall import vintages, waterfall
from creditbench.portfolio.split_portfolio import SplitPortfolio


def outcome_counts(portfolio: Portfolio) -> dict[str, int]:
    """The numbers of bad, good and unlabelled rows that are not excluded."""
    outcomes = portfolio.outcomes[~portfolio.excluded]
    return {name: int((outcomes == label).sum()) for label, name in OUTCOME_NAMES.items()}


def bad_rate(loans: SplitPortfolio) -> float | None:
    """The share of bad loans among all labelled rows, by their weights if they have any."""
    if not len(labelled := np.flatnonzero(loans.portfolio.outcomes >= 0)):
        return None
    return float(np.average(loans.outcomes(labelled), weights=loans.weights(labelled)))


def column_summaries(portfolio: Portfolio) -> list[dict[str, Any]]:
    """Each column's kind, role, blanks, and the figures by which it can be checked against its source."""
    return [
        {
            **column.model_dump(include={"name", "label", "kind", "role", "reason", "expression"}),
            "missing": int(column.quantities(portfolio.table[column.name]).isna().sum()),
            **_sizes(column.quantities(portfolio.table[column.name]), column.kind),
        }
        for column in portfolio.schema.columns
    ]


def _sizes(values: pd.Series, kind: str) -> dict[str, float | None]:
    if kind != "number":
        return dict.fromkeys(("mean", "total", "lowest", "highest"))
    return {"mean": values.mean(), "total": values.sum(), "lowest": values.min(), "highest": values.max()}


def inspection(loans: SplitPortfolio, time_column: str | None = None) -> dict[str, Any]:
    """What `inspect` prints."""
    portfolio, target = loans.portfolio, loans.schema.target
    described: dict[str, Any] = {"excluded": portfolio.excluded.sum(), "weighted_bad_rate": bad_rate(loans)}
    if target:
        described |= {"column": target.column, "bad_values": target.bad, "good_values": target.good}
        described |= {"definition": target.definition, "meaning": target.meaning, "caveat": CAVEATS[target.meaning]}
    return versioned(
        {
            "name": portfolio.name,
            "rows": len(portfolio.cells),
            "target": outcome_counts(portfolio) | described,
            "waterfall": waterfall(loans).to_dict("records"),
            "vintages": vintages(loans, time_column).to_dict("records"),
            "columns": column_summaries(portfolio),
            "warnings": [finding.message for finding in loans.schema.findings],
            "findings": [
                finding.model_dump(include={"code", "column", "message"}) for finding in loans.schema.findings
            ],
            "layout": portfolio.layout,
        }
    )


def portfolio_verdict(loans: SplitPortfolio) -> Message:
    """The headline of a portfolio: its outcomes, and how many columns are scored."""
    counts = outcome_counts(loans.portfolio)
    schema = loans.schema
    row_count = len(loans.portfolio.cells)
    columns = Message("portfolio-columns", scored=len(schema.features), columns=len(schema.columns))
    if not counts["bad"] + counts["good"]:
        sentences = [Message("portfolio-without-outcomes", loans=row_count)]
    else:
        rate = counts["bad"] / (counts["bad"] + counts["good"])
        sentences = [Message("portfolio-outcomes", loans=row_count, rate=rate, **counts)]
    if excluded := int(loans.portfolio.excluded.sum()):
        sentences.append(Message("portfolio-excluded", rows=excluded))
    if schema.target and schema.setup.weight_column:
        sentences.append(Message("portfolio-weighted", name=schema.setup.weight_column, rate=bad_rate(loans) or 0))
    return paragraph([*sentences, columns])
