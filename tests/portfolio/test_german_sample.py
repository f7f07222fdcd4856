"""The German sample is the corrected South German file, and stored runs on the Statlog file keep their rows."""

import shutil
from pathlib import Path

import pytest

import creditbench
from creditbench.assets import FOLDER
from creditbench.portfolio.groups import protected_groupings, sex_column
from creditbench.store.store import Store
from tests.books import public_file, study_of


@pytest.fixture(scope="module")
def german():
    return creditbench.load("sample:german")


def test_it_is_the_corrected_file():
    shipped = (FOLDER / "samples" / "german.csv").read_text(encoding="utf-8")
    assert shipped == Path(public_file("south_german.csv")).read_text(encoding="utf-8")


def test_its_labels_follow_the_corrected_code_table(german):
    bad_rates = {
        name: (german.table["credit_risk"] == "bad").groupby(german.table[name]).mean()
        for name in ("checking_account", "credit_history")
    }
    assert german.outcomes.sum() == 300
    assert (german.table["foreign_worker"] == "yes").sum() == 37
    assert bad_rates["checking_account"].idxmax() == "no checking account"
    assert bad_rates["credit_history"].idxmax() == "late payments in the past"


def test_its_dictionary_covers_every_column(german):
    assert all(column.role_is_stated and column.block for column in german.schema.features)
    assert len(german.schema.features) == 17


def test_no_groups_of_women_and_men_are_made_from_it(german):
    assert protected_groupings(german) == ["personal_status_sex", "age", "foreign_worker"]
    assert sex_column(german) is None


@pytest.mark.slow
def test_a_run_on_the_statlog_file_keeps_its_rows_beside_a_run_on_the_sample(german, home):
    shutil.unpack_archive(Path(__file__).parents[1] / "fixtures" / "store-2.0.0.zip", home)
    statlog = creditbench.load(public_file("credit-g.csv"), target="class", bad="bad")
    Store().portfolios.add("German credit (public sample)", statlog.raw, statlog.schema.setup)
    earlier = creditbench.run(statlog, scorers="logistic")
    figures = earlier.summary()["scorers"]

    later = creditbench.run(german, scorers="logistic")

    reopened = creditbench.Run(earlier.id)
    assert reopened.summary()["scorers"] == figures
    assert (study_of(reopened).loans.portfolio.table["foreign_worker"] == "yes").sum() == 963
    assert (study_of(later).loans.portfolio.table["foreign_worker"] == "yes").sum() == 37
    assert [record.name for record in Store().portfolios.all()[:2]] == [german.name, "German credit (public sample)"]
