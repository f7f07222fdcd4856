"""Each applicant's rate, limit, amount and expected loss, against a calculation by hand."""

import json
import math

import pandas as pd
import pytest

import creditbench
from creditbench.errors import InputError
from creditbench.lending.offers import OFFER_COLUMNS
from creditbench.lending.policy import Policy
from creditbench.lending.policy_change import PolicyChange
from creditbench.workbench import assessment
from creditbench.workbench.decision_log import override
from creditbench.workbench.model import Model
from tests.books import loans, portfolio_of, study_of
from tests.stores import fitted_once

RATES, LIMITS = {"A": 0.09, "B": 0.14, "C": 0.3}, {"A": 6000, "B": 4000, "C": 2500}
PLAIN = {"cutoff": 0.3, "refer_band": 0.1, "grades": "A=0.1,B=0.2,C=0.5,D=1"}
TERMS = {"lgd": 0.6, "rates": RATES, "limits": LIMITS, "amount_column": "amount"}
SAFE = {"income": 6000.0, "amount": 3000.0, "term": 24, "previous_late": 0, "housing": "own"}


@fitted_once
def priced():
    run = creditbench.run(portfolio_of(loans(600)), scorers="logistic")
    run.choose_cutoff("logistic", **PLAIN, **TERMS)
    return run


@fitted_once
def amount_not_scored():
    run = creditbench.run(portfolio_of(), scorers="logistic", drop=["amount"])
    run.choose_cutoff("logistic", **PLAIN, **TERMS | {"amount_column": "AMOUNT"})
    return run


def test_offers_equal_a_hand_calculation_in_a_file_and_one_by_one(priced):
    model, applicants = priced.freeze("logistic", "priced"), loans(60, seed=1)
    scored = model.score(applicants)
    assert set(scored["decision"]) == {"approve", "counter-offer", "refer", "decline"}
    for applicant, row in zip(applicants.to_dict("records"), scored.to_dict("records"), strict=True):
        alone = model.decide(applicant)
        assert alone["decision"] == row["decision"]
        assert alone["reason_1"] == row["reason_1"]
        if row["decision"] == "decline":
            assert all(math.isnan(row[name]) for name in OFFER_COLUMNS)
            assert all(alone[name] is None for name in OFFER_COLUMNS)
        elif not row["flags"]:
            limit = LIMITS[row["grade"]]
            amount = min(applicant["amount"], limit)
            by_hand = pytest.approx([RATES[row["grade"]], limit, amount, row["pd"] * 0.6 * amount])
            assert [row[name] for name in OFFER_COLUMNS] == by_hand
            assert [alone[name] for name in OFFER_COLUMNS] == by_hand
            assert (row["decision"] == "counter-offer") == (row["pd"] < 0.3 and applicant["amount"] > limit)


def test_an_amount_on_the_limit_is_approved_and_one_over_it_is_not(amount_not_scored):
    scored = amount_not_scored.score(pd.DataFrame([SAFE | {"amount": 6000}, SAFE | {"amount": 6000.01}]), "logistic")
    assert scored["decision"].tolist() == ["approve", "counter-offer"]
    assert scored["amount_offered"].tolist() == [6000, 6000]


def test_an_amount_that_cannot_be_lent_goes_to_a_person(amount_not_scored):
    model = Model.of_run(study_of(amount_not_scored), "logistic")
    for amount in (None, "a lot", 0, -500):
        found = model.decide(SAFE | {"amount": amount})
        assert found["decision"] == "refer"
        assert "amount" in found["flags"]
        assert found["amount_offered"] is None
        assert found["expected_loss"] is None
    with pytest.raises(InputError, match="lacks the column 'amount'"):
        model.score(loans(5).drop(columns="amount"))


@pytest.mark.parametrize("change", [{"rates": "B=0.1"}, {"limits": "B=100"}, {"limits": "A=0"}])
def test_a_grade_without_its_terms_goes_to_a_person(priced, change):
    priced.choose_cutoff("logistic", **change)
    found = Model.of_run(study_of(priced), "logistic").decide(SAFE)
    assert found["decision"] == "refer"
    assert found["flags"].startswith("grade A has no")


def test_clearing_the_terms_gives_the_columns_and_the_code_of_a_plain_policy(priced):
    priced.choose_cutoff("logistic", lgd="none", rates="none", limits="none", amount_column="none")
    scored = priced.score(loans(5), "logistic")
    assert not set(OFFER_COLUMNS) & set(scored)
    assert scored["model"][0].endswith(Policy(**PolicyChange(**PLAIN).terms).code)


