"""Turning a column of text on, and how its cells are cleaned."""

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from creditbench.assets import load_toml
from creditbench.errors import InputError
from creditbench.portfolio.bundled.synthetic import cooperative, cooperative_refused
from creditbench.portfolio.loading import LoadSettings, load_portfolio
from creditbench.portfolio.split import SplitSettings
from creditbench.portfolio.split_portfolio import split_and_audit
from creditbench.portfolio.values.free_text import MOST_CHARACTERS, clean_text

ROWS = 120


def book():
    return pd.DataFrame(
        {
            "ref": [f"A{row:04d}" for row in range(ROWS)],
            "income": [900 + 37 * (row % 41) for row in range(ROWS)],
            "sex": ["female", "male"] * (ROWS // 2),
            "trade": ["baker", "driver", "nurse"] * (ROWS // 3),
            "note": [f"Has sold <b>fruit</b> at the market for {row} months" for row in range(ROWS - 1)] + ["N/A"],
            "bad": [int(row % 7 == 0) for row in range(ROWS)],
        }
    )


def load(table=None, **options):
    options = {"target": "bad", "bad": "1"} | options
    portfolio = load_portfolio(book() if table is None else table, LoadSettings.from_flat(options))
    return split_and_audit(portfolio, SplitSettings())


def test_text_is_left_out_until_it_is_turned_on():
    assert load().schema.feature_names == ["income", "trade"]


@pytest.mark.parametrize("name", ["note", "trade", "ref", "income"])
def test_any_column_can_be_scored_as_text(name):
    loans = load(text=name.upper())
    assert loans.schema.text_features == [name]
    assert name in loans.schema.feature_names
    assert loans.sample(loans.train).texts == (name,)
    assert loans.sample(loans.train).X[name].dtype == "str"


def test_the_role_feature_turns_free_text_on_and_its_values_are_cleaned():
    loans = load(dictionary=pd.DataFrame({"column": ["note"], "role": ["feature"]}))
    assert loans.schema.text_features == ["note"]
    assert loans.portfolio.table["note"][3] == "Has sold fruit at the market for 3 months"
    assert pd.isna(loans.portfolio.table["note"][ROWS - 1])


def test_free_text_is_still_a_category_where_the_dictionary_says_so():
    loans = load(dictionary=pd.DataFrame({"column": ["note"], "role": ["feature"], "kind": ["category"]}))
    assert loans.schema.text_features == []
    assert "note" in loans.schema.feature_names


def test_protected_free_text_is_not_scored_with_the_protected_columns():
    loans = load(dictionary=pd.DataFrame({"column": ["note"], "role": ["protected"]}), include_protected=True)
    assert "note" not in loans.schema.feature_names


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"text": "sex"}, "protected"),
        ({"text": "Bad"}, "is the target"),
        ({"text": "notes"}, "Did you mean 'note'"),
        ({"text": "income", "weight_column": "income"}, "weight column"),
        ({"text": "twice", "derive": {"twice": "2 * income"}}, "is derived"),
        ({"text": "trade", "bad": None, "bad_when": "trade = 'baker'"}, "defines the outcome"),
    ],
)
def test_a_column_that_must_not_be_scored_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        load(**options)


@pytest.mark.parametrize(
    ("cell", "cleaned"),
    [
        ("one<br>two<BR/>three</p>", "one two three"),
        ('a <a href="x?a=1">link</a>ed word', "a linked word"),
        ("Tom &amp;amp; Co &lt;br&gt; caf&eacute;", "Tom & Co café"),
        ("debt<income, R&D at AT&T", "debt<income, R&D at AT&T"),
        ("a<b and c>d, <5 years, <no income>", "a<b and c>d, <5 years, <no income>"),
        ("<script>never closed", "never closed"),
        ("cre\u0301dito\u00a0\r\n\t\uff46ijo", "crédito fijo"),
        ("ig\u200bno\u00adre\u202e\0\U000e0041", "ignore"),
        (" <br> n/a. ", ""),
    ],
)
def test_a_text_is_cleaned_once_and_for_all(cell, cleaned):
    assert clean_text(cell) == cleaned
    assert clean_text(cleaned) == cleaned


@pytest.mark.parametrize("piece", ["word ", "<", "<a b=", "&amp;", "\ufdfa"])
def test_a_megabyte_is_cut(piece):
    assert 0 < len(clean_text(piece * 1_000_000)) <= MOST_CHARACTERS


def findings(loans, code):
    return [finding for finding in loans.schema.findings if finding.code == code]


def test_text_that_is_left_out_is_offered_and_the_offer_works():
    (offer,) = findings(load(), "text-left-out")
    assert "--text note" in offer.message
    stated = pd.DataFrame([{"column": offer.column, **offer.remedies["Score it as text"]}])
    assert load(dictionary=stated).schema.text_features == ["note"]
    assert not findings(load(dictionary=stated), "text-left-out")


def test_text_that_the_analyst_leaves_out_is_not_offered():
    assert not findings(load(dictionary=pd.DataFrame({"column": ["note"], "role": ["ignore"]})), "text-left-out")


def test_a_category_with_many_rare_words_is_offered_as_text():
    rare = [first + second for first in ("Ba", "Ce", "Di", "Fo", "Gu", "Ha") for second in "klmnprstvz"]
    trades = ["Baker"] * 120 + rare * 2
    table = pd.DataFrame({"trade": trades, "bad": [int(row % 7 == 0) for row in range(240)]})
    (offer,) = findings(load(table), "text-as-category")
    assert offer.params["share"] == 0.5


@pytest.mark.parametrize(("separator", "row"), [(";", 0), (",", 70)])
def test_a_file_with_a_cell_of_a_megabyte_is_read_and_the_cut_is_said(separator, row):
    table = book()
    table.loc[row, "note"] = "Sells fruit, and bread.\n" * 45_000
    loans = load(table.to_csv(index=False, sep=separator).encode(), text="note")
    (cut,) = findings(loans, "text-cut")
    assert (cut.params["count"], cut.params["row"]) == (1, row)
    assert len(loans.portfolio.table) == ROWS
    assert len(loans.portfolio.table["note"][row]) <= MOST_CHARACTERS


def test_the_samples_notes_carry_risk_and_are_off_until_they_are_turned_on():
    loans = cooperative()
    languages = load_toml("samples/cooperative.notes.toml").values()
    topics = [topic for language in languages for topic in language["topics"].values()]

    def remarks(tone):
        return sum(loans["officer_note"].str.contains(each, regex=False) for topic in topics for each in topic[tone])

    assert 0.65 < roc_auc_score(loans["default"], remarks("bad") - remarks("good")) < 0.8
    assert 0.05 < (loans["officer_note"] == "").mean() < 0.11
    assert (cooperative_refused(50)["officer_note"] != "").mean() > 0.8
    assert [offer.column for offer in findings(load("sample:cooperative", target=None), "text-left-out")] == [
        "officer_note"
    ]
