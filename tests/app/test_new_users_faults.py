"""What a new user once ran into. Each test uses the control, and checks the result."""

import pandas as pd
import pytest

import creditbench
from creditbench.portfolio.bundled.catalog import read_sample
from creditbench.store.store import Store
from creditbench.studies.settings import CurveSettings
from tests.books import loans, portfolio_of, study_of
from tests.fake_endpoint import completion
from tests.screens import control, edit_a_cell, enter, go_to, opened_at, press, shown_table, shown_text, upload


@pytest.fixture
def no_worker(monkeypatch):
    monkeypatch.setattr("creditbench.app.widgets.runs.launch", lambda *arguments: None)


def newest():
    return study_of(creditbench.Run(creditbench.runs()[0]["run"]))


@pytest.mark.slow
def test_the_scorer_that_is_chosen_with_the_cut_off_scores_the_file(stocked):
    enter(workbench := opened_at("lend", "Policy"), "Scorer", "logistic")
    enter(workbench, "Choose by", "fixed")
    enter(workbench, "Approve below a PD of, %", 25.0)
    press(workbench, "Use this cut-off")
    upload(go_to(go_to(workbench, "data"), "lend", "A file"), loans(50, 1))
    press(workbench, "Score and log")
    approved = (stocked["run"].score(loans(50, 1), "logistic")["decision"] == "approve").sum()
    assert f"{approved} approved" in shown_text(workbench)
    assert "cut-off of 25.0%" in shown_text(workbench)


@pytest.mark.slow
def test_an_upload_that_is_not_confirmed_hides_no_portfolio(stocked):
    upload(workbench := opened_at("data", "Add a portfolio"), loans(50, 1))
    assert "400 loans" in shown_text(go_to(go_to(workbench, "runs"), "data"))
    assert "loans.csv: 50 rows" in shown_text(go_to(workbench, "data", "Add a portfolio"))


@pytest.mark.slow
def test_edits_of_the_dictionary_outlast_a_change_of_page(stocked):
    edit_a_cell(workbench := opened_at("data", "Dictionary"), 1, "label", "monthly pay")
    assert "edits that are not saved" in shown_text(go_to(workbench, "runs", "New run"))
    press(go_to(workbench, "data", "Dictionary"), "Save the dictionary")
    assert Store().portfolios.all()[0].setup.dictionary[1].label == "monthly pay"


def test_edits_of_a_variant_outlast_a_change_of_page(stocked):
    enter(workbench := opened_at("prompts", "Variants"), "Template", "Think of the harvest.")
    assert "Think of the harvest." in shown_text(go_to(go_to(workbench, "data"), "prompts", "Variants"))


def test_a_variant_is_replaced_only_after_a_question(stocked):
    Store().variants.save("ours", "The old text.")
    enter(workbench := opened_at("prompts", "Variants"), "Template", "The new text.")
    enter(workbench, "Name", "ours")
    press(workbench, "Save")
    assert "Replace it?" in shown_text(workbench)
    assert Store().variants.template("ours") == "The old text."
    press(workbench, "Replace it")
    assert Store().variants.template("ours") == "The new text."


@pytest.mark.slow
def test_more_options_outlast_a_change_of_page(stocked, no_worker):
    enter(workbench := opened_at("runs", "New run"), "Scorers", ["logistic"])
    for caption, value in {"Seed": 7, "Recalibrate": "platt", "Test share, %": 30.0, "Most test rows": 50}.items():
        enter(workbench, caption, value)
    press(go_to(go_to(workbench, "data"), "runs", "New run"), "Start the run")
    settings = newest().settings
    assert (settings.split.seed, settings.calibrate, settings.split.test_size, len(newest().loans.test)) == (
        7,
        "platt",
        0.3,
        50,
    )


@pytest.mark.slow
def test_a_sample_is_run_with_its_edited_dictionary(no_worker):
    Store().portfolios.add(*read_sample("german"))
    press(edit_a_cell(opened_at("data", "Dictionary"), 1, "label", "months to repay"), "Save the dictionary")
    press(opened_at("compare"), "Run this sample")
    assert newest().loans.schema.columns[1].label == "months to repay"


@pytest.mark.slow
def test_a_budget_of_one_thousand_is_typed_with_its_comma(no_worker):
    creditbench.run(portfolio_of(loans(1500)), scorers="logistic")
    enter(workbench := opened_at("prompts", "Learning curves"), "Scorers", ["logistic"])
    enter(workbench, "Budgets of labels", "1,000")
    press(workbench, "Draw the curve")
    assert newest().settings.budgets == (1000,)


