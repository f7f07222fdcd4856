"""One loan twice stays on one side of the split. Applicants who only look alike do not, and a large group is shown."""

import numpy as np
import pandas as pd
import pytest

import creditbench
from creditbench import InputError
from creditbench.messages import Message
from creditbench.portfolio.sample.partition import Partition
from creditbench.portfolio.sample.warnings import split_warnings
from creditbench.portfolio.split_portfolio import SplitPortfolio
from tests.books import FAULTS, book_of, codes, loans, portfolio_of, report_of

BUREAU = pd.read_csv(FAULTS / "no_bureau_file.csv")
HAS_NO_FILE = BUREAU["bureau_score"] == -9
COLUMNS = list(BUREAU.columns.drop("default"))


def group_count(book, rows):
    return len(set(book.partition.groups[rows]))


def with_copies(table, row, copies):
    return table.iloc[[*range(len(table)), *[row] * copies]].reset_index(drop=True)


@pytest.mark.parametrize("seed", range(3))
def test_applicants_with_no_bureau_file_fall_on_both_sides(seed):
    book = book_of(BUREAU, {"seed": seed})
    assert group_count(book, HAS_NO_FILE) == 147
    # A fifth of 147 is 29, with a standard deviation of under 5.
    assert 15 <= HAS_NO_FILE[book.test].sum() <= 44
    assert "duplicate-rows" not in codes(book)
    assert "lookalike-rows" in codes(book)
    assert split_warnings(book) == []


@pytest.mark.parametrize("values", [[-9] * 6, [0] * 6, [np.nan] * 6, [9999, 999, 99, np.nan, 0, -1]])
def test_rows_that_say_little_are_different_applicants_even_with_one_outcome(values):
    table = BUREAU.assign(term=np.resize([12, 24, 36], len(BUREAU))).astype(float)
    table.loc[HAS_NO_FILE, [*COLUMNS, "default"]] = [*values, 0]
    assert group_count(book_of(table), HAS_NO_FILE) == 147


def test_rows_filled_with_the_means_are_different_applicants_since_their_outcomes_differ():
    table = BUREAU.copy()
    table.loc[HAS_NO_FILE, COLUMNS] = table.loc[~HAS_NO_FILE, COLUMNS].mean().round().astype(int).tolist()
    assert group_count(book_of(table), HAS_NO_FILE) == 147


@pytest.mark.parametrize("more_without_a_file", [0, 3000])
def test_true_duplicates_stay_together_beside_rows_that_say_little(more_without_a_file):
    book = book_of(with_copies(with_copies(BUREAU, 0, 2), 3, more_without_a_file))
    assert group_count(book, [0, 1500, 1501]) == 1
    assert len(set(book.partition.groups)) == 1500 + more_without_a_file


@pytest.mark.parametrize(("outcome", "groups"), [(0, 1), (None, 1), (1, 2)])
def test_a_twin_with_the_other_outcome_is_another_loan(outcome, groups):
    table = with_copies(BUREAU, 0, 1).astype("Int64")
    table.loc[1500, "default"] = outcome
    assert group_count(book_of(table), [0, 1500]) == groups


@pytest.mark.parametrize("filler", ["-9", "000-00-0000", "999999999", "XXXX"])
def test_a_filler_among_ids_is_no_borrower(filler):
    ids = [filler] * 12 + [str(number // 2) for number in range(288)]
    book = book_of(loans().assign(national_id=ids))
    assert group_count(book, np.arange(12)) == 12
    assert group_count(book, np.arange(12, 300)) == 144


@pytest.mark.parametrize(
    ("test", "sentence"),
    [
        (np.arange(250, 330), "One group is 39% of the test set and none of training: 31 rows"),
        (np.arange(80), "One group is 12% of training and none of the test set: 31 rows"),
    ],
)
def test_a_large_group_is_named_on_either_side(test, sentence):
    drawn = book_of(with_copies(loans(), 299, 30))
    train = np.setdiff1d(np.arange(330), test)
    partition = Partition.of_rows(train, test, drawn.partition.groups, drawn.portfolio.outcomes, seed=1)
    (warning,) = split_warnings(SplitPortfolio(drawn.portfolio, partition))
    assert sentence in str(warning)
    assert "row 299" in str(warning)


def test_a_large_group_is_shown_with_the_result():
    portfolio = portfolio_of(loans().assign(firm=["big"] * 40 + [f"f{number}" for number in range(260)]))
    run = creditbench.run(portfolio, scorers="logistic", borrower_column="firm")
    assert sum("40 rows kept together" in warning for warning in run.summary()["warnings"]) == 1
    assert "40 rows kept together" in report_of(run)


def monthly_rows(id_name):
    """The same 100 loans in each of four months."""
    months = [loans(100, seed).assign(month=f"2024-0{seed + 1}-28", loan_id=loans(100)["loan_id"]) for seed in range(4)]
    return pd.concat(months, ignore_index=True).rename(columns={"loan_id": id_name})


@pytest.mark.parametrize(("name", "options"), [("loan_id", {}), ("unit", {"borrower_column": "unit"})])
def test_a_time_split_of_loans_that_all_recur_names_the_id(name, options):
    with pytest.raises(InputError, match=f"going by '{name}', every row of the test period .100. repeats.*at random"):
        creditbench.run(portfolio_of(monthly_rows(name)), scorers="logistic", time_column="month", **options)


def test_a_time_split_of_loans_that_mostly_recur_says_whom_it_tests():
    table = monthly_rows("loan_id")
    table.loc[380:, "loan_id"] = [f"new-{number}" for number in range(20)]
    (warning,) = split_warnings(book_of(table, {"time_column": "month"}))
    assert warning == Message("few-new-borrowers", left_out=80, later=100)
