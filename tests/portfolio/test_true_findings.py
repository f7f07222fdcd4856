"""Findings count what the waterfall counts, and say that a column is scored only where it is."""

import numpy as np
import pandas as pd
import pytest

import creditbench
from creditbench.portfolio.sample.waterfall import waterfall
from creditbench.portfolio.split import SplitSettings
from creditbench.portfolio.split_portfolio import split_and_audit
from tests.books import loans, portfolio_of, report_of


@pytest.mark.parametrize(
    ("target", "code"),
    [
        ({"bad_when": "days >= 90", "good_when": "days < 30"}, "indeterminate-rows"),
        ({"target": "days", "bad": "120", "good": "0"}, "unlabelled-rows"),
    ],
)
def test_an_excluded_or_young_loan_is_not_counted_as_indeterminate_too(target, code):
    table = loans(360).drop(columns="default").assign(days=[0, 45, 120, np.nan, 0, 0] * 60)
    table["granted"] = pd.date_range("2022-01-01", periods=360).astype("str")
    table.loc[:59, "term"] = 99
    table.loc[[100, 103], "granted"] = ""
    portfolio = creditbench.load(table, exclude={"long": "term = 99"}, **target)
    # Row 299 is the last that is a month old, so rows 60 to 299 are left: a third of them are neither bad nor good.
    book = split_and_audit(portfolio, SplitSettings(time_column="granted", as_of="2022-11-27", window_months=1))
    counted = {finding.code: finding.params.get("rows") for finding in book.schema.findings}
    removed = waterfall(book).set_index("step")["removed"]
    assert counted[code] == removed["neither bad nor good"] == 80
    assert counted["undated-rows"] == removed["no date"] == 1


@pytest.mark.slow
def test_a_dropped_column_is_not_said_to_be_scored():
    table = loans(400)
    table["signal"] = (1.5 * table["default"] + np.random.default_rng(0).normal(size=400)).round(2)
    kept = creditbench.run(portfolio_of(table), scorers="logistic")
    assert any("'signal'" in warning and "It is scored" in warning for warning in kept.summary()["warnings"])
    dropped = creditbench.run(portfolio_of(table), scorers="logistic", drop=["signal"])
    assert not any("'signal'" in warning for warning in dropped.summary()["warnings"])
    assert "the analyst left it out of this run" in report_of(dropped, "logistic")
