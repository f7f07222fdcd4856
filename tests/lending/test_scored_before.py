"""A file that was scored before is recognised, and its applicants count once."""

import json

import pytest

import creditbench
from creditbench import InputError, Model
from creditbench.store.store import Store
from creditbench.workbench.decision_log import logged_batch, override, override_counts
from tests.books import loans, portfolio_of, with_cutoff
from tests.stores import fitted_once

FILE = loans(30, seed=4)


@fitted_once
def run():
    run = with_cutoff(creditbench.run(portfolio_of(), scorers="logistic"))
    run.freeze("logistic", "personal")
    run.freeze("logistic", "personal")
    return run


def counted(owner):
    return override_counts(Store(), owner)["decisions"]


def test_it_is_known_under_another_name_format_and_order(run, cli, tmp_path):
    Model("personal@1").score(FILE)
    copy = tmp_path / "copy.csv"
    FILE.iloc[::-1, ::-1].to_csv(copy, index=False, sep=";", decimal=",")
    again = json.loads(cli("score", "personal@1", copy, "--out", tmp_path / "out.csv", "--no-reasons", "--json").stdout)
    assert again["logged_already"]
    assert again["batch"] == again["scored_before"]["batch"] == 1
    assert len(Store().lending.batches("personal@1")) == 1


def test_one_other_cell_makes_another_file(run):
    Model("personal@1").score(FILE)
    other = FILE.copy()
    other.loc[3, FILE.select_dtypes("number").columns[0]] += 1
    Model("personal@1").score(other)
    assert counted("personal@1") == 60


def test_another_version_makes_new_decisions_and_says_so(run):
    Model("personal@1").score(FILE)
    with pytest.warns(UserWarning, match="batch 1 of personal@1"):
        Model("personal@2").score(FILE)
    assert counted("personal@1") == counted("personal@2") == 30


def test_a_runs_new_policy_is_logged_in_the_place_of_the_old(run):
    run.score(FILE, "logistic")
    run.choose_cutoff("logistic", cutoff=0.9)
    with pytest.warns(UserWarning, match="batch 2"):
        run.score(FILE, "logistic")
    assert [batch["replaced_by"] for batch in Store().lending.batches(run.id)] == [None, 2]
    assert counted(run.id) == 30
    with pytest.raises(InputError, match="in batch 2"):
        override(Store(), 1, 0, "approve", "Known customer")


def test_adding_reasons_keeps_an_override_with_its_applicant(run):
    model = Model("personal@1")
    row = int((model.score(FILE, reasons=False)["decision"] == "decline").idxmax())
    override(Store(), 1, row, "approve", "Known customer")
    with pytest.warns(UserWarning, match="batch 2"):
        model.score(FILE.iloc[[*range(7, 30), *range(7)]])
    overridden = logged_batch(Store(), 2)["override_reason"] != ""
    assert overridden[overridden].index.tolist() == [(row - 7) % 30]
    assert counted("personal@1") == 30


def test_a_batch_that_was_logged_without_a_hash_is_recognised(run):
    Model("personal@1").score(FILE)
    Store().lending.set_contents(1, None)
    with pytest.warns(UserWarning, match="batch 1"):
        Model("personal@1").score(FILE)
    assert counted("personal@1") == 30
