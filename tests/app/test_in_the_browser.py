"""What only a real browser shows: double clicks, the bare address and the keyboard."""

import os
from urllib.parse import parse_qs, urlparse

import pytest
from playwright.sync_api import expect

import creditbench
from creditbench.store.store import Store
from tests.books import loans, portfolio_of, with_cutoff
from tests.browser import BROWSER, open_workbench

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not BROWSER and not os.environ.get("CI"), reason="needs Chromium, or CREDITBENCH_TEST_BROWSER"),
]
# The app as it is, except that a worker only notes that it was started.
WITHOUT_WORKERS = """
import creditbench.app.worker
from creditbench.app.cli.main import main

def launch(home, run, key):
    with (home / "launched").open("a") as file:
        print(run, file=file)

creditbench.app.worker.launch = launch
main()
"""
# The app as it is, beside a worker that stores a new result several times a second.
WITH_EVER_NEW_RESULTS = """
import time
from creditbench.app.cli.main import main
from creditbench.store.runs import Runs

Runs.last_saved = lambda runs, run: time.time() // 0.3
main()
"""


@pytest.mark.exhaustive
def test_a_double_click_starts_one_worker(stocked, home, endpoint):
    few_rows = {"test_rows": 12, "llm_rows": 10}
    creditbench.run(portfolio_of(loans(400)), scorers="woe,logistic,llm", **few_rows, **endpoint.options)
    store, small, whole = Store(), creditbench.runs()[0]["run"], stocked["run"].id
    with open_workbench(command=["-c", WITHOUT_WORKERS]) as workbench:

        def starts_once(caption, adds_a_study=True):
            (home / "launched").write_text("")
            before = len(store.runs.all())
            workbench.double_click(caption)
            (run,) = (home / "launched").read_text().split()
            assert len(store.runs.all()) == before + adds_a_study, caption
            assert not store.runs.get(run).cancel_requested, caption
            store.runs.update(run, status="finished")
            if adds_a_study:
                store.runs.delete(run)

        def visit(page, view, run=small, unfold=None, scorer="woe"):
            workbench.open(f"{page}?view={view}&run={run}&scorer={scorer}")
            if unfold:
                workbench.unfold(unfold)

        visit("compare", "Verdict", unfold="Test on more applicants")
        starts_once("Score them, as a new run")
        visit("compare", "Reliability", unfold="Recalibrate")
        starts_once("Recalibrate")
        visit("compare", "Ranking", unfold="Robustness")
        starts_once("Cross-validate", False)
        workbench.choose("Columns", "income")
        starts_once("Refit with and without", False)
        visit("compare", "Drivers", scorer="llm")
        starts_once("Measure it", False)
        visit("lend", "Policy", scorer="llm")
        starts_once("Score training rows", False)
        visit("compare", "Verdict", unfold="Score more with the LLM")
        starts_once("Score more", False)
        store.runs.update(small, status="stopped")
        visit("runs", "History")
        starts_once("Resume", False)
        visit("runs", "New run")
        workbench.page.get_by_role("button", name="Clear all").first.click()
        workbench.settle()
        workbench.choose("Scorers", "WoE card")
        starts_once("Start the run")
        visit("runs", "Outside scores")
        workbench.choose("Scores where higher is riskier", "amount")
        starts_once("Evaluate")
        visit("scorecard", "Bins")
        workbench.click("Drop the factor")
        starts_once("Save as a new run")
        visit("scorecard", "The LLM's guesses", whole, scorer="scorecard")
        starts_once("Confirm and refit")
        visit("scorecard", "Points", whole, "Flip or drop", "scorecard")
        workbench.choose("Drop", "term")
        starts_once("Refit")
        visit("prompts", "Ablations", unfold="Grow the grid")
        starts_once("Run the new cells", False)
        starts_once("Make the winner a run")
        for view, kind, caption in (
            ("Ablations", "ablation", "Start the ablation"),
            ("Learning curves", "curve", "Draw the curve"),
        ):
            visit("prompts", view)
            workbench.click(f"New {kind}")
            workbench.choose("Where the model runs", "OpenAI")
            workbench.fill("Base URL", endpoint.options["base_url"])
            starts_once(caption)
        store.portfolios.erase(store.portfolios.all()[0].id)
        workbench.open()
        starts_once("Run this sample")


