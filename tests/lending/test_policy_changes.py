"""A change to a policy changes what it names, and a goal is met or refused."""

import re

import pytest

import creditbench
from creditbench import InputError
from creditbench.lending.policy import Policy
from creditbench.lending.policy_change import PolicyChange
from creditbench.store.store import Store
from creditbench.workbench.validation import validation_of
from tests.books import loans, portfolio_of, study_of
from tests.screens import control, enter, opened_at, press
from tests.stores import fitted_once
from tests.wording import says

RULE = "Long=term > 40"
# Each request, with the fields that it names.
CHANGES = [
    ({"grades": "A=0.1,B=1"}, {"grades"}),
    ({"decline_when": RULE}, {"rules"}),
    ({"refer_when": "Large=amount > 6000"}, {"rules"}),
    ({"reason": "income=Low pay"}, {"reasons"}),
    ({"refer_band": 0.05}, {"refer_band"}),
    ({"true_default_rate": 0.05}, {"true_default_rate"}),
    ({"amount_column": "amount"}, {"amount_column"}),
    ({"gain": 0.4}, {"gain"}),
    ({}, set()),
]


@fitted_once
def run():
    return creditbench.run(portfolio_of(loans(600)), scorers="logistic")


def policy_of(run):
    return Store().lending.policy(run.id, "logistic")


@pytest.mark.parametrize("start", [{}, {"gain": 0.15, "loss": 0.6}, {"goal": "approval-rate", "goal_value": 0.6}])
def test_only_the_named_fields_change(run, start):
    before = run.choose_cutoff("logistic", **start)["policy"]
    assert (before["cutoff"] is None) == (not start)
    for request, named in CHANGES:
        after = run.choose_cutoff("logistic", **request)["policy"]
        assert {name for name in after if after[name] != before[name]} == named
        before = after


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"goal": "profit"}, "needs your gain"),
        ({"goal": "profit", "loss": 0.5}, "needs your gain"),
        ({"goal": "fixed"}, "needs its PD"),
        ({"goal_value": 0.5}, "needs the goal"),
        ({"cutoff": 0.2, "goal": "bad-rate", "goal_value": 0.1}, "not both"),
        ({"cutoff": 0.2, "refer_band": 0.1, "refer_up_to": 0.4}, "not both"),
        ({"cutoff": 0.2, "refer_up_to": 0.1}, "must end above it"),
    ],
)
def test_an_incomplete_or_contradictory_request_stores_nothing(run, request_, cause):
    with pytest.raises(InputError, match=cause):
        run.choose_cutoff("logistic", **request_)
    assert policy_of(run) is None


def test_profit_needs_a_gain_and_a_loss_and_one_goal_does_not_take_anothers_value(run):
    found = run.choose_cutoff("logistic", goal="approval-rate", goal_value=0.6)
    assert found["test"]["undefined"]["profit"] == "no gain and loss are stated"
    with pytest.raises(InputError, match="needs a value"):
        run.choose_cutoff("logistic", goal="bad-rate")


def test_a_cut_off_that_has_left_its_goal_says_so_until_it_is_chosen_again(run):
    first = run.choose_cutoff("logistic", goal="approval-rate", goal_value=0.5)
    assert not says(first["warnings"], "cutoff-off-its-goal")
    assert says(run.choose_cutoff("logistic", decline_when=RULE)["warnings"], "cutoff-off-its-goal")
    again = run.choose_cutoff("logistic", goal="approval-rate")
    assert again["policy"]["cutoff"] > first["policy"]["cutoff"]
    assert not says(again["warnings"], "cutoff-off-its-goal")


def test_a_referral_limit_stays_when_the_cut_off_moves(run, cli_json):
    command = ["cutoff", run.id, "--scorer", "logistic"]
    cli_json(*command, "--refer-up-to", 0.4)
    assert cli_json(*command, "--cutoff", 0.25)["policy"]["refer_band"] == 0.15
    cli_json(*command, "--cutoff", 0.1)
    scored = run.score(loans(200, 1), "logistic", reasons=False).query("flags == ''")
    assert (scored["decision"] == "refer").equals(scored["pd"].between(0.1, 0.4))
    assert cli_json(*command, "--refer-up-to", "none")["policy"]["refer_band"] == 0


@pytest.mark.slow
def test_adding_a_rule_on_the_screen_moves_neither_the_cut_off_nor_the_typed_limit(run):
    enter(workbench := opened_at("lend", "Policy"), "Choose by", "approval-rate")
    enter(workbench, "Target, %", 50.0)
    enter(workbench, "Refer up to a PD of, %", 60.0)
    press(workbench, "Use this cut-off")
    saved = policy_of(run)
    control(workbench, "Reason for the applicant").set_value("Long")
    control(workbench, "Decline when").set_value("term > 40")
    press(workbench, "Add the rule to decline")
    assert policy_of(run) | {"rules": []} == saved
    assert "Use this cut-off" not in [button.label for button in workbench.button]
    enter(workbench, "Choose the cut-off again, for the policy as it is now", True)
    press(workbench, "Use this cut-off")
    moved = Policy(**policy_of(run))
    assert moved.cutoff > saved["cutoff"]
    assert moved.referral_limit == 0.6


def test_a_goal_that_the_rules_make_impossible_is_refused_with_the_best_that_can_be_reached(run):
    request = {"goal": "approval-rate", "decline_when": RULE}
    with pytest.raises(InputError, match=r"No cut-off approves 90\.0%") as refusal:
        run.choose_cutoff("logistic", goal_value=0.9, **request)
    assert policy_of(run) is None
    most = float(re.search(r"the most is ([\d.]+)%", str(refusal.value))[1]) / 100
    training = loans(600).iloc[study_of(run).loans.train]
    run.choose_cutoff("logistic", cutoff=1, decline_when=RULE)
    approved = run.score(training, "logistic", reasons=False)["decision"] == "approve"
    assert most == pytest.approx(approved.mean(), abs=0.001)
    assert most <= (training["term"] <= 40).mean()
    assert run.choose_cutoff("logistic", goal_value=most, **request)["policy"]["goal_value"] == most


def test_the_report_passes_no_policy_whose_goal_is_out_of_reach_or_that_approves_every_pd(run):
    run.choose_cutoff("logistic", cutoff=1, decline_when=RULE)
    assert validation_of(Store(), run.id, None).checks[-1].result == "condition"
    Store().lending.save_policy(run.id, "logistic", policy_of(run) | {"goal": "approval-rate", "goal_value": 0.9})
    validation = validation_of(Store(), run.id, None)
    assert validation.checks[-1].result == "failed"
    assert str(validation.recommendation).startswith("Not recommended")


def test_a_cleared_term_differs_from_one_that_is_left_alone():
    cleared = PolicyChange(refer_up_to=None, cutoff=None, goal=None)
    assert cleared.terms == {"refer_up_to": None}
    # The app caches a proposed policy by this text.
    assert repr(cleared) != repr(PolicyChange())
