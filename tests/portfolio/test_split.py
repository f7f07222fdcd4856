import numpy as np
import pandas as pd
import pytest

import creditbench
from creditbench import InputError
from creditbench.portfolio.sample.partition import Status
from tests.books import FAULTS, book_of, codes, fault, loans, portfolio_of, study_of, warnings_of
from tests.wording import says


@pytest.mark.parametrize("seed", range(5))
def test_a_split_is_stratified_and_disjoint(seed):
    table = loans(500, seed)
    book = book_of(table, {"seed": seed, "stratify_by": "sex"})
    assert len(book.test) == 100
    assert sorted([*book.train, *book.test]) == list(range(500))
    shares = table.assign(tested=table.index.isin(book.test)).groupby(["sex", "default"])["tested"].agg(["sum", "size"])
    assert (shares["sum"] - 0.2 * shares["size"]).abs().max() <= 1


def test_a_cap_keeps_the_training_rows_and_both_outcomes():
    whole, capped = book_of(), book_of(split={"test_rows": 2})
    assert np.array_equal(whole.train, capped.train)
    assert set(capped.test) < set(whole.test)
    assert sorted(capped.outcomes(capped.test)) == [0, 1]


def test_duplicates_and_borrowers_stay_on_one_side():
    table = pd.concat([loans(200)] * 2, ignore_index=True).assign(loan_id=range(400))
    book = book_of(table)
    assert not set(book.train % 200) & set(book.test % 200)
    table["client"] = [f"c{n // 3}" for n in range(400)]
    book = book_of(table, {"borrower_column": "client"})
    assert not set(table["client"][book.train]) & set(table["client"][book.test])


def test_applicants_who_look_alike_by_chance_are_no_duplicates():
    book = book_of(loans(500)[["housing", "term", "default"]])
    assert len(book.test) == 100


def test_out_of_time():
    days = pd.date_range("2022-01-01", periods=300)[np.random.default_rng(0).permutation(300)]
    book = book_of(loans().assign(opened=days.strftime("%d/%m/%Y")), {"time_column": "opened"})
    assert days[book.train].max() < days[book.test].min()
    assert len(book.test) == 60
    with pytest.raises(InputError, match="ambiguous"):
        book_of(loans().assign(opened=["01/02/2022", "03/04/2022"] * 150), {"time_column": "opened"})


def test_two_defaults_are_shared_out():
    book = book_of(loans(30).assign(default=[1, 1] + [0] * 28))
    assert book.outcomes(book.train).sum() == book.outcomes(book.test).sum() == 1


def dated_loans():
    """A loan a day. The last 30 have no outcome yet, and a borrower of the first day returns on day 250."""
    table = loans().assign(opened=pd.date_range("2022-01-01", periods=300).strftime("%Y-%m-%d"), client=range(300))
    table.loc[250, "client"], table.loc[7, "opened"] = 0, None
    return table.assign(default=table["default"].astype("Int64").mask((table.index >= 270) | (table.index == 3)))


def test_every_row_has_a_status_and_later_unlabelled_rows_teach_nothing():
    book = book_of(dated_loans(), {"time_column": "opened", "borrower_column": "client", "test_rows": 40})
    rows = book.partition.rows
    assert rows(Status.LATER_UNLABELLED).tolist() == list(range(270, 300))
    assert [rows(status).tolist() for status in (Status.UNLABELLED, Status.UNDATED, Status.TRAINING_BORROWER)] == [
        [3],
        [7],
        [250],
    ]
    assert (len(book.test), len(rows(Status.BEYOND_THE_CAP)), len(rows(Status.LEFT_OUT))) == (40, 13, 0)
    assert book.reference.max() < book.test.min()
    assert set(book.partition.validation) < set(book.train)


@pytest.mark.slow
def test_an_out_of_time_run_scores_its_training_rows_from_earlier_loans_only():
    def training_scores(table):
        run = creditbench.run(portfolio_of(table), scorers="logistic", time_column="opened", cross_validate=True)
        assert run.summary()["cross_validation"][0]["folds"] == 5
        arrays = study_of(run).results["logistic"].arrays
        return pd.Series(arrays["train"], arrays["train_rows"])

    table = dated_loans().drop(columns="client")
    before = training_scores(table)
    table.loc[190:210, "default"] = 1 - table.loc[190:210, "default"]
    assert len(before) > 150
    assert training_scores(table).equals(before)


@pytest.mark.parametrize("without", [[], ["customer_id"]], ids=["by id", "by their values"])
def test_repeat_borrowers_are_found_unasked(without):
    table = pd.read_csv(FAULTS / "repeat_borrowers.csv")
    run = creditbench.run(portfolio_of(table.drop(columns=without)), scorers="lightgbm")
    book, summary = study_of(run).loans, run.summary()
    assert not set(table["customer_id"][book.train]) & set(table["customer_id"][book.test])
    assert summary["scorers"]["lightgbm"]["auc"] < 0.75
    assert says(summary["warnings"], "repeat-borrowers")


def test_a_repeated_loan_stays_on_one_side_out_of_time():
    table = dated_loans().drop(columns="client")
    table.loc[250:259, "loan_id"] = table["loan_id"][10:20].to_numpy()
    book = book_of(table, {"time_column": "opened"})
    assert book.partition.rows(Status.TRAINING_BORROWER).tolist() == list(range(250, 260))
    assert {"repeat-borrowers", "training-borrowers"} <= codes(book)


def test_a_branch_or_a_placeholder_is_no_borrower():
    table = loans().assign(
        branch_id=lambda t: t.index % 30, phone=lambda t: (t.index + 5_550_000).where(t.index % 2 == 0, 0)
    )
    assert "repeat-borrowers" not in codes(book_of(table))


def test_rows_that_differ_in_their_time_of_day_are_no_duplicates():
    assert "duplicate" not in warnings_of(fault("no_duplicates.csv"))
    coarse = pd.read_csv(FAULTS / "no_duplicates.csv").filter(regex="_id|amount|due|default")
    assert "duplicate" not in warnings_of(portfolio_of(coarse))
