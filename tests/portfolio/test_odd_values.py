"""Numbers and dates as real exports write them."""

import numpy as np
import pandas as pd
import pytest

import creditbench
from tests.books import fault, roles, warnings_of, with_cutoff

AMOUNTS = np.arange(1, 41) * 1250


def column_of(cells):
    portfolio = creditbench.load(pd.DataFrame({"x": cells, "n": 1.5}))
    return portfolio.table["x"], {finding.code for finding in portfolio.schema.findings if finding.column == "x"}


@pytest.mark.parametrize("name", ["debit_marks.csv", "debit_and_credit_marks.csv"])
def test_a_debit_is_negative(name):
    balances = fault(name).table["account_balance"]
    assert (balances.mean(), (balances < 0).sum()) == (pytest.approx(388.61, abs=0.005), 116)
    assert "116 values marked as a debit" in warnings_of(fault(name))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$1,200.50 Dr", "$30.00 Cr", "DR 7.25", "8.00DR"], [-1200.5, 30, -7.25, -8]),
        (["12.50 CR", "30.00"], [-12.5, 30]),
        (["5.000,-", "950,-"], [5000, 950]),
        (["Rs. 2,500/-"], [2500]),
    ],
)
def test_ledger_marks_and_dashes(cells, values):
    assert column_of(cells)[0].tolist() == values


def test_rupiah():
    assert fault("rupiah.csv").table["income"].mean() == pytest.approx(3_718_270, abs=0.5)


@pytest.mark.parametrize(
    "form",
    ["Rp{:,}", "KSh {:,}", "R {:,}", "RM{:,}.00", "₫{:,}", "{:,} zł", "ZAR {:,}", "GH₵{:,}", "Nfk {:,}.00", "UGX{}"],
)
def test_currencies(form):
    values, found = column_of([form.format(amount) for amount in AMOUNTS])
    assert values.tolist() == AMOUNTS.tolist()
    assert not found


@pytest.mark.parametrize("form", ["R{}", "A{}", "MAD00{}", "APP {}"])
def test_codes_are_no_amounts(form):
    assert column_of([form.format(n) for n in range(11, 51)])[0][0] == form.format(11)


def test_a_column_in_two_currencies_is_not_dropped_in_silence():
    assert "not-read-as-numbers" in column_of([f"{'$€'[n % 2]}{amount}" for n, amount in enumerate(AMOUNTS)])[1]


def test_a_ratio_with_a_marker_is_a_number():
    portfolio = fault("ratio_with_marker.csv")
    assert portfolio.table["balance_to_turnover"].isna().sum() == 217
    assert "217 cells with 'no turnover'" in warnings_of(portfolio)
    run = with_cutoff(creditbench.run(portfolio, scorers="logistic"))
    assert run.summary()["scorers"]["logistic"]["auc"] == pytest.approx(0.74, abs=0.04)
    scored = run.score(pd.DataFrame({"income": 3000, "balance_to_turnover": ["No turnover", "", "0.5"]}), "logistic")
    assert (scored["flags"] != "").tolist() == [False, True, False]


def test_an_odd_missing_code_is_named():
    assert "55 values of -1000.67" in warnings_of(fault("odd_sentinel.csv"))
    years = fault("odd_sentinel.csv", dictionary=b"column,missing\nyears_employed,-1000.67").table["years_employed"]
    assert years.isna().sum() == 55
    assert column_of([*-AMOUNTS, *[365243] * 6])[1] == {"sentinel"}
    assert not column_of([*AMOUNTS + 10**6, *[0] * 9])[1]


def test_sas_datetimes_are_dates():
    portfolio = fault("sas_datetimes.csv")
    assert roles(portfolio)["application_date"] == "date"
    assert portfolio.table["application_date"][0] == pd.Timestamp("2024-04-22")
