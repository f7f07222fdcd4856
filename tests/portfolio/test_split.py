import numpy as np
import pandas as pd
import pytest

from creditbench import InputError
from tests.books import book_of, loans


@pytest.mark.parametrize("seed", range(5))
def test_a_split_is_stratified_and_disjoint(seed):
    table = loans(500, seed)
    book = book_of(table, {"seed": seed, "stratify_by": "sex"})
    assert len(book.test) == 100 and sorted([*book.train, *book.test]) == list(range(500))
    shares = table.assign(tested=table.index.isin(book.test)).groupby(["sex", "default"])["tested"].agg(["sum", "size"])
    assert (shares["sum"] - 0.2 * shares["size"]).abs().max() <= 1


def test_a_cap_keeps_the_training_rows_and_both_outcomes():
    whole, capped = book_of(), book_of(split={"test_rows": 2})
    assert np.array_equal(whole.train, capped.train) and set(capped.test) < set(whole.test)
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
    assert days[book.train].max() < days[book.test].min() and len(book.test) == 60
    with pytest.raises(InputError, match="ambiguous"):
        book_of(loans().assign(opened=["01/02/2022", "03/04/2022"] * 150), {"time_column": "opened"})


def test_two_defaults_are_shared_out():
    book = book_of(loans(30).assign(default=[1, 1] + [0] * 28))
    assert book.outcomes(book.train).sum() == book.outcomes(book.test).sum() == 1
