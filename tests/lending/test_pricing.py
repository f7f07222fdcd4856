"""Break-even rates, and the totals of a policy's offers."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import creditbench
from creditbench.app.report.files import as_html
from creditbench.app.report.validation import validation_paper
from creditbench.lending import pricing
from creditbench.lending.policy import Policy
from creditbench.store.store import Store
from creditbench.workbench.model import Model
from creditbench.workbench.pricing import Pricing
from creditbench.workbench.validation import validation_of
from tests.books import loans, portfolio_of, study_of
from tests.screens import control, enter, go_to, opened_at, press, shown_text
from tests.stores import fitted_once
from tests.wording import says

COSTS = {"lgd": 0.5, "cost_of_funds": 0.04, "running_cost": 0.02}
POLICY = Policy(cutoff=0.3, grades={"A": 0.2, "B": 0.5, "C": 0.6, "D": 1}, amount_column="amount", **COSTS)
TRAINING = pd.DataFrame({"pd": [0.05, 0.15, 0.25, 0.45], "weight": 1.0})
TERMS = {"rates": "A=12%,B=25%", "limits": "A=6000,B=3000"}


@fitted_once
def run():
    run = creditbench.run(portfolio_of(loans(600)), scorers="logistic")
    run.choose_cutoff("logistic", cutoff=0.3, grades="A=0.1,B=0.3,C=1")
    return run


def cautions(policy):
    return [each.code for each in pricing.pricing_cautions(policy, pricing.break_even_table(policy, TRAINING, 12))]


def test_break_even_rates_equal_a_hand_calculation():
    table = pricing.break_even_table(POLICY, TRAINING, 12)
    # B counts only its loan below the cut-off. C and D have none, and take their highest PDs.
    assert table["n"].tolist() == [2, 1, 0, 0]
    assert table["break_even_rate"].tolist() == pytest.approx([0.11 / 0.9, 0.185 / 0.75, 0.9, np.nan], nan_ok=True)


def test_a_pd_over_two_years_is_brought_to_one():
    table = pricing.break_even_table(POLICY, pd.DataFrame({"pd": [0.19], "weight": 1.0}), 24)
    assert table["break_even_rate"][0] == pytest.approx(0.11 / 0.9)


def test_no_cost_has_a_default():
    assert pricing.break_even_table(POLICY.replace(running_cost=None), TRAINING, 12)["break_even_rate"].isna().all()


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"rates": {"A": 0.1222, "B": 0.25, "D": 0.01}}, []),
        ({"rates": {"A": 0.12, "B": 0.25}}, ["below-break-even"]),
        ({"rates": {"A": 0.05, "B": 0.25}, "cost_of_funds": None}, ["below-stated-costs"]),
        ({"rates": {"A": 0.13}}, ["grades-without-terms"]),
        ({"loss": 0.6}, ["lgd-is-not-loss"]),
        ({"loss": 0.5}, []),
        ({"amount_column": None}, ["loss-without-amount"]),
    ],
)
def test_what_speaks_against_the_terms_is_pointed_out(change, expected):
    assert cautions(POLICY.replace(**change)) == expected


def test_the_tables_equal_sums_over_the_scored_test_rows(run):
    run.choose_cutoff("logistic", amount_column="amount", **COSTS, **TERMS)
    study = study_of(run)
    model = Model.of_run(study, "logistic")
    found = Pricing.of(model, model.policy)
    scored = model.score(loans(600).iloc[study.loans.test])
    offered = scored[scored["decision"].isin(["approve", "counter-offer"])]
    margins = offered.eval("amount_offered * (rate * (1 - pd) - pd * 0.5 - 0.06)")
    by_grade = found.by_grade.set_index("grade")
    assert by_grade["expected_loss"][:-1].to_dict() == pytest.approx(
        offered.groupby("grade")["expected_loss"].sum().to_dict()
    )
    assert by_grade.loc["All", "margin"] == pytest.approx(margins.sum())
    assert by_grade.loc["All", "counter_offers"] == (offered["decision"] == "counter-offer").sum()
    women, row = offered[offered["sex"] == "female"], found.by_group.set_index("group").loc["female"]
    assert row["n"] == len(women)
    assert row["mean_rate"].interval == pytest.approx(
        stats.norm.interval(0.95, women["rate"].mean(), women["rate"].sem())
    )
    assert row["counter_offer_rate"].value == pytest.approx((women["decision"] == "counter-offer").mean())
    assert found.break_even["n"].sum() <= len(study.loans.train)


def test_the_command_proposes_rates_and_adopts_none(run, cli_json):
    command = ["cutoff", run.id, "--scorer", "logistic"]
    assert cli_json(*command)["offers"] is None
    found = cli_json(*command, "--lgd", "50%", "--cost-of-funds", "0,04", "--running-cost", 0.02, "--pd-months", 24)
    first = found["offers"]["break_even"][0]
    in_a_year = 1 - (1 - first["mean_pd"]) ** 0.5
    assert first["break_even_rate"] == pytest.approx((0.06 + in_a_year / 2) / (1 - in_a_year))
    assert first["rate"] is None
    assert found["policy"]["rates"] == {}
    found = cli_json(*command, "--rates", "A=0.01,B=0.3", "--limits", "A=6000,B=3000", "--amount-column", "amount")
    assert says(found["warnings"], "below-break-even", grade="A")
    assert [row["grade"] for row in found["offers"]["by_grade"]] == ["A", "B", "All"]


def test_a_grade_with_few_offers_shares_a_row_where_that_is_asked_for():
    terms = dict.fromkeys(["rate", "amount_offered", "expected_loss", "weight"], 1.0)
    tested = pd.DataFrame({"pd": [0.25] * 2 + [0.1] * 5, "grade": list("BBAAAAA"), "decision": "approve", **terms})
    tested["countered"] = False
    assert pricing.offers_by_grade(POLICY, tested, 12)["grade"].tolist() == ["A", "B", "All"]
    assert pricing.offers_by_grade(POLICY, tested, 12, fewest=5)["grade"].tolist() == ["A, B", "All"]


def test_a_versions_report_has_the_totals_and_makes_a_low_rate_a_condition(run):
    run.choose_cutoff("logistic", amount_column="amount", **COSTS, **TERMS | {"rates": "A=1%,B=25%"})
    model = Model.of_run(study_of(run), "logistic")
    found = Pricing.of(model, model.policy)
    validation = validation_of(Store(), run.freeze("logistic", "priced").name, None)
    report = as_html(validation_paper(validation)).decode()
    assert str(found.verdict) in report
    assert f"{found.by_grade['margin'][0]:,.0f}" in report
    assert f"{found.by_group['mean_rate'][0].low:.2%}" in report
    assert says([validation.figures.review.checks[-1].finding], "below-break-even", grade="A")


@pytest.mark.slow
def test_the_policy_view_proposes_rates_and_adopts_none_by_itself(run):
    workbench = opened_at("lend", "Policy", run=run.id, scorer="logistic")
    enter(workbench, "Loss given default, %", 50.0)
    enter(workbench, "Cost of funds, % a year", 4.0)
    enter(workbench, "Running cost, % a year", 2.0)
    enter(workbench, "Amount asked for", "amount")
    enter(workbench, "Limit for A", 100.0)
    enter(workbench, "Limit for B", 100.0)
    press(workbench, "Fill in the break-even rates")
    assert not Model.of_run(study_of(run), "logistic").policy.makes_offers
    press(workbench, "Use these terms")
    model = Model.of_run(study_of(run), "logistic")
    found = Pricing.of(model, model.policy)
    assert found.break_even["rate"].tolist() == pytest.approx(found.break_even["break_even_rate"].tolist(), abs=1e-4)
    assert found.cautions == []
    assert str(found.verdict) in shown_text(workbench)
    assert control(workbench, "Use these terms").disabled
    go_to(workbench, "lend", "One applicant", run=run.id, scorer="logistic")
    enter(workbench, "Applicant", "A new one, by form")
    assert "The counter-offer has" in shown_text(workbench)
