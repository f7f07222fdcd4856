"""Every export against the app's own scored file: on real rows, and on the synthetic cases at every edge."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import creditbench
from creditbench.lending.offers import OFFER_COLUMNS
from tests.books import HOSTILE, loans, portfolio_of, public_file
from tests.exports import targets

NAMES = {
    "income": 'income "net"; DROP TABLE applicants; --',
    "amount": "amount\\'); import os #",
    "term": "score",
    "previous_late": "=1+1 <b>&%s ${x} `late` [é]",
    "housing": "{{ housing }} */ ?",
}
DERIVED = [
    """burden=ROUND("amount\\'); import os #" / "income ""net""; DROP TABLE applicants; --", 2)""",
    "seniority=opened - joined",
    "season=CASE WHEN MONTH(opened) <= 6 THEN 'early' ELSE 'late' END",
    "size=LN(score) + POWER(score, 0.5) + LENGTH(LEFT(job, 3))",
]
PROFIT = {"gain": 0.15, "loss": 0.6}
POLICY = {
    "cutoff": 0.25,
    "refer_band": 0.05,
    "true_default_rate": 0.2,
    "grades": "'A'=0.05,<B>+=0.2,@C=1",
    "decline_when": ["Too long; it's \"out\"=score > 40 AND job LIKE '%ngineer%'", "Burden=burden > 6"],
    "refer_when": "Zu jung ü=YEAR(joined) >= 2019 AND job NOT IN ('Médico')",
    "reason": {"burden": "Carga alta: {value} =1+1"},
}
# The last grade has no rate, and the file has a column `rate` of its own.
OFFERS = {
    "cutoff": 0.4,
    "lgd": 0.55,
    "rates": {"'A'": 0.0925, "<B>+": 0.14},
    "limits": {"'A'": 6000, "<B>+": 3500.5, "@C": 2000},
    "amount_column": NAMES["amount"],
}


def hostile():
    table, random = loans(1200), np.random.default_rng(3)
    table["housing"] = table["housing"].map(dict(zip(["own", "rent", "None", "NA"], HOSTILE[2:], strict=True)))
    table["job"] = random.choice(["Médico", "ÉLÈVE", "engineer", "Engineer ", "a*", "it's", None], len(table))
    table["owner"] = np.where(random.random(len(table)) < 0.3 + 0.3 * table["default"], "no", "yes")
    table["rate"] = [f"{rate:.1f}%" for rate in random.normal(12 + 2 * table["default"], 3)]
    table["bureau"] = np.where(
        random.random(len(table)) < 0.1, -9, random.normal(50 - 5 * table["default"], 9).round(3)
    )
    for name, start in (("joined", "2012-01-01"), ("opened", "2020-01-01")):
        table[name] = (np.datetime64(start) + random.integers(2800, size=len(table))).astype(str)
    table = table.rename(columns=NAMES)
    dictionary = pd.DataFrame({"column": ["bureau", "score"], "missing": ["-9", ""], "role": "feature"})
    records = table.assign(rate=table["rate"].str.rstrip("%").astype(float))
    return portfolio_of(table, derive=DERIVED, dictionary=dictionary), table, records, POLICY


def priced():
    *book, policy = hostile()
    return *book, policy | OFFERS


def german():
    table = pd.read_csv(creditbench.assets.FOLDER / "samples" / "german.csv")
    return creditbench.load("sample:german"), "sample:german", table, {**PROFIT, "refer_band": 0.03}


def hmeq():
    file = public_file("hmeq.csv")
    return creditbench.load(file, target="BAD", bad="1"), file, pd.read_csv(file), PROFIT


def assert_equal(found, expected, is_a_card=False):
    assert np.abs(found["pd"].to_numpy(float) - expected["pd"]).max() < 1e-6
    assert np.abs(found["score"].to_numpy(float) - expected["score"]).max() < 1e-3
    for name in ["decision", "grade", *(f"code_{place}" for place in (1, 2, 3, 4) if is_a_card)]:
        assert found[name].fillna("").tolist() == expected[name].tolist(), name


def assert_offers_agree_in_the_workbook(file):
    titles, *rows = openpyxl.load_workbook(targets.converted(file, "xlsx"), data_only=True)["Test cases"].values
    cases = pd.DataFrame(rows, columns=titles).replace("", None)
    assert set(cases["Agrees"]) == {"yes"}
    assert "counter-offer" in set(cases["Decision here"])
    for title in ("Yearly rate", "Limit", "Amount offered", "Expected loss"):
        np.testing.assert_allclose(cases[f"{title} here"].astype(float), cases[f"{title} in Creditbench"].astype(float))


class Trial:
    """One frozen scorer, with the file's rows and the app's results for them."""

    def __init__(self, run, book, scorer, folder):
        portfolio, source, table, policy = book
        run.choose_cutoff(scorer, **policy)
        self.model, self.folder, self.is_a_card = run.freeze(scorer, "trial"), folder, scorer in CARDS
        self.has_trees = scorer not in (*CARDS, "logistic")
        self.scored = self.model.score(source, reasons=self.is_a_card)
        self.kinds = {c["name"]: c["kind"] for c in creditbench.inspect(portfolio)["columns"] if c["name"] in table}
        self.records = table.astype(object).where(table.notna(), None).to_dict("records")

    def check(self, target, format, most=None, **options):
        file = self.folder / f"model.{format}"
        cases = json.loads(Path(self.model.export(file, format, **options)["cases_out"]).read_bytes())["cases"]
        needed = list(cases[0]["applicant"])
        records = [{name: record[name] for name in needed} for record in self.records[:most]] + [
            case["applicant"] for case in cases
        ]
        expected = pd.concat([self.scored[:most], pd.DataFrame(case["expected"] for case in cases)], ignore_index=True)
        found = target(file, records, self.kinds)
        if format == "pmml":
            # An output gets a prefix if an input column has its name.
            found = found.rename(columns=lambda name: name.removeprefix("creditbench_"))
        if "expected_loss" in expected and format != "xlsx":
            # Someone whom trees refer in place of a decline has terms here, and none in the app.
            alike = found["decision"] == expected["decision"]
            offers = [table.loc[alike, OFFER_COLUMNS].astype(float) for table in (found, expected)]
            np.testing.assert_allclose(*offers, rtol=1e-5)
        if self.has_trees:
            # Their exports try no other values in a doubtful field, and so refer whom the app may decline.
            flags = expected["flags"].fillna("")
            in_doubt = (flags != "") & ~flags.str.startswith("rule") & ~flags.str.contains("(decline)", regex=False)
            expected.loc[in_doubt & (found["decision"] == "refer"), "decision"] = "refer"
        assert_equal(found, expected, self.is_a_card and format != "xlsx")


CARDS = ("woe", "scorecard", "short-card")
OTHERS = ("scorecard", "short-card", "logistic", "xgboost", "hist-gb", "random-forest", "hybrid")
EXHAUSTIVE = pytest.mark.exhaustive


@pytest.mark.parametrize("scorer", ["woe", "logistic", "lightgbm"])
@pytest.mark.slow
def test_sqlite_and_python_equal_the_app_on_hostile_names(scorer, tmp_path):
    book = priced()
    trial = Trial(creditbench.run(book[0], scorers=scorer), book, scorer, tmp_path)
    assert set(trial.scored["decision"]) == {"approve", "counter-offer", "refer", "decline"}
    trial.check(targets.in_sqlite, "sql")
    trial.check(targets.in_python, "python")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "calibrate", "scorers"),
    [
        (priced, "isotonic", ("woe", "lightgbm")),
        pytest.param(hostile, "isotonic", ("woe", *OTHERS), marks=EXHAUSTIVE),
        pytest.param(german, "platt", ("woe", "scorecard", "logistic", "xgboost", "hybrid"), marks=EXHAUSTIVE),
        pytest.param(hmeq, None, ("woe", "logistic", "lightgbm"), marks=EXHAUSTIVE),
    ],
)
def test_every_export_equals_the_app(make, calibrate, scorers, endpoint, postgres, mysql, tmp_path):
    book = make()
    run = creditbench.run(book[0], scorers=list(scorers), calibrate=calibrate, **endpoint.options)
    for scorer in scorers:
        trial = Trial(run, book, scorer, tmp_path)
        trial.check(targets.in_python, "python")
        trial.check(targets.in_sqlite, "sql", dialect="sqlite")
        trial.check(partial(targets.in_postgres, postgres), "sql", dialect="postgresql")
        if scorer in ("woe", "logistic", "lightgbm"):
            trial.check(partial(targets.in_mysql, mysql), "sql", most=300, dialect="mysql")
        if scorer != "random-forest":
            trial.check(targets.in_duckdb, "sql", dialect="duckdb")
        if scorer in ("woe", "scorecard"):
            trial.check(targets.in_jpmml, "pmml", most=1000)
        if scorer == "woe":
            trial.check(targets.in_libreoffice, "xlsx", most=100)
            if make is priced:
                assert_offers_agree_in_the_workbook(tmp_path / "model.xlsx")
