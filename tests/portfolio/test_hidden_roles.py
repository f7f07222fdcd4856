"""Columns that must not be scored, however they are named; and those that only look so."""

import numpy as np
import pytest

import creditbench
from tests.books import FAULTS, book_of, fault, loans, portfolio_of, roles, warnings_of, with_cutoff
from tests.wording import says

TABLE = loans(600)
RANDOM = np.random.default_rng(3)
AGES, DUMMY = RANDOM.integers(19, 75, 600), RANDOM.integers(0, 2, 600)


def one_of(*values):
    return np.random.default_rng(4).choice(values, 600)


def test_abbreviated_and_dummy_protected_columns():
    found = roles(fault("protected_names.csv"))
    assert [name for name in found if found[name] != "protected"] == [
        "income",
        "amount",
        "debt_ratio",
        "housing",
        "default",
    ]
    assert len(found) == 14


def test_chinese_names_are_read_where_they_can_be_and_the_rest_is_said():
    portfolio = fault("chinese_headers.csv", target="违约")
    assert [name for name, role in roles(portfolio).items() if role == "protected"] == ["年龄", "性别"]
    assert "'收入', '贷款金额'" in warnings_of(portfolio)
    assert says(warnings_of(portfolio), "unchecked-names")


def test_names_in_an_unknown_language_are_said_to_be_unchecked():
    finnish = TABLE.iloc[:, 1:6].set_axis(["tulot", "summa", "kesto", "ikä", "asuminen"], axis=1)
    assert says(warnings_of(creditbench.load(finnish)), "unchecked-names")
    assert "could not" not in warnings_of(portfolio_of())


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("AgeMainAppl", AGES, "protected"),
        ("vehicle age", AGES, "feature"),
        ("age_of_oldest_line", AGES, "feature"),
        ("is_female", DUMMY, "protected"),
        ("white_collar", DUMMY, "feature"),
        ("blacklisted", DUMMY, "feature"),
        ("GNDR_CD", DUMMY, "protected"),
        ("jenis_kelamin", DUMMY, "protected"),
        ("나이", AGES, "protected"),
        ("Возраст", AGES, "protected"),
        ("v7", one_of("Married", "Single", "Other"), "protected"),
        ("v7", one_of("Hindu", "Muslim", "Christian"), "protected"),
        ("v7", one_of("white", "black", "red"), "feature"),
        ("v7", one_of("Approved", "Declined"), "outcome-adjacent"),
        ("uw_decision", DUMMY, "outcome-adjacent"),
        ("approved_amount", AGES * 100, "feature"),
        ("sub_grade", one_of("A1", "B2"), "outcome-adjacent"),
        ("internal_score", AGES, "outcome-adjacent"),
        ("bureau_score", AGES, "feature"),
        ("pay_grade", DUMMY, "feature"),
        ("months_in_arrear", DUMMY, "outcome-adjacent"),
        ("v7", np.where(TABLE["default"] & (AGES > 30), 90 + AGES, AGES), "outcome-adjacent"),
        ("v7", np.sort(RANDOM.choice(10**5, 600, replace=False)), "id"),
        ("rownames", RANDOM.choice(10**5, 600, replace=False), "id"),
        ("v7", np.arange(600) % 200, "id"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_roles(name, values, role):
    assert book_of(TABLE.assign(**{name: values})).schema.column(name).role == role


def test_a_label_can_reveal_a_protected_column():
    assert roles(portfolio_of(TABLE.assign(v7=DUMMY), dictionary=b"column,label\nv7,gender"))["v7"] == "protected"


def test_the_old_decision_is_no_feature_and_the_rejected_have_no_outcome():
    portfolio = fault("decision_column.csv", target="outcome", bad="B", good="G")
    assert roles(portfolio)["Decision"] == "outcome-adjacent"
    assert (portfolio.outcomes < 0).sum() == 109
    scored = with_cutoff(creditbench.run(portfolio, scorers="logistic")).score(
        FAULTS / "decision_column.applicants.csv", "logistic"
    )
    assert scored["pd"].notna().all()
    assert (scored["flags"] == "").all()


def test_a_count_of_loans_is_no_id():
    assert roles(fault("loan_count.csv"))["loannumber"] == "feature"
