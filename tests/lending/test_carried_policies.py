"""A run that is made from another starts with its policies."""

import json

import pytest

import creditbench
from creditbench import InputError
from creditbench.store.store import Store
from tests.books import loans, portfolio_of
from tests.screens import enter, opened_at, press, shown_text
from tests.stores import fitted_once
from tests.wording import says

POLICY = {
    "goal": "approval-rate",
    "goal_value": 0.5,
    "refer_up_to": 0.9,
    "decline_when": "Bankrupt=bankrupt = 'yes'",
    "grades": "A=0.2,B=1",
    "reason": "income=Low pay",
    "lgd": 0.6,
    "rates": "A=9%,B=20%",
    "limits": "A=9000,B=4000",
    "amount_column": "amount",
}


def book(seed=0):
    return loans(400, seed).assign(bankrupt=["yes", "no", "no", "no", "no"] * 80)


@fitted_once
def parent():
    run = creditbench.run(portfolio_of(book()), scorers="woe,logistic", drop=["bankrupt"], test_rows=40)
    run.choose_cutoff("woe", **POLICY)
    return run


@pytest.fixture
def bins(parent, cli_json, tmp_path):
    cli_json("bins", parent.id, "--out", tmp_path / "bins.json")
    return tmp_path / "bins.json"


def newest():
    return creditbench.Run(creditbench.runs()[0]["run"])


def assert_inherits(child, parent, scorer="woe"):
    assert child.id != parent.id
    assert Store().lending.policy(child.id, scorer) == Store().lending.policy(parent.id, scorer)
    assert says(child.summary()["warnings"], "policy-carried", run=parent.id)


@pytest.mark.slow
def test_a_refit_has_each_scorers_policy_as_it_is_by_then(parent, cli_json):
    child = creditbench.Run(cli_json("refit", parent.id)["run"])
    assert_inherits(child, parent)
    assert Store().lending.policy(child.id, "logistic") is None
    child.choose_cutoff("woe", cutoff=0.11)
    assert_inherits(creditbench.Run(cli_json("refit", child.id, "--test-rows", 60)["run"]), child)


def test_next_years_card_declines_the_bankrupt(parent, bins):
    child = creditbench.run(portfolio_of(book(1)), bins=bins)
    assert_inherits(child, parent)
    scored = child.freeze("woe", "auto").score(book(2))
    assert set(scored.query("bankrupt == 'yes'")["decision"]) == {"decline"}
    assert "approve" in set(scored["decision"])


def test_loans_without_a_rules_column_are_refused_before_anything_is_stored(parent, bins):
    with pytest.raises(InputError, match=f"policy of the run {parent.id} cannot be carried.*bankrupt"):
        creditbench.run(portfolio_of(loans(400, 1)), bins=bins)
    assert newest().id == parent.id


def test_a_bins_file_with_no_policy_gives_no_cut_off_and_a_damaged_policy_is_refused(bins):
    file = json.loads(bins.read_text())
    policy = file.pop("policy")
    child = creditbench.run(portfolio_of(book(1)), bins=json.dumps(file).encode())
    assert Store().lending.policy(child.id, "woe") is None
    with pytest.raises(InputError, match="rules"):
        creditbench.run(portfolio_of(book(1)), bins=json.dumps(file | {"policy": policy | {"rules": 3}}).encode())


@pytest.mark.slow
def test_saved_bin_edits_keep_the_policy(parent, work_at_once):
    press(workbench := opened_at("scorecard", "Bins", scorer="woe"), "Drop the factor")
    assert "starts with the policy" in shown_text(workbench)
    press(workbench, "Save as a new run")
    assert_inherits(newest(), parent)


@pytest.mark.slow
def test_recalibrating_keeps_the_policy(parent, work_at_once):
    press(opened_at("compare", "Reliability", ["recalibrate"]), "Recalibrate", ["recalibrate"])
    assert_inherits(newest(), parent)


@pytest.mark.slow
@pytest.mark.parametrize("caption", ["Confirm and refit", "Refit", "Score them, as a new run"])
def test_the_other_ways_to_a_child_run_keep_the_policy(caption, endpoint, work_at_once):
    table = loans().rename(columns={"income": "INC"})
    parent = creditbench.run(portfolio_of(table), scorers="scorecard", test_rows=20, **endpoint.options)
    parent.choose_cutoff("scorecard", cutoff=0.2, decline_when="Long=term > 40")
    if caption == "Confirm and refit":
        workbench = opened_at("scorecard", "The LLM's guesses")
    elif caption == "Refit":
        enter(workbench := opened_at("scorecard"), "Drop", ["term"])
    else:
        workbench = opened_at("compare")
    press(workbench, caption)
    assert_inherits(newest(), parent, "scorecard")
