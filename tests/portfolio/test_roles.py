import numpy as np
import pytest

import creditbench
from tests.books import book_of, codes, loans, public_file
from tests.wording import says

TABLE = loans(600)
BAD = TABLE["default"].to_numpy()
NOISE = np.random.default_rng(5).normal(size=len(TABLE))
ROLES = {
    "protected": "Gender sexo Geschlecht AGE edad idade applicant_age date_of_birth "
    "EstadoCivil état_civil Familienstand nationalité religion",
    "id": "id CustomerID loan_number n_credito Kundennummer numero_contrato cpf",
    "outcome-adjacent": "recoveries total_pymnt charge_off_amount days_past_due dias_mora "
    "saldo_vencido jours_de_retard Zahlungsrückstand valor_recuperado",
    "feature": "delinq_2yrs NumberOfTimes90DaysLate max_dpd_last_12m prior_charge_offs mora_historica "
    "account_age mortgage_balance "
    "years_at_address num_accounts number_of_loans average_paid",
}


def role_of(name, values, **options):
    return book_of(TABLE.assign(**{name: values}), **options).schema.column(name).role


@pytest.mark.parametrize("role", ROLES)
def test_roles_from_names(role):
    names = ROLES[role].split()
    schema = book_of(TABLE.assign(**dict.fromkeys(names, (NOISE * 30).round()))).schema
    assert {name: schema.column(name).role for name in names} == dict.fromkeys(names, role)


@pytest.mark.parametrize(
    ("values", "role"),
    [
        (np.arange(600), "id"),
        ([f"user{n % 40}@example.org" for n in range(600)], "id"),
        ([f"https://example.org/{n}" for n in range(600)], "id"),
        ([f"called on day {n} about it" for n in range(600)], "ignore"),
        (["male single", "female married", "male married"] * 200, "protected"),
        (["W", "M"] * 300, "feature"),
    ],
)
def test_roles_from_values(values, role):
    assert role_of("x", values) == role


@pytest.mark.parametrize(
    "values",
    [
        BAD * 5 + NOISE,
        np.where(BAD & (NOISE > 0), 100.0 + NOISE, np.nan),
        np.where(BAD & (NOISE > 0.5), 100.0, 0),
        np.where(BAD & (NOISE > 0), "legal", np.where(NOISE > 0, "a", "b")),
    ],
)
def test_a_leak_is_found_by_its_values_and_a_stated_role_wins(values):
    assert role_of("x", values) == "outcome-adjacent"
    stated = book_of(TABLE.assign(x=values), dictionary=b"column,role\nx,feature")
    assert stated.schema.column("x").role == "feature"
    assert "possible-leak" in codes(stated, "x")


def test_a_leak_in_the_test_rows_alone_is_not_seen():
    values = NOISE.copy()
    test = book_of(TABLE.assign(x=values)).test
    values[test] += 1000 * BAD[test]
    assert role_of("x", values) == "feature"


def test_warnings_that_exclude_nothing():
    book = book_of(TABLE.assign(strong=BAD * 1.5 + NOISE, same=1).iloc[[*range(600), 0]])
    assert codes(book) >= {"strong-predictor", "constant", "duplicate-rows"}
    assert {"strong", "same"} <= {column.name for column in book.schema.features}


def test_public_files():
    hmeq = creditbench.inspect(creditbench.load(public_file("hmeq.csv"), target="BAD", bad=1))
    assert says(hmeq["warnings"], "predictive-blanks", column="DEBTINC")
    assert {column["role"] for column in hmeq["columns"]} == {"feature", "target"}
    schema = creditbench.load(public_file("loan_prediction_train.csv"), target="Loan_Status", bad="N").schema
    assert (schema.column("Loan_ID").role, schema.column("Gender").role) == ("id", "protected")


def test_the_synthetic_sample():
    cooperative = creditbench.load("sample:cooperative")
    blocks = [column.block for column in cooperative.schema.columns if column.block]
    assert [blocks.count(name) for name in ("loan", "relationship", "sociodemographic")] == [8, 6, 9]
    assert cooperative.outcomes.mean() == pytest.approx(0.17)
    assert "synthetic" in cooperative.name