@pytest.mark.parametrize(
    ("typed", "budgets"),
    [
        ("0,10,100,all", (0, 10, 100, "all")),
        ("10,100", (10, 100)),
        ("20,1,000", (20, 1000)),
        ("50, 2,500", (50, 2500)),
        ("50, 100,200", (50, 100, 200)),
        ("10,20, 40,160 all", (10, 20, 40, 160, "all")),
        ("500, 12,500, 100,000", (500, 12500, 100000)),
        ("1.000;20", (1000, 20)),
        ("1,500", (1500,)),
    ],
)
def test_commas_part_budgets_or_thousands(typed, budgets):
    assert CurveSettings(budgets=typed).budgets == budgets


@pytest.mark.slow
def test_figures_are_sorted_as_numbers_across_pages(stocked):
    leaderboard = opened_at("compare").dataframe[0]
    assert leaderboard.value["auc"].dtype == float
    assert " to " in shown_table(leaderboard)["auc"][0]
    enter(workbench := opened_at("data", "Rows"), "Sort all pages by", "amount")
    enter(workbench, "Highest first", True)
    assert workbench.dataframe[0].value["amount"].tolist() == loans(400)["amount"].nlargest(100).tolist()


def test_an_ablation_of_one_cell_shows_its_prompt(endpoint):
    creditbench.ablate(portfolio_of(), prompts="expert", scorers="random", test_rows=4, **endpoint.options)
    assert endpoint.requests[0]["messages"][0]["content"] in shown_text(opened_at("prompts"))


@pytest.mark.slow
def test_a_resumed_run_shows_the_calls_of_all_attempts(endpoint, work_at_once):
    endpoint.behave = lambda body, tries: completion("no") if len(endpoint.requests) <= 1 else None
    creditbench.run(portfolio_of(), scorers="llm", test_rows=10, retries=0, concurrency=1, **endpoint.options)
    press(workbench := opened_at("runs"), "Resume")
    assert len(endpoint.requests) == 11
    assert "made 11 LLM calls, of which 1 failed" in shown_text(workbench)


@pytest.mark.slow
def test_an_upload_shows_each_columns_mean_and_total():
    upload(workbench := opened_at("data"), loans())
    figures = shown_table(workbench.dataframe[-1]).set_index("name").loc["amount"]
    assert (figures["mean"], figures["total"]) == (
        f"{loans()['amount'].mean():,.2f}",
        f"{loans()['amount'].sum():,.2f}",
    )


@pytest.mark.slow
def test_the_log_opens_once_a_file_is_scored_and_the_upload_is_gone(stocked):
    upload(workbench := opened_at("lend", "A file"), loans(50, 1), "march.csv")
    press(workbench, "Score and log")
    assert shown_table(workbench.dataframe[-1])[["source", "n"]].to_numpy().tolist() == [["march.csv", "50"]]
    assert "march.csv" not in shown_text(go_to(workbench, "lend", "A file"))


@pytest.mark.slow
def test_a_refer_band_is_typed_as_the_pd_at_which_it_ends(stocked):
    enter(workbench := opened_at("lend", "Policy", scorer="logistic"), "Choose by", "fixed")
    enter(workbench, "Approve below a PD of, %", 20.0)
    enter(workbench, "Refer up to a PD of, %", 30.0)
    press(workbench, "Use this cut-off")
    assert "PDs from 20.0% up to 30.0% are referred" in shown_text(workbench)
    scored = stocked["run"].score(loans(200, 1), "logistic", reasons=False).query("flags == ''")
    pd.testing.assert_series_equal(scored["decision"] == "refer", scored["pd"].between(0.2, 0.3), check_names=False)
    assert control(workbench, "Refer up to a PD of, %").value == 30


@pytest.mark.slow
def test_the_help_groups_its_flags_and_a_warning_is_said_once(cli, endpoint):
    assert {"Scorers:", "Reading the file:", "Language model:", "Cards:"} <= set(
        cli("run", "--help").stdout.splitlines()
    )
    said = cli("run", "sample:german", "--scorers", "scorecard,hybrid,llm", "--test-rows", 10, *endpoint.flags).stderr
    warnings = [line for line in said.splitlines() if line.startswith("Warning")]
    assert warnings
    assert len(warnings) == len(set(warnings))
