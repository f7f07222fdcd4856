"""Ids match as people save them, but only where that is unambiguous."""

import random

import pytest

from creditbench.lending.ids import candidates, plain_id


@pytest.mark.parametrize(
    ("saved", "logged"),
    [
        (" A-17 ", "A-17"),
        ("a-17", "A-17"),
        ("AB 17", "AB17"),
        ("123.0", "123"),
        ("123,00", "123"),
        ("123", "000123"),
        ("123.0", "000123"),
        ("000123", "123"),
        ("'000123", "000123"),
        ("1,234,567", "1234567"),
        ("12345678901234567890", "12345678901234567890"),
    ],
)
def test_an_id_is_found_however_it_was_saved(saved, logged):
    id = plain_id(saved)
    assert candidates([id], [logged, "1230", "A-170", "12345678901234567891"]) == {id: [logged]}


def test_ids_that_differ_only_in_case_stay_apart():
    found = candidates(["aB", "AB"], ["aB", "Ab"])
    assert found == {"aB": ["aB"], "AB": ["aB", "Ab"]}


def test_a_file_that_has_lost_its_zeros_cannot_choose_between_two_logged_ids():
    assert candidates(["7"], ["007", "7"]) == {"7": ["007", "7"]}
    assert candidates(["7", "008"], ["007", "7", "008"]) == {"7": ["7"], "008": ["008"]}


def test_zeros_count_where_the_file_tells_ids_apart_by_them():
    assert candidates(["007", "7"], ["7"]) == {"007": [], "7": ["7"]}


def test_a_file_with_the_logs_own_ids_matches_each_to_itself():
    draw = random.Random(0)
    for _ in range(200):
        ids = list({"".join(draw.choices("001aA", k=draw.randint(1, 3))) for _ in range(12)})
        assert candidates(ids, ids) == {id: [id] for id in ids}