@pytest.mark.exhaustive
def test_a_double_click_deletes_freezes_and_logs_once(tmp_path):
    for seed in range(3):
        run = creditbench.run(
            portfolio_of(loans(300, seed), exclude=["a=term > 40", "b=term < 20"]), scorers="logistic"
        )
    with_cutoff(creditbench.run(portfolio_of(loans(300, 2)), scorers="logistic")).freeze("logistic", "older")
    loans(5).to_csv(tmp_path / "new.csv", index=False)
    store = Store()
    for name in ("one", "two"):
        store.variants.save(name, "Think of the harvest.")
    with open_workbench() as workbench:

        def deletes(opener, caption):
            workbench.page.get_by_test_id("stPopoverButton").filter(has_text=opener).first.click()
            workbench.settle()
            workbench.double_click(caption)

        workbench.go("Lend", "Versions")
        workbench.fill("Name", "personal")
        workbench.double_click("Freeze")
        assert [version["model"] for version in store.versions.all()] == ["personal@1", "older@1"]
        workbench.click("A file", "tab")
        workbench.upload(tmp_path / "new.csv")
        workbench.double_click("Score and log")
        assert len(store.lending.batches("personal@1")) == 1
        workbench.click("Versions", "tab")
        deletes("Delete", "Delete this version")
        assert [version["model"] for version in store.versions.all()] == ["older@1"]
        workbench.go("Prompts", "Variants")
        workbench.choose("Start from", "one")
        deletes("Delete", "Delete this variant")
        assert list(store.variants.all()) == ["two"]
        workbench.go("Data", "Sample")
        deletes("Remove", "Remove it")
        assert list(store.portfolios.all()[0].setup.exclude) == ["b"]
        workbench.go("Runs")
        deletes("Delete", "Delete this run")
        assert creditbench.runs()[0]["run"] == run.id
        assert len(creditbench.runs()) == 3
        workbench.go("Data")
        deletes("Delete", "Erase it all")
        assert len(store.portfolios.all()) == 2


@pytest.mark.exhaustive
def test_the_bare_address_leads_on_and_the_keyboard_reaches_pages_choices_and_views(stocked):
    other = creditbench.run(portfolio_of(loans(100, 5)), scorers="logistic,woe")
    with open_workbench() as workbench:
        page = workbench.page

        def chosen(name):
            return parse_qs(urlparse(page.url).query).get(name, [""])[0]

        workbench.open(f"?run={stocked['run'].id}")
        assert urlparse(page.url).path == "/compare"
        assert chosen("run") == stocked["run"].id

        def tab_to(name):
            for _ in range(40):
                page.keyboard.press("Tab")
                if (
                    name
                    == page.evaluate("document.activeElement.ariaLabel || document.activeElement.innerText").strip()
                ):
                    return
            pytest.fail(f"The Tab key does not reach {name}")

        def press(*keys):
            for key in keys:
                page.keyboard.press(key)
                workbench.settle()

        workbench.open(f"data?run={other.id}&scorer=logistic")
        tab_to("Compare")
        press("Enter")
        tab_to("Scorer")
        press("ArrowDown", "Enter")
        tab_to("Verdict")
        press("ArrowRight", "Enter")
        assert (chosen("run"), chosen("scorer"), chosen("view")) == (other.id, "woe", "Ranking")


@pytest.mark.exhaustive
def test_cancel_is_heeded_while_results_keep_arriving():
    run, runs = creditbench.run(portfolio_of(), scorers="woe").id, Store().runs
    with runs.lock(run), open_workbench(command=["-c", WITH_EVER_NEW_RESULTS]) as workbench:
        runs.update(run, status="running")
        workbench.page.goto(f"{workbench.url}/runs?view=History&listed={run}")
        for _ in range(3):
            workbench.control("Cancel").click()
            expect(workbench.control("Cancel")).to_be_disabled()
            assert runs.get(run).cancel_requested
            runs.update(run, cancel_requested=False)
