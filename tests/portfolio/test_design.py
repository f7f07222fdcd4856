import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

import creditbench
from creditbench import InputError
from creditbench.portfolio.sample.waterfall import waterfall
from creditbench.portfolio.split import SplitSettings
from creditbench.portfolio.split_portfolio import split_and_audit
from tests.books import (
    FAULTS,
    book_of,
    fault,
    loans,
    portfolio_of,
    roles,
    study_of,
    warnings_of,
)
from tests.wording import says


def dated_loans():
    return loans(480).assign(
        granted=np.repeat(pd.date_range("2022-01-15", periods=24, freq=pd.DateOffset(months=1)), 20)
    )


def test_bad_is_defined_by_days_past_due(cli_json):
    found = cli_json("inspect", FAULTS / "days_past_due.csv", "--bad-when", "days_past_due >= 90")
    assert (found["target"]["bad"], found["target"]["good"]) == (59, 141)
    assert {c["name"]: c["role"] for c in found["columns"]}["days_past_due"] == "outcome-adjacent"


def test_what_is_neither_bad_nor_good_is_indeterminate():
    table = loans().drop(columns="default").assign(x=[0, 45, 120, np.nan, 0, 0] * 50)
    both = creditbench.inspect(creditbench.load(table, bad_when="x >= 90", good_when="x < 30"))["target"]
    assert (both["bad"], both["good"], both["unlabelled"]) == (50, 150, 100)
    one = creditbench.load(table, bad_when="x >= 90")
    assert creditbench.inspect(one)["target"]["unlabelled"] == 50
    assert roles(one)["x"] == "outcome-adjacent"


def test_the_weighted_default_rate():
    weighted = fault("sample_weights.csv", weight_column="sample_weight")
    assert creditbench.inspect(weighted)["target"]["weighted_bad_rate"] == pytest.approx(0.1079, abs=5e-5)
    assert roles(weighted)["sample_weight"] == roles(fault("sample_weights.csv"))["sample_weight"] == "ignore"
    assert says(warnings_of(fault("sample_weights.csv")), "unused-weights")


def test_a_row_counts_for_the_first_exclusion_that_takes_it(cli_json, tmp_path):
    (table := loans()).to_csv(tmp_path / "loans.csv", index=False)
    rules = ["--exclude", "long=term = 48", "--exclude", "low income=income < 2000"]
    found = cli_json("inspect", tmp_path / "loans.csv", "--target", "default", *rules)
    first = table[table["term"] != 48]
    second = first[~(first["income"] < 2000)]
    assert [step["rows"] for step in found["waterfall"]] == [300, len(first), len(second), len(second)]
    assert found["target"]["bad"] == second["default"].sum()


def test_excluded_rows_teach_nothing_and_stay_excluded_in_the_store():
    run = creditbench.run(portfolio_of(exclude={"long": "term = 48"}), scorers="logistic")
    book = study_of(run).loans
    assert 48 not in book.portfolio.table["term"].iloc[np.union1d(book.reference, book.test)].tolist()
    assert book.portfolio.excluded.tolist() == (loans()["term"] == 48).tolist()


def test_a_window_and_a_test_period():
    split = {"time_column": "granted", "window_months": 6, "as_of": "2024-01-15", "test_from": "2023-04-01"}
    book = book_of(dated_loans(), split)
    dates = book.portfolio.table["granted"]
    assert (len(book.train), len(book.test)) == (15 * 20, 4 * 20)
    assert (str(dates[book.test].min().date()), str(dates[book.test].max().date())) == ("2023-04-15", "2023-07-15")
    first = creditbench.inspect(portfolio_of(dated_loans()), **split)["vintages"][0]
    assert (first["vintage"], first["default_rate"]) == ("2022Q1", pytest.approx(dated_loans()["default"][:60].mean()))


@pytest.mark.parametrize(
    ("options", "split", "cause"),
    [
        ({"exclude": "term >= 48"}, {}, "must be a name, then ="),
        ({"exclude": "all=term > 0"}, {}, "No row is left after the exclusion 'all'"),
        ({"derive": "Income=amount * 2"}, {}, "there is a column 'income' already"),
        ({"bad_when": "term > 12"}, {}, "not by both"),
        ({"bad": None, "bad_when": "term > 99"}, {}, "no row is bad"),
        ({"weight_column": "income"}, {}, "blank or no number in"),
        ({}, {"test_from": "2023-01-01"}, "--time-column"),
        ({}, {"time_column": "granted", "test_from": "01/02/2023"}, "year, month and day"),
        ({}, {"time_column": "granted", "test_from": "2030-01-01"}, "2022-01-15 to 2023-12-15"),
        ({}, {"time_column": "granted", "window_months": 12}, "--as-of"),
    ],
)
def test_a_design_that_cannot_work_is_refused(options, split, cause):
    with pytest.raises(InputError, match=cause):
        book_of(dated_loans(), split, **options)


def test_a_derived_column_inherits_a_role():
    derive = {"burden": "amount / income", "her": "sex = 'female'", "mixed": "her * burden", "peek": "default + term"}
    found = roles(portfolio_of(derive=derive))
    assert [found[name] for name in derive] == ["feature", "protected", "protected", "outcome-adjacent"]


def test_derived_columns_travel_with_the_model():
    derive = {"burden": "amount / term / income", "season": "MONTH(granted)"}
    run = creditbench.run(portfolio_of(dated_loans(), derive=derive), scorers="logistic", drop=["amount"])
    tested = run.predictions()
    applicants = dated_loans().iloc[tested["row"]].drop(columns="default")
    assert run.score(applicants.assign(burden=99), "logistic")["pd"].tolist() == pytest.approx(
        tested["logistic"].tolist()
    )
    with pytest.raises(InputError, match="lacks the column 'amount'"):
        run.score(applicants.drop(columns="amount"), "logistic")


def test_a_later_file_is_judged_by_the_same_rule():
    run = creditbench.run(portfolio_of(bad=None, bad_when="default > 0"), scorers="logistic")
    assert run.monitor(loans(200, 1), "logistic")["performance"]["default_rate"] == loans(200, 1)["default"].mean()


def test_weights_reach_the_fit_the_figures_and_the_cutoff():
    table = loans(600).assign(w=lambda t: np.where(t["default"], 1, 5))
    run = creditbench.run(portfolio_of(table, weight_column="w"), scorers="logistic", calibrate="platt")
    tested, figures = run.predictions(), run.summary()["scorers"]["logistic"]
    y, pds, weights = tested["bad"].astype(int), tested["logistic"], table["w"][tested["row"]].to_numpy()
    assert figures["auc"] == pytest.approx(roc_auc_score(y, pds, sample_weight=weights))
    assert figures["brier"] == pytest.approx(brier_score_loss(y, pds, sample_weight=weights))
    assert np.average(pds, weights=weights) == pytest.approx(np.average(y, weights=weights), abs=0.02)
    approved = (pds < 0.1) & (tested["flags"] == "")
    chosen = run.choose_cutoff("logistic", cutoff=0.1)["test"]
    assert chosen["approval_rate"] == pytest.approx(np.average(approved, weights=weights))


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