def test_a_scored_file_keeps_an_input_that_is_named_like_a_term(priced):
    scored = priced.score(pd.DataFrame([SAFE | {"rate": 7}]), "logistic")
    assert scored.loc[0, ["rate_input", "rate"]].tolist() == ["7", 0.09]


@pytest.mark.parametrize(
    ("name", "typed", "read"),
    [
        ("rates", "A=9%, B=0,125; C=120 %", {"A": 0.09, "B": 0.125, "C": 1.2}),
        ("rates", ["A=0.09", "B=9,125%"], {"A": 0.09, "B": 0.09125}),
        ("limits", "A=20 000,B=€1.250,50,C=5k,D=1,000,000", {"A": 20000, "B": 1250.5, "C": 5000, "D": 1e6}),
        ("lgd", "45%", 0.45),
        ("cost_of_funds", "0", 0),
        ("running_cost", "none", None),
    ],
)
def test_terms_are_read_as_people_type_them(name, typed, read):
    assert PolicyChange(**{name: typed}).terms == {name: read}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"rates": "A=9"}, "over 100%"),
        ({"lgd": 45}, "over 100%"),
        ({"lgd": "145%"}, "at most 1"),
        ({"rates": "A=-1%"}, "at least 0"),
        ({"rates": "A=cheap"}, "Write it as 0.09"),
        ({"rates": "0.09"}, "is no grade"),
        ({"limits": "A=20.000"}, "may be 20000 or 20"),
        ({"limits": "A=20,000,B=500"}, "may be 20000 or 20"),
        ({"limits": "A=2m"}, "Write it as a number"),
        ({"limits": "Z=100"}, "The limits name 'Z'"),
        ({"grades": "A=0.1,X=1"}, "The rates name 'B', 'C'"),
        ({"amount_column": "none"}, "Limits need the column"),
        ({"amount_column": "housing"}, "amount column"),
    ],
)
def test_terms_that_cannot_be_applied_are_refused_with_the_cause(priced, change, cause):
    with pytest.raises(InputError, match=cause):
        priced.choose_cutoff("logistic", **change)


def test_the_what_if_view_names_no_amount_over_its_limit(priced):
    model = Model.of_run(study_of(priced), "logistic")
    applicant = assessment.typed_applicant(model.credit_model.inputs, SAFE | {"amount": 7000.0}, "form").applicants
    decided = model.decide_all(applicant)
    assert decided.decisions[0] == "counter-offer"
    assert assessment.decision_lines(model, decided)[1].code == "terms-of-a-counter-offer"
    (in_full,) = assessment.offers(model, applicant.X)
    assert in_full.params["sentences"][0].params["value"] == "6000"


def test_a_person_can_settle_a_referral_with_a_counter_offer(priced, cli_json):
    priced.choose_cutoff("logistic", refer_when="Short=term < 30")
    priced.score(pd.DataFrame([SAFE | {"amount": 7000}, SAFE]), "logistic")
    found = cli_json("override", 1, "--row", 0, "--decision", "counter-offer", "--reason", "Checked")
    assert (found["model_decision"], found["decision"]) == ("refer", "counter-offer")
    with pytest.raises(InputError, match="Choose from: approve, decline"):
        override(study_of(priced).store, 1, 1, "counter-offer", "Checked")


def test_the_next_version_names_the_terms_that_changed(priced):
    priced.freeze("logistic", "priced")
    priced.choose_cutoff("logistic", rates=RATES | {"A": 0.1}, lgd=0.5)
    assert priced.freeze("logistic", "priced").changes()[1:] == [
        "The loss given default was 60%, and is now 50%.",
        "The list of rates was A=9%, B=14%, C=30%, and is now A=10%, B=14%, C=30%.",
    ]


@pytest.mark.parametrize(
    ("format", "cleared"),
    [("sql", ()), ("json", ()), ("python", ("rates", "limits")), ("sql", ("lgd", "limits", "amount_column"))],
)
def test_an_export_is_checked_on_its_offers(priced, format, cleared, tmp_path):
    priced.choose_cutoff("logistic", **dict.fromkeys(cleared, "none"))
    priced.freeze("logistic", "priced").export(tmp_path / "model", format)
    cases = json.loads((tmp_path / "model.cases.json").read_text("utf-8"), parse_constant=pytest.fail)["cases"]
    assert set(OFFER_COLUMNS) <= set(cases[0]["expected"])
    assert any(case["expected"]["decision"] == "counter-offer" for case in cases) == (not cleared)
