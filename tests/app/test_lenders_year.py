"""A lender's year in real Chromium: from accepted and refused files to an offer, later outcomes and a report."""

import io
import os

import pandas as pd
import pytest

import creditbench
from tests.books import loans
from tests.browser import BROWSER, open_workbench

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not BROWSER and not os.environ.get("CI"), reason="needs Chromium, or CREDITBENCH_TEST_BROWSER"),
]
LIMIT, LOSS_GIVEN_DEFAULT = 5000, 0.6
COMMENTARY = "Fit for loans of up to three years."


@pytest.fixture
def later_outcomes(tmp_path):
    """Write synthetic loans, refused applicants and later applicants, and return the outcomes of the last."""
    loans(600).to_csv(tmp_path / "granted.csv", index=False)
    refused = loans(400, 1).nsmallest(150, "income").drop(columns="default")
    refused.to_csv(tmp_path / "refused.csv", index=False)
    later = loans(300, 2)
    later.drop(columns="default").to_csv(tmp_path / "applicants.csv", index=False)
    return later[["loan_id", "default"]]


def fit_a_card(workbench, folder):
    workbench.click("Upload a file")
    workbench.upload(folder / "granted.csv")
    workbench.click("Use this file")
    workbench.click("Set up a run")
    workbench.page.get_by_role("button", name="Clear all").first.click()
    workbench.choose("Scorers", "WoE card")
    workbench.unfold("Refused applicants")
    workbench.upload(folder / "refused.csv", -1)
    workbench.fill("Their odds of default, as a multiple of like approved applicants'", 3)
    workbench.sees("inferred for 150 refused applicants, on the assumption that they have 3 times")
    workbench.click("Start the run")
    workbench.wait_for_the_worker()
    workbench.click("The refused", "tab")
    assert workbench.charts() == 1


def set_the_policy(workbench):
    workbench.go("Lend", "Policy")
    workbench.choose("Choose by", "A fixed PD")
    workbench.fill("Approve below a PD of, %", 30)
    workbench.click("Use this cut-off")
    workbench.sees("If the refused are better or worse than assumed")
    workbench.unfold("Offers: rates, limits and expected loss")
    workbench.choose("Amount asked for", "amount")
    for caption, value in {"Rate for": 25, "Limit for": LIMIT, "Loss given default": 100 * LOSS_GIVEN_DEFAULT}.items():
        for field in workbench.page.get_by_label(caption).and_(workbench.page.locator("input")).all():
            field.fill(str(value))
            field.press("Tab")
    workbench.settle()
    workbench.click("Use these terms")
    workbench.sees("of them a counter-offer")


def go_live(workbench):
    workbench.click("Versions", "tab")
    workbench.fill("Name", "personal")
    workbench.click("Freeze")
    workbench.click("Make this version live")
    workbench.sees("personal@1 is live")


def ask_for(workbench, amount):
    """Score a safe applicant on the form, and return the PD that the live version gives them."""
    applicant = {"income": 6000, "amount": amount, "term": 12, "previous_late": 0}
    for name, value in applicant.items():
        workbench.fill(name.replace("_", " "), value)
    workbench.click("Score")
    return creditbench.Model("personal").decide(applicant, log=False)["pd"]


def make_two_offers(workbench):
    workbench.click("One applicant", "tab")
    workbench.choose("Applicant", "A new one")
    own_pd = ask_for(workbench, 3000)
    workbench.sees("^Approve$")
    workbench.sees(f"^{own_pd * LOSS_GIVEN_DEFAULT * 3000:,.2f}$")
    own_pd = ask_for(workbench, 7000)
    workbench.sees("^Counter-offer$")
    workbench.sees(f"^{own_pd * LOSS_GIVEN_DEFAULT * LIMIT:,.2f}$")


def lend_to_a_file(workbench, folder):
    """Return the ids of those who get a loan."""
    workbench.click("A file", "tab")
    workbench.upload(folder / "applicants.csv")
    workbench.click("Score and log")
    decided = pd.read_csv(io.BytesIO(workbench.download("Download the decisions")))
    granted = decided[decided["decision"].isin(["approve", "counter-offer"])]
    assert granted["amount_offered"].tolist() == granted["amount"].clip(upper=LIMIT).tolist()
    assert (granted["decision"] == "counter-offer").any()
    workbench.sees(f"Of 300 applicants, {len(granted)} approved")
    return granted["loan_id"]


def test_from_accepted_and_refused_files_to_a_report(later_outcomes, tmp_path):
    with open_workbench() as workbench:
        fit_a_card(workbench, tmp_path)
        set_the_policy(workbench)
        go_live(workbench)
        make_two_offers(workbench)
        repaid = later_outcomes[later_outcomes["loan_id"].isin(lend_to_a_file(workbench, tmp_path))]
        repaid.to_csv(tmp_path / "outcomes.csv", index=False)
        workbench.upload(tmp_path / "outcomes.csv")
        workbench.click("Join to the log")

        workbench.click("Monitoring", "tab")
        workbench.click("Make the pack from the log")
        workbench.sees("How overridden loans fared")
        workbench.sees(f"{repaid['default'].mean():.1%}")

        workbench.click("Exports and papers", "tab")
        workbench.fill("Your commentary", COMMENTARY)
        workbench.click("Save the commentary")
        report = workbench.download("HTML").decode()
    assert COMMENTARY in report
    assert "Later loans: " in report
    assert "3 times the odds of default" in report
