"""A number that training never had, or that the dictionary rules out, is never approved."""

import numpy as np
import pandas as pd
import pytest

import creditbench
from creditbench import InputError
from creditbench.lending.version import VersionDocument
from creditbench.models.applicants import Applicants
from creditbench.models.inputs import InputRules
from creditbench.portfolio.dictionary import dictionary_frame, read_dictionary
from creditbench.workbench.model import Model
from tests.books import book_of, portfolio_of, public_file, study_of, warnings_of
from tests.car_loans import car_loans
from tests.exports import targets
from tests.wording import says

SAFE = {"bureau": 780, "ltv": 80, "income": 5200, "used": 20, "stars": 3}
BROKEN = [
    ("bureau", 999),
    ("bureau", 900),
    ("bureau", 0),
    ("bureau", -9),
    ("ltv", 1.09),
    ("ltv", 1),
    ("ltv", 10_900),
    ("income", 5.2),
    ("income", 520_000),
    ("used", 0.85),
    ("used", 999),
    ("stars", 9),
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CREDITBENCH_HOME", str(tmp_path_factory.mktemp("home")))
        run = creditbench.run(portfolio_of(car_loans(3000)), scorers="logistic")
        run.choose_cutoff("logistic", cutoff=1)
        yield run, run.freeze("logistic", "cars"), study_of(run).store


def flagged(book, table):
    rules = InputRules.of(book, book.schema.feature_names)
    flags = Applicants.of(rules, table).flags
    return flags.texts().str.contains("outside").to_numpy()


def decisions_everywhere(model, records, folder):
    """By `score`, which `decide` and the exports must equal."""
    scored = model.score(pd.DataFrame(records))["decision"].tolist()
    assert [model.decide(record)["decision"] for record in records] == scored
    for target, format in ((targets.in_python, "python"), (targets.in_sqlite, "sql")):
        model.export(folder / f"model.{format}", format)
        found = target(folder / f"model.{format}", records, dict.fromkeys(SAFE, "number"))
        assert found["decision"].tolist() == scored
    return scored


def test_codes_and_other_units_are_referred_everywhere(run, tmp_path):
    training = car_loans(3000)
    assert training["bureau"].max() == 848
    assert Model.of_version(run[2], "cars@1").credit_model.inputs.seen["ltv"].bounds[0] == 0
    records = [SAFE, SAFE | {"bureau": 850}, *(SAFE | {name: value} for name, value in BROKEN)]
    assert decisions_everywhere(run[1], records, tmp_path) == ["approve"] * 2 + ["refer"] * len(BROKEN)


def test_a_version_that_holds_only_bounds_and_percentiles_refers_them_too(run):
    document = Model.of_version(run[2], "cars@1").document()
    for seen in document["inputs"]["seen"].values():
        del seen["strays"]
    document["inputs"]["most_blanks"] = 5
    records = pd.DataFrame([SAFE, *(SAFE | {name: value} for name, value in BROKEN)], dtype=float)
    flags = Applicants.of(VersionDocument(**document).inputs, records).flags
    assert flags.any().tolist() == [False] + [True] * len(BROKEN)


@pytest.mark.parametrize("rows", [125, 500, 3000])
def test_few_ordinary_applicants_are_referred_and_a_small_book_still_refers_999(rows):
    book = book_of(car_loans(rows))
    assert flagged(book, car_loans(4000, seed=1)).mean() <= 0.02
    assert flagged(book, pd.DataFrame([SAFE | {"bureau": 999}, SAFE | {"ltv": 1.09}], dtype=float)).all()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "target", "bad"),
    [
        ("hmeq.csv", "BAD", "1"),
        ("spanish_CreditScoring.csv", "Status", "2"),
        ("south_german.csv", "credit_risk", "bad"),
    ],
)
def test_few_test_rows_of_public_files_are_referred(name, target, bad):
    book = book_of(public_file(name), target=target, bad=bad)
    assert flagged(book, book.portfolio.table.iloc[book.test]).mean() <= 0.02


def test_small_numbers_that_training_often_had_are_ordinary():
    table = car_loans(1000)
    table.loc[::30, "ltv"] = 2
    assert not flagged(book_of(table), pd.DataFrame([SAFE | {"ltv": 2}], dtype=float)).any()


def test_a_code_cannot_pass_a_rule_on_a_column_that_is_not_scored():
    run = creditbench.run(portfolio_of(car_loans(600)), scorers="logistic", drop=["bureau"])
    run.choose_cutoff("logistic", cutoff=1, decline_when="Low score=bureau < 600")
    scored = run.score(pd.DataFrame([SAFE | {"bureau": score} for score in (780, 550, 999)]), "logistic")
    assert scored["decision"].tolist() == ["approve", "decline", "refer"]


@pytest.mark.slow
def test_a_stated_range_is_enforced_everywhere(tmp_path):
    dictionary = b"column,valid_min,valid_max,missing\nbureau,600,800,-9\nused,,60,"
    table = car_loans(600)
    table.loc[::8, "bureau"] = -9
    portfolio = portfolio_of(table, dictionary=dictionary)
    assert says(
        warnings_of(portfolio),
        "outside-valid-range",
        column="used",
        count=(table["used"] > 60).sum(),
        valid="60 or less",
    )
    run = creditbench.run(portfolio, scorers="logistic")
    run.choose_cutoff("logistic", cutoff=1)
    model = run.freeze("logistic", "stated")
    records = [SAFE | {"bureau": score} for score in (600, 800, -9, 599, 801)] + [SAFE | {"used": 61}]
    assert decisions_everywhere(model, records, tmp_path) == ["approve"] * 3 + ["refer"] * 3
    assert model.decide(records[4])["flags"] == "bureau: 801 is outside the valid range, 600 to 800"


def test_a_stated_range_is_read_as_people_type_it_and_written_back():
    entries = read_dictionary(b'column;Valid min;Valid max\na;-0,5;1.500.000\nb;1.1250;100%\nc;;"1,000.5"')
    assert [(entry.valid_min, entry.valid_max) for entry in entries] == [(-0.5, 1.5e6), (1.125, 100), (None, 1000.5)]
    assert read_dictionary(dictionary_frame(entries)) == entries


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("bureau,850,300,", "valid_min is above valid_max"),
        ("bureau,300-850,,", "must be one number"),
        ("bureau,,1.000,", "can be read in two ways"),
        ("stars,1,5,category", "read as a category"),
    ],
)
def test_an_unclear_range_is_refused(line, cause):
    with pytest.raises(InputError, match=cause):
        portfolio_of(car_loans(50), dictionary=f"column,valid_min,valid_max,kind\n{line}".encode())


def test_five_blanks_of_nine_are_referred_even_where_training_had_many_such_rows():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(600, 9)).round(2)).add_prefix("x")
    table.iloc[::4, :5] = np.nan
    run = creditbench.run(portfolio_of(table.assign(default=random.integers(2, size=600))), scorers="logistic")
    run.choose_cutoff("logistic", cutoff=1)
    scored = run.score(table.iloc[[0, 0]].assign(x4=[0.5, np.nan]), "logistic")
    assert scored["decision"].tolist() == ["approve", "refer"]
    assert scored["flags"].tolist() == ["", "most fields are blank"]
