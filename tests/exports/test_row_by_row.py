"""An applicant's decision depends on their own row alone, and no other way of deciding approves more than `score`."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import creditbench
from creditbench import InputError
from creditbench.lending.version import VersionDocument
from creditbench.portfolio.expressions.terms import ALWAYS
from creditbench.store.store import Store
from tests.books import applicants_of, loans, portfolio_of
from tests.exports import targets

ORDINARY = {
    **{"income": 9000.0, "amount": 3000.0, "term": 12, "previous_late": 0, "housing": "own"},
    **{"bureau": "clear", "employer": "Acme 1", "opened": "2022-06-15", "balance": 250.0, "bankrupt": "no"},
}
KINDS = {name: "text" if isinstance(value, str) else "number" for name, value in ORDINARY.items()} | {"opened": "date"}
# What every target must be sure of.
PLAIN = {
    "housing": ["OWN", " Rent. ", "boat", None],
    "bureau": ["fraud", "FRAUD", "Fraud.", "written  off", "Written off.", "THIN FILE", "ÉCHEC", "9", "N/A.", "+", "-"],
    "employer": ["CAFÉ Sol", "Le  Café", "cafe", "Acme Inc.", "STRASSE 5", "Straße 5", "КАФЕ", "acme", None],
    "opened": ["2023-12-31", "2024-01-01", "2022-02-28", None],
    "balance": [-2.0, -0.5, 0.0, 1.234, 5000.0, None],
    "bankrupt": ["Y", "TRUE", "Sí", "1", "No.", "maybe", None],
}
DOUBTFUL = {
    "housing": ["own\t"],
    "bureau": ["fr\u200baud", "written\xa0off", "\uff46raud", "written" + " " * 30 + "off"],
    "employer": ["cafe\u0301", "喫茶店", "Acme\tInc"],
}
# No typed column can hold these.
UNTYPED = {
    "opened": ["2023-12-31T23:30:00-05:00", "2024-01-01T00:30:00+09:00", "2022-02-30", "15/06/2024", "2459000", "now"],
    "balance": ["5,000.50", "5,000", "1_000", "ask Ana", "-2", 1e300],
}
TESTS = [
    "bureau = 'fraud'",
    "bureau IN ('Written Off', 'échec')",
    "UPPER(bureau) = 'FRAUD'",
    "LEFT(bureau, 7) = 'WRITTEN'",
    "bureau NOT IN ('clear', 'thin file')",
    "bureau IS NULL",
    "LENGTH(bureau) > 10",
    "bureau = housing",
    "employer LIKE '%café%'",
    "employer LIKE '%inc'",
    "employer LIKE 'straße _'",
    "employer NOT LIKE 'acme%'",
    "employer = 'кафе'",
    "opened >= '2024-01-01'",
    "YEAR(opened) = 2024",
    "MONTH(opened) = 3",
    "COALESCE(balance, 0) > 1000",
    "POWER(balance, -1) < -1",
    "POWER(balance, term - 9) < -1",
    "bankrupt",
    "bankrupt <> 'no'",
]


def book():
    random = np.random.default_rng(0)
    return loans(400).assign(
        bureau=random.choice(["clear", "thin file", "written off"], 400),
        employer=[f"Acme {number}" for number in range(400)],
        opened=(np.datetime64("2021-01-01") + random.integers(1400, size=400)).astype(str),
        balance=random.uniform(100, 9000, 400).round(2),
        bankrupt=random.choice(["yes", "no"], 400),
    )


def random_policy(random):
    """Between them, the rules read every column."""
    rules = {}
    for name in ("bureau", "employer", "opened", "balance", "bankrupt"):
        own = [test for test in TESTS if name in test]
        rules[name.title() + " rule"] = " OR ".join(random.choice(own, 2, replace=False))
    rules["Both"] = " AND NOT ".join(f"({test})" for test in random.choice(TESTS, 2, replace=False))
    referring = random.choice(list(rules))
    return {"cutoff": 0.4, "refer_when": {referring: rules.pop(referring)}, "decline_when": rules}


def varied(cells):
    return [ORDINARY | {name: cell} for name, own in cells.items() for cell in own]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CREDITBENCH_HOME", str(home))
        dictionary = b"column,kind,role,codes\nemployer,text,ignore,\nbureau,,ignore,9=fraud\nbankrupt,,ignore,"
        return home, creditbench.run(portfolio_of(book(), dictionary=dictionary), scorers="woe", drop=["balance"])


@pytest.fixture
def frozen(trained, monkeypatch):
    home, run = trained
    monkeypatch.setenv("CREDITBENCH_HOME", str(home))

    def with_seed(seed):
        run.choose_cutoff("woe", **random_policy(np.random.default_rng(seed)))
        return run.freeze("woe", f"card{seed}")

    return with_seed


def decisions(model, records):
    """As `score` gives them, but without its log and its reasons."""
    applicants = applicants_of(model.credit_model.inputs, pd.DataFrame(records, dtype=object))
    return model.decide_all(applicants, with_reasons=False).decisions.tolist()


def assert_agrees(model, target, file, plain, doubtful):
    records = plain + doubtful
    expected, found = decisions(model, records), target(file, records, KINDS)["decision"].tolist()
    assert {"approve", "decline"} <= set(expected)
    for place, (record, ours, theirs) in enumerate(zip(records, expected, found, strict=True)):
        assert theirs == ours or (theirs == "refer" and place >= len(plain)), record


@pytest.mark.parametrize(
    ("seed", "alone"), [(0, 8), *(pytest.param(seed, 60, marks=pytest.mark.slow) for seed in (1, 2))]
)
@pytest.mark.slow
def test_a_decision_is_the_same_alone_in_any_batch_and_in_python_and_sqlite(frozen, seed, alone, tmp_path):
    model, random = frozen(seed), np.random.default_rng(seed)
    records = varied(PLAIN) + varied(DOUBTFUL) + varied(UNTYPED)
    together = decisions(model, records)
    for size in (3, 100):
        chosen = random.integers(len(records), size=size)
        assert decisions(model, [records[at] for at in chosen]) == [together[at] for at in chosen]
    for at in random.permutation(len(records))[:alone]:
        assert model.decide(records[at], reasons=False)["decision"] == together[at], records[at]
    for format, target in (("sql", targets.in_sqlite), ("python", targets.in_python)):
        model.export(tmp_path / "card", format, key="none")
        assert_agrees(model, target, tmp_path / "card", varied(PLAIN), records[len(varied(PLAIN)) :])


@pytest.mark.slow
def test_no_other_engine_approves_more(frozen, postgres, tmp_path):
    model = frozen(0)
    for target, format, options in [
        (targets.in_duckdb, "sql", {"dialect": "duckdb", "key": "none"}),
        (partial(targets.in_postgres, postgres), "sql", {"dialect": "postgres", "key": "none"}),
        (targets.in_jpmml, "pmml", {}),
        (targets.in_libreoffice, "xlsx", {}),
    ]:
        model.export(file := tmp_path / f"card.{format}", format, **options)
        assert_agrees(model, target, file, varied(PLAIN), varied(DOUBTFUL))


@pytest.mark.slow
def test_an_export_that_is_sure_of_every_text_fails_its_own_check(frozen, tmp_path, monkeypatch):
    monkeypatch.setattr("creditbench.exports.reading.is_plain", lambda text: ALWAYS)
    with pytest.raises(InputError, match="does not equal the model"):
        frozen(0).export(tmp_path / "card.sql", "sql")


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """The input rules of a model whose training file had decimal points, days first, shares and percentages."""
    random = np.random.default_rng(0)
    table = loans().assign(
        share=random.uniform(0.1, 0.9, 300).round(2),
        used=[f"{used:.1f}%" for used in random.uniform(0.5, 99, 300)],
        debt=random.uniform(0, 4000, 300).round(2),
        opened=pd.date_range("2021-01-01", periods=300).strftime("%d/%m/%Y"),
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CREDITBENCH_HOME", str(tmp_path_factory.mktemp("home")))
        run = creditbench.run(portfolio_of(table), scorers="logistic")
        run.choose_cutoff("logistic", cutoff=0.5, refer_when="New=opened > '2021-04-01'")
        return VersionDocument(**Store().versions.document(run.freeze("logistic", "model").name)).inputs


def first_value(inputs, name, cells):
    usual = ORDINARY | {"share": "0.5", "used": "50%", "debt": "100", "opened": "2021-01-01"}
    try:
        return applicants_of(inputs, pd.DataFrame([usual | {name: cell} for cell in cells])).X[name][0]
    except InputError:
        return "refused"


@pytest.mark.parametrize(
    ("name", "cell", "neighbours", "alone", "together"),
    [
        ("amount", "5.000", ["7.500,50"], 5000, 5000),
        ("amount", "5.000", ["7500.50"], 5000, "refused"),
        ("debt", "1.234", ["7,50"], 1.234, "refused"),
        ("opened", "03/04/2021", ["04/25/2021"], pd.Timestamp("2021-04-03"), "refused"),
        ("opened", "03/04/2021", ["25/04/2021"], pd.Timestamp("2021-04-03"), pd.Timestamp("2021-04-03")),
        ("share", "0.8", ["35%", "40%"], 0.8, 0.8),
        ("share", "80%", ["0.35", "3 kg", "4 kg"], 0.8, 0.8),
        ("amount", "2M", ["5000", "6000"], np.nan, np.nan),
        ("amount", "$5000", ["€6000", "€7000"], 5000, "refused"),
        ("used", "0.9", ["45", "60"], 90, np.nan),
        ("used", "45", ["0.003"] * 20, 45, np.nan),
    ],
)
def test_no_neighbour_gives_a_cell_another_value(inputs, name, cell, neighbours, alone, together):
    found = [first_value(inputs, name, [cell]), first_value(inputs, name, [cell, *neighbours])]
    pd.testing.assert_series_equal(pd.Series(found, dtype=object), pd.Series([alone, together], dtype=object))
