"""What is chosen follows from the last choice, and an unsaved edit neither vanishes nor comes back."""

import pytest

import creditbench
from creditbench.portfolio.bundled.catalog import read_sample
from creditbench.store.store import Store
from creditbench.studies.jobs import create_study
from creditbench.studies.kinds.run import fit_scorer
from creditbench.studies.settings import RunSettings
from tests.books import book_of, loans, newest_study, portfolio_of, with_cutoff
from tests.screens import control, edit_a_cell, enter, go_to, opened_at, press, shown_text, upload

CUTOFF = "Approve below a PD of, %"


@pytest.fixture
def run():
    return with_cutoff(creditbench.run(portfolio_of(loans(100)), scorers="logistic"), 0.2)


def test_a_link_to_a_version_that_is_gone_says_so(run):
    assert "The link names the scorer “gone@1”" in shown_text(opened_at("data", scorer="gone@1"))


@pytest.mark.slow
def test_a_new_portfolio_takes_over_neither_a_version_nor_a_study_of_another(run):
    run.freeze("logistic", "personal")
    upload(workbench := opened_at("data", "Add a portfolio", scorer="personal@1"), loans(60, 1))
    press(workbench, "Use this file")
    assert "60 loans" in shown_text(go_to(workbench, "data"))
    assert control(workbench, "Scorer").value is None
    assert control(go_to(workbench, "runs"), "Study").value is None


@pytest.mark.slow
def test_views_that_need_a_scorer_wait_for_it_while_the_verdict_shows_the_others():
    study = create_study(Store(), book_of(loans(200)), RunSettings(scorers=("logistic", "woe")))
    fit_scorer(study, "woe")
    with study.store.runs.lock(study.id):
        study.store.runs.update(study.id, status="running")
        workbench = opened_at("compare")
        assert "WoE card" in shown_text(workbench)
        go_to(workbench, "compare", "Reliability")
        for page, view in [("compare", "Ranking"), ("compare", "Subgroups"), ("compare", "Drivers"), ("lend", None)]:
            assert "Logistic regression is not fitted yet" in shown_text(go_to(workbench, page, view, ["across runs"]))
        press(workbench, "Choose the WoE card")
        assert "gives a PD of" in shown_text(workbench)


@pytest.mark.slow
def test_edits_of_a_policy_outlast_a_new_rule_and_are_gone_once_saved(run):
    enter(workbench := opened_at("lend", "Policy"), CUTOFF, 25.0)
    edit_a_cell(workbench, 0, "text", "Too little income")
    control(workbench, "Reason for the applicant").set_value("Long loan")
    enter(workbench, "Decline when", "term > 40")
    press(go_to(go_to(workbench, "data"), "lend", "Policy"), "Add the rule to decline")
    assert control(workbench, "Decline when").value == ""
    press(workbench, "Save the wording")
    press(workbench, "Use this cut-off")
    saved = Store().lending.policy(run.id, "logistic")
    assert saved["cutoff"] == 0.25
    assert saved["reasons"]["income"]["text"] == "Too little income"
    assert [rule["reason"] for rule in saved["rules"]] == ["Long loan"]


@pytest.mark.slow
def test_a_cut_off_that_was_changed_back_stays_so(run):
    workbench = opened_at("lend", "Policy")
    for cutoff in (25.0, 20.0, 25.0):
        enter(workbench, CUTOFF, cutoff)
        press(workbench, "Use this cut-off")
        assert control(workbench, CUTOFF).value == cutoff


@pytest.mark.slow
def test_an_unsaved_target_is_named_before_a_run_and_can_be_discarded(run):
    enter(workbench := opened_at("data", "Target"), "Counts as bad", ["0"])
    assert "The target of “table” has edits that are not saved" in shown_text(go_to(workbench, "runs", "New run"))
    press(go_to(workbench, "data", "Target"), "Discard the edits")
    assert control(workbench, "Counts as bad").value == ["1"]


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


@pytest.mark.slow
def test_more_options_outlast_a_change_of_page(stocked, no_worker):
    enter(workbench := opened_at("runs", "New run"), "Scorers", ["logistic"])
    for caption, value in {"Seed": 7, "Recalibrate": "platt", "Test share, %": 30.0, "Most test rows": 50}.items():
        enter(workbench, caption, value)
    press(go_to(go_to(workbench, "data"), "runs", "New run"), "Start the run")
    study = newest_study()
    assert study.settings.split.seed == 7
    assert study.settings.calibrate == "platt"
    assert study.settings.split.test_size == 0.3
    assert len(study.loans.test) == 50


@pytest.mark.slow
def test_a_sample_is_run_with_its_edited_dictionary(no_worker):
    Store().portfolios.add(*read_sample("german"))
    press(edit_a_cell(opened_at("data", "Dictionary"), 1, "label", "months to repay"), "Save the dictionary")
    press(opened_at("compare"), "Run this sample")
    assert newest_study().loans.schema.columns[1].label == "months to repay"
