"""Choices and unsaved edits do not drift, in a real browser. The tests share one server and one store."""

import os
import re
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

import creditbench
from creditbench.store.store import Store
from creditbench.studies.jobs import create_study
from creditbench.studies.kinds.run import fit_scorer
from creditbench.studies.settings import RunSettings
from tests.books import book_of, loans, portfolio_of
from tests.browser import BROWSER, Workbench, open_workbench

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not BROWSER and not os.environ.get("CI"), reason="needs Chromium, or CREDITBENCH_TEST_BROWSER"),
]
ROW_HEIGHT = 35
# Where the dictionary's grid has the label of `income`.
INCOME, LABEL = 1, 2


class Watcher(Workbench):
    """Each step names the state that it leads to."""

    def sees(self, pattern):
        expect(self.page.get_by_text(re.compile(pattern)).filter(visible=True).first).to_be_visible()
        self.settle()

    def sees_no(self, pattern):
        expect(self.page.get_by_text(re.compile(pattern))).to_have_count(0)
        self.settle()

    def holds(self, caption, start):
        """That the box or field shows a text that starts so."""
        field = self.page.get_by_label(caption, exact=True).and_(self.page.locator("input"))
        expect(field).to_have_value(re.compile(f"^{re.escape(start)}"))
        self.settle()

    def address_has(self, **choices):
        for what, key in choices.items():
            expect(self.page).to_have_url(re.compile(f"[?&]{what}={key}(&|$)"))

    def label_is(self, label):
        expect(self.page.get_by_test_id(f"glide-cell-{LABEL}-{INCOME}")).to_have_text(label)
        self.settle()

    def type_label(self, label):
        grid = self.page.get_by_test_id("stDataFrame")
        grid.click(position={"x": 20, "y": ROW_HEIGHT * (INCOME + 1.5)})
        for column in range(LABEL + 1):
            cell = self.page.get_by_test_id(f"glide-cell-{column}-{INCOME}")
            expect(cell).to_have_attribute("aria-selected", "true")
            self.page.keyboard.press("Enter" if column == LABEL else "ArrowRight")
        field = self.page.locator(".gdg-input")
        field.fill(label)
        field.press("Enter")
        self.sees("Not saved yet: 'label of income'")


