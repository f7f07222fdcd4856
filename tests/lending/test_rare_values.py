"""A version and its exports hold no value that fewer than five loans share."""

import json
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest

import creditbench
from creditbench.portfolio.rare_values import outer_bounds
from creditbench.store.store import Store
from tests.books import ROOT, loans, portfolio_of
from tests.exports import targets

# A store that Creditbench 2 wrote: a run on `book`, with its two scorers frozen at a cut-off of 0.95.
BEFORE_TRIMMING = ROOT / "tests" / "fixtures" / "rare-values.zip"
HIGHEST_INCOME = 98_761
# Each is a part of values that at most four loans have.
SECRETS = ["zq", str(HIGHEST_INCOME), "123.45"]


def book():
    """Synthetic loans, with rare values in a scored column, in a protected one and in one that is no factor."""
    table, random = loans(500), np.random.default_rng(1)
    is_risky = (table["default"] == 1) & (random.random(500) < 0.6)
    table["employer"] = np.where(is_risky, "Mill", random.choice(["School", "Clinic", "Mill"], 500))
    table.loc[:39, "employer"] = [f"Zq{letter} Ltd" for letter in "abcdefghijklmnopqrst"] * 2
    table["religion"] = ["Zqfaith"] * 4 + ["first", "second"] * 248
    table["branch"] = ["north", "south"] * 248 + ["Zqtown"] * 4
    table.loc[40:43, "income"], table.loc[44:47, "amount"] = HIGHEST_INCOME, 123.45
    return table


def leaked(file):
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as workbook:
            text = workbook.read("xl/sharedStrings.xml").decode()
    else:
        text = file.read_text("utf-8")
    numbers = "".join(character if character in "0123456789." else " " for character in text).split()
    found = {number.removesuffix(".0") for number in numbers} | ({"zq"} if "zq" in text.lower() else set())
    return [secret for secret in SECRETS if secret in found]


def in_python(model, applicants, folder):
    model.export(folder / "model.py", "python")
    return targets.in_python(folder / "model.py", json.loads(applicants.to_json(orient="records")), {})


@pytest.mark.parametrize(
    "scorer",
    ["woe", "logistic", *[pytest.param(s, marks=pytest.mark.slow) for s in ("lightgbm", "scorecard", "short-card")]],
)
@pytest.mark.slow
def test_no_rare_value_is_kept_and_all_treat_one_alike(scorer, endpoint, tmp_path):
    portfolio = portfolio_of(book(), dictionary=b"column,role\nemployer,feature")
    run = creditbench.run(portfolio, scorers=scorer, teacher="scorecard", **endpoint.options)
    run.choose_cutoff(scorer, cutoff=0.95)
    model = run.freeze(scorer, "personal")
    (tmp_path / "stored").write_text(json.dumps(Store().versions.document(model.name)))
    model.export(tmp_path / "model.json", "json")
    applicants = book().assign(income=4000, amount=4000).head(60)
    exported = in_python(model, applicants, tmp_path)
    assert {file.name: leaked(file) for file in tmp_path.iterdir() if file.is_file() and leaked(file)} == {}

    by_run = run.score(applicants, scorer)
    assert "approve" not in set(by_run["decision"][:40])
    assert "approve" in set(by_run["decision"][40:])
    for other in (model.score(applicants), exported):
        assert other["decision"].tolist() == by_run["decision"].tolist()
        np.testing.assert_allclose(other["pd"], by_run["pd"], atol=1e-6)
    tested = run.predictions()
    np.testing.assert_allclose(model.score(book().iloc[tested["row"]])["pd"], tested[scorer], atol=1e-6)


@pytest.mark.slow
def test_a_rule_finds_a_category_that_the_version_does_not_list(tmp_path):
    table = loans().assign(bureau=["Fraud"] * 3 + ["clear", "late", "thin"] * 99)
    run = creditbench.run(portfolio_of(table), scorers="woe", drop=["bureau"])
    run.choose_cutoff("woe", cutoff=0.95, decline_when="Fraud=bureau='FRAUD'")
    model, applicants = run.freeze("woe", "personal"), table.head(3).assign(bureau=["fraud", " Fraud", "clear"])
    for scored in (model.score(applicants), in_python(model, applicants, tmp_path)):
        assert scored["decision"].tolist() == ["decline", "decline", "approve"]


def test_a_column_with_one_common_category_still_refers_the_others():
    table = loans().assign(bureau=["Zqfraud"] * 4 + ["clear"] * 296)
    run = creditbench.run(portfolio_of(table), scorers="logistic")
    run.choose_cutoff("logistic", cutoff=0.95)
    assert run.score(table.iloc[[3, 4]].assign(income=4000), "logistic")["decision"].tolist() == ["refer", "approve"]


@pytest.mark.slow
@pytest.mark.parametrize("has_its_run", [True, False])
@pytest.mark.parametrize("version", ["woe@1", "lightgbm@1"])
def test_a_version_that_was_frozen_with_rare_values_is_exported_without(version, has_its_run, home, cli, tmp_path):
    shutil.unpack_archive(BEFORE_TRIMMING, home)
    if not has_its_run:
        cli("delete", creditbench.runs()[0]["run"], "--yes")
    model, stored = creditbench.Model(version), Store().versions.document(version)
    formats = ["json", "sql", "pmml", "xlsx"] if version == "woe@1" else ["json"]
    for format in formats:
        warnings = model.export(tmp_path / f"model.{format}", format)["warnings"]
        assert "rare categories of 'employer'" in " ".join(warnings)
    applicants = book().assign(amount=4000, branch="north")
    scored, exported = model.score(applicants), in_python(model, applicants, tmp_path)
    assert {file.name: leaked(file) for file in tmp_path.iterdir() if file.is_file() and leaked(file)} == {}
    assert "approve" in set(scored["decision"][:40])
    assert "approve" not in set(exported["decision"][:40])
    assert not ((exported["decision"] == "approve") & (scored["decision"] != "approve")).any()
    if has_its_run:
        assert exported["decision"][40:].tolist() == scored["decision"][40:].tolist()
    assert cli("import", tmp_path / "model.json").returncode == 0
    assert Store().versions.document(version) == stored


def test_a_bound_lies_just_beyond_a_rare_extreme_and_on_a_shared_one():
    random = np.random.default_rng(0)
    for _ in range(200):
        values = pd.Series(random.normal(random.choice([0, 5, 2000]), 10.0 ** random.integers(-2, 5), 30))
        values = values.round(random.integers(2, 5)).drop_duplicates()
        low, high = outer_bounds(values)
        slack = np.ptp(values) / 10 * 1.001
        assert values.min() - slack <= low < values.min() or low == values.min() == 0
        assert values.max() < high <= values.max() + slack or high == values.max() == 0
        assert outer_bounds(values.repeat(5)) == (values.min(), values.max())
