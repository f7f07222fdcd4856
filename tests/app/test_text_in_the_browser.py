"""The synthetic cooperative's note, from upload to one applicant's reasons, with the real encoder."""

import os

import pytest

import creditbench
from tests.browser import BROWSER, open_workbench

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not BROWSER and not os.environ.get("CI"), reason="needs Chromium, or CREDITBENCH_TEST_BROWSER"),
]
WORRYING = "Wants to repair the roof. The main source of income is about to end."


def test_a_note_goes_from_upload_to_an_applicants_reasons(tmp_path):
    cells = creditbench.load("sample:cooperative").cells
    cells[["bureau_score", "officer_note", "default"]].head(900).to_csv(tmp_path / "loans.csv", index=False)
    with open_workbench() as workbench:
        workbench.click("Upload a file")
        workbench.upload(tmp_path / "loans.csv")
        workbench.click("Use this file")
        workbench.click("Score it as text")
        workbench.click("Set up a run")
        workbench.page.get_by_role("button", name="Clear all").first.click()
        workbench.choose("Scorers", "Logistic")
        workbench.click("Start the run")
        workbench.wait_for_the_worker()

        workbench.go("Lend", "Policy")
        workbench.choose("Choose by", "A fixed PD")
        workbench.fill("Approve below a PD of, %", 20)
        workbench.click("Use this cut-off")
        workbench.click("One applicant", "tab")
        workbench.choose("Applicant", "A new one")
        workbench.fill("officer note", WORRYING)
        workbench.click("Score")
        workbench.sees("Reason 1. officer note: what it describes points to a higher risk")
        # Which of the two it is depends on the head that these few loans give.
        workbench.sees("raises it most: “(Wants to repair the roof|The main source of income is about to end).”")
        workbench.fill("officer note", "Ich brauche das Geld, um meine Schulden zu bezahlen.")
        workbench.click("Score")
        workbench.sees("officer_note: in another language")