@pytest.fixture(scope="module", autouse=True)
def home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CREDITBENCH_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("CREDITBENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="module")
def runs(home):
    """Two runs of one portfolio, and one of another. The first has a version, and has logged a batch."""
    first, second = (creditbench.run(portfolio_of(), scorers="logistic", name=name) for name in ("first", "second"))
    first.choose_cutoff("logistic", cutoff=0.3)
    first.freeze("logistic", "personal")
    first.score(loans(5, 1), "logistic")
    other = creditbench.run(portfolio_of(loans(200, 2).assign(branch="north")), scorers="logistic", name="other")
    return SimpleNamespace(first=first.id, second=second.id, other=other.id)


@pytest.fixture(scope="module")
def workbench(runs):
    with open_workbench(driver=Watcher) as watcher:
        yield watcher


def setup_of(run):
    return Store().portfolios.get(Store().runs.get(run).portfolio_id).setup


def test_history_acts_on_the_run_at_the_head_of_the_page(workbench, runs):
    workbench.open(f"runs?run={runs.first}")
    workbench.choose("Study", "other")
    workbench.holds("Run", "other")
    workbench.address_has(run=runs.other)
    workbench.choose("Study", "first")
    workbench.holds("Run", "first")
    workbench.choose("Run", "second")
    workbench.holds("Study", "second")
    workbench.page.get_by_test_id("stPopoverButton").filter(has_text="Rename").click()
    workbench.fill("Name", "second thoughts")
    workbench.click("Save")
    workbench.holds("Run", "second thoughts")
    names = [Store().runs.get(run).name for run in (runs.first, runs.second, runs.other)]
    assert names == ["first", "second thoughts", "other"]


def test_the_log_moves_to_the_applicant_who_was_just_scored(workbench, runs):
    workbench.open(f"lend?view=Log&run={runs.first}&batch=1")
    workbench.holds("Batch", "1 ")
    workbench.click("One applicant", "tab")
    workbench.unfold("The applicant's values")
    workbench.fill("Reference", "A-17")
    workbench.click("Score")
    workbench.sees("Logged as “A-17”, in batch 2")
    workbench.click("Log", "tab")
    workbench.holds("Batch", "2 ")
    workbench.address_has(batch=2)
    decided = Store().lending.batch(2)["decision"][0]
    workbench.fill("Row", 0)
    workbench.choose("New decision", "decline" if decided == "approve" else "approve")
    workbench.fill("Reason", "A second look")
    workbench.click("Override")
    workbench.sees("^Overrides$")
    assert Store().lending.overrides([1, 2])["batch"].tolist() == [2]


def test_the_scorer_stays_while_a_run_is_working(workbench):
    store = Store()
    study = create_study(store, book_of(), RunSettings(scorers=("logistic", "woe", "approve-all")))
    with store.runs.lock(study.id):
        store.runs.update(study.id, status="running")
        fit_scorer(study, "approve-all")
        workbench.open(f"scorecard?run={study.id}")
        workbench.sees("Logistic regression is not fitted yet")
        fit_scorer(study, "woe")
        workbench.sees("Choose the WoE card")
        workbench.holds("Scorer", "Logistic regression")
        workbench.click("Choose the WoE card")
        workbench.holds("Scorer", "WoE card")
        fit_scorer(study, "logistic")
        store.runs.update(study.id, status="finished")
    workbench.sees_no("^Cancel$")
    workbench.holds("Scorer", "WoE card")
    workbench.address_has(scorer="woe")


def test_a_version_is_chosen_from_any_run_and_a_link_opens_it(workbench, runs):
    frozen = "personal@1 approves below a PD of 30.0%"
    workbench.open(f"lend?view=Policy&run={runs.other}")
    workbench.choose("Scorer", "personal@1")
    workbench.sees(frozen)
    workbench.holds("Run", "first")
    workbench.choose("Run", "second")
    workbench.holds("Scorer", "Logistic regression")
    workbench.open("lend?view=Policy&scorer=personal@1")
    workbench.sees(frozen)
    workbench.address_has(run=runs.first)


def test_edits_of_the_dictionary_outlast_an_override_and_a_derived_column(workbench, runs):
    workbench.open(f"data?view=Dictionary&run={runs.other}")
    workbench.type_label("monthly pay")
    workbench.click("Findings", "tab")
    workbench.click("Leave it out")
    workbench.sees(r"branch \(ignore\)")
    workbench.click("Sample", "tab")
    workbench.fill("New column", "burden")
    workbench.fill("Worked out as", "amount / income")
    workbench.click("Add the column")
    workbench.sees("^Remove$")
    workbench.click("Dictionary", "tab")
    workbench.label_is("monthly pay")
    workbench.click("Save the dictionary")
    workbench.sees_no("Not saved yet")
    entries = {entry.column: entry for entry in setup_of(runs.other).dictionary}
    assert entries["income"].label == "monthly pay"
    assert entries["branch"].role == "ignore"
    assert "burden" in entries


def test_a_label_that_was_cleared_and_saved_stays_cleared(workbench, runs):
    workbench.open(f"data?view=Dictionary&run={runs.first}")
    for label in ("monthly pay", ""):
        workbench.type_label(label)
        workbench.click("Save the dictionary")
        workbench.sees_no("Not saved yet")
        workbench.label_is(label)
        assert setup_of(runs.first).dictionary[INCOME].label == label


def test_an_edited_target_rule_outlasts_a_change_of_view(workbench, runs):
    rule = "previous_late >= 2"
    workbench.open(f"data?view=Target&run={runs.other}")
    workbench.page.get_by_text("Define bad by a rule").click()
    # Typed, and left by the very click that opens another view.
    workbench.page.get_by_label("Bad when", exact=True).fill(rule)
    workbench.click("Rows", "tab")
    workbench.sees("^Read as")
    workbench.click("Target", "tab")
    workbench.holds("Bad when", rule)
    workbench.click("Save the target")
    workbench.sees(f"200 loans: {(loans(200, 2)['previous_late'] >= 2).sum()} bad")
    assert setup_of(runs.other).bad_when == rule
