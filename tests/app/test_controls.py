"""Each screen's main control, with a figure that is checked against the library."""

import re

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import creditbench
from creditbench.portfolio.bundled.catalog import read_sample
from creditbench.store.store import Store
from creditbench.studies.models import stored_llm
from creditbench.studies.results.cards import scorecard_of
from creditbench.workbench.assessment import logged_applicant
from tests.books import loans, newest_study, portfolio_of, study_of
from tests.fake_endpoint import completion
from tests.screens import control, drawn, enter, go_to, opened_at, press, shown_table, shown_text, upload


@pytest.mark.slow
def test_the_verdict_gives_the_librarys_advice_and_tests_on_more_applicants(endpoint, work_at_once):
    run = creditbench.run(portfolio_of(), scorers="logistic,llm", test_rows=20, **endpoint.options)
    workbench = opened_at("compare")
    assert run.summary()["llm_value"]["verdict"] in re.sub("<[^>]*>", "", shown_text(workbench))
    press(workbench, "Score them, as a new run")
    assert "On 40 applicants its AUC" in shown_text(workbench)
    assert len(endpoint.requests) == 40


@pytest.mark.slow
def test_confirming_the_guesses_states_them_in_the_dictionary(endpoint, work_at_once):
    unlabelled = creditbench.load(loans().drop(columns="default").rename(columns={"income": "INC"}))
    creditbench.run(unlabelled, scorers="scorecard", default_rate=0.1, **endpoint.options)
    workbench = opened_at("scorecard")
    assert "rests on the LLM's guesses" in shown_text(workbench)
    press(go_to(workbench, "scorecard", "The LLM's guesses"), "Confirm and refit")
    entry = Store().portfolios.all()[0].setup.dictionary[1]
    assert (entry.column, entry.label, entry.direction) == ("INC", "monthly income", "-")
    assert "guesses" not in " ".join(creditbench.Run(creditbench.runs()[0]["run"]).summary()["warnings"])


@pytest.mark.slow
def test_a_curve_with_failed_calls_counts_them_and_resumes(endpoint, work_at_once):
    endpoint.behave = lambda body, tries: completion("no") if len(endpoint.requests) <= 3 else None
    creditbench.curve(portfolio_of(), scorers="llm", budgets="0", retries=0, concurrency=1, **endpoint.options)
    workbench = opened_at("prompts", "Learning curves")
    assert "3 LLM calls failed" in shown_text(workbench)
    press(workbench, "Resume")
    assert "calls failed" not in shown_text(workbench)
    assert len(endpoint.requests) == 63


def test_a_logged_applicant_is_read_back_as_the_llm_scored_them(endpoint):
    run = creditbench.run(portfolio_of(), scorers="logistic,llm", test_rows=4, **endpoint.options)
    expected, study = run.score(loans(6, 1), "llm", reasons=False)["pd"], study_of(run)
    logged = study.store.lending.batch(study.store.lending.batches(run.id)[0]["id"])
    assert stored_llm(study).predict_pd(logged_applicant(study, logged, 4))[0] == expected[4]


@pytest.mark.slow
def test_the_first_click_has_the_llm_score_the_samples_whole_test_set(no_worker):
    press(opened_at("compare"), "Run this sample")
    study = newest_study()
    assert len(study.llm_rows) == len(study.loans.test) == len(study.loans.portfolio.table) / 5


@pytest.mark.slow
def test_an_ablation_starts_in_the_form_that_suits_its_model():
    Store().portfolios.add(*read_sample("german"))
    workbench = opened_at("prompts", "Ablations")
    assert workbench.multiselect[0].value == ["words"]
    enter(workbench, "Where the model runs", "OpenAI")
    assert workbench.multiselect[0].value == ["json"]


@pytest.mark.slow
def test_portfolio_stores_an_upload_and_counts_its_outcomes():
    upload(workbench := opened_at("data"), loans())
    press(workbench, "Use this file")
    assert f"300 loans: {loans()['default'].sum()} bad" in shown_text(workbench)


@pytest.mark.slow
def test_new_run_gives_the_librarys_auc(stocked, work_at_once):
    enter(workbench := opened_at("runs", "New run"), "Scorers", ["logistic"])
    press(workbench, "Start the run")
    assert f"has an AUC of {stocked['run'].summary()['scorers']['logistic']['auc']:.3f}" in shown_text(workbench)


@pytest.mark.slow
def test_runs_opens_the_chosen_one(stocked):
    enter(workbench := opened_at("runs"), "Study", stocked["curve"].id)
    press(workbench, "Open")
    assert f"{stocked['curve'].summary()['curve'][1]['auc']:.3f}" in shown_text(workbench)


@pytest.mark.slow
def test_the_scorecard_page_shows_the_chosen_scorers_grades(stocked):
    enter(workbench := opened_at("scorecard", "Grades"), "Scorer", "lightgbm")
    pds = stocked["run"].predictions()["lightgbm"]
    riskiest = shown_table(workbench.dataframe[0]).iloc[-1]
    assert riskiest[["grade", "n", "mean_pd"]].tolist() == ["G", str((pds > 0.5).sum()), f"{pds[pds > 0.5].mean():.1%}"]


@pytest.mark.slow
def test_comparison_cross_validates(stocked, work_at_once):
    run = creditbench.run(portfolio_of(), scorers="logistic")
    press(workbench := opened_at("compare", "Ranking", ["robustness"]), "Cross-validate", ["robustness"])
    assert f"25,{run.summary()['cross_validation'][0]['auc_mean']:.3f}" in shown_text(drawn(workbench, ["robustness"]))


@pytest.mark.slow
def test_fairness_gives_each_groups_auc(stocked):
    enter(workbench := opened_at("compare", "Subgroups"), "Scorer", "logistic")
    enter(workbench, "Group by", "housing")
    scores = stocked["run"].predictions().join(loans(400)["housing"], on="row").query("housing == 'rent'")
    assert f"{roc_auc_score(scores['bad'], scores['logistic']):.3f}" in shown_text(workbench)


def test_drivers_names_the_column_that_makes_the_risk(stocked):
    enter(workbench := opened_at("compare", "Drivers"), "Scorer", "logistic")
    assert "Logistic regression relies most on income" in shown_text(workbench)
    assert "for 80 of 80 test applicants" in shown_text(workbench)


def test_rationales_shows_the_chosen_applicants_pd(stocked):
    chosen = stocked["run"].predictions().iloc[3]
    enter(workbench := opened_at("compare", "Rationales"), "The rationale of any test applicant", chosen["row"])
    assert f"The LLM's PD is {chosen['llm']:.1%}" in shown_text(workbench)


@pytest.mark.slow
def test_ablations_makes_the_winner_a_run(stocked, work_at_once):
    summary = stocked["ablation"].summary()
    workbench = opened_at("prompts")
    assert summary["verdict"] in re.sub("<[^>]*>", "", shown_text(workbench))
    press(workbench, "Make the winner a run")
    won = next(cell for cell in summary["cells"] if cell["cell"] == summary["winner"])
    assert f"On 20 applicants its AUC is {won['auc']:.2f}" in shown_text(workbench)


@pytest.mark.slow
def test_prompt_variants_saves_and_previews(stocked):
    enter(workbench := opened_at("prompts", "Variants"), "Start from", "shap")
    enter(workbench, "Name", "ours")
    press(workbench, "Save")
    assert creditbench.prompt(portfolio_of(loans(400)), prompt="ours", serialization="json")[0][
        "content"
    ] in shown_text(workbench)


def test_outside_scores_evaluates_a_column(stocked, work_at_once):
    enter(workbench := opened_at("runs", "Outside scores"), "Scores where higher is riskier", ["amount"])
    press(workbench, "Evaluate")
    assert f"{roc_auc_score(loans(400)['default'], loans(400)['amount']):.3f}" in shown_text(workbench)


def test_scorecard_rescales_its_points(stocked):
    workbench = opened_at("scorecard", scorer="scorecard")
    enter(workbench, "Base score", 700)
    base_at_600 = scorecard_of(study_of(stocked["run"])).card_.base
    assert f"every applicant,{base_at_600 + 100:.1f}" in shown_text(workbench)


@pytest.mark.slow
def test_applicant_scores_the_form_as_a_file_would_be(stocked):
    enter(workbench := opened_at("lend"), "Scorer", "logistic")
    control(workbench, "income").set_value(1500.0)
    press(workbench, "Score")
    applicant = loans(400).iloc[[stocked["run"].predictions()["row"][0]]].assign(income=1500)
    assert f"gives a PD of {stocked['run'].score(applicant, 'logistic')['pd'][0]:.1%}" in shown_text(workbench)


@pytest.mark.slow
def test_monitoring_gives_the_librarys_psi(stocked):
    enter(workbench := opened_at("lend", "Monitoring"), "Scorer", "logistic")
    upload(workbench, loans(200, 1))
    press(workbench, "Make the pack")
    assert f"PSI {stocked['run'].monitor(loans(200, 1), 'logistic')['score_psi']:.3f}" in shown_text(workbench)


@pytest.mark.slow
def test_the_papers_lead_with_the_reports_recommendation(stocked, cli_json, tmp_path):
    stocked["run"].choose_cutoff("lightgbm", cutoff=0.3)
    printed = cli_json("report", stocked["run"].id, "--scorer", "lightgbm", "--out", tmp_path / "report.html")
    workbench = opened_at("lend", "Exports and papers", scorer="lightgbm")
    assert printed["recommendation"] in shown_text(workbench)
    press(workbench, "Check and prepare it")
    assert "synthetic test cases with SQLite" in shown_text(workbench)


@pytest.mark.slow
def test_a_policy_with_a_rule_is_frozen_and_its_decision_overridden(stocked):
    enter(workbench := opened_at("lend", "Policy", scorer="logistic"), "Choose by", "fixed")
    enter(workbench, "Approve below a PD of, %", 25.0)
    press(workbench, "Use this cut-off")
    control(workbench, "Reason for the applicant").set_value("Long loan")
    control(workbench, "Decline when").set_value("term > 40")
    press(workbench, "Add the rule to decline")
    control(go_to(workbench, "lend", "Versions"), "Name").set_value("personal")
    press(workbench, "Freeze")
    upload(go_to(workbench, "lend", "A file"), loans(5, 1).assign(term=48))
    press(workbench, "Score and log")
    assert "5 declined" in shown_text(workbench)
    assert "personal@1" in shown_text(workbench)
    control(workbench, "Row").set_value(2)
    control(workbench, "Reason").set_value("A guarantor")
    press(workbench, "Override")
    assert "decline,approve,A guarantor" in shown_text(workbench)


@pytest.mark.slow
def test_two_tabs_share_no_study(stocked):
    first, second = (opened_at("compare").session_state["open studies"][stocked["run"].id] for _ in range(2))
    assert first.llms is not second.llms
    assert first.loans is second.loans


@pytest.mark.slow
def test_the_cut_off_screen_guesses_no_amount_and_clears_a_true_rate(stocked):
    stocked["run"].choose_cutoff("hybrid", gain=0.15, loss=0.6, true_default_rate=0.05)
    workbench = opened_at("lend", "Policy")
    assert "with every loan of the same amount" in shown_text(workbench)
    enter(workbench, "True default rate, %", None)
    press(workbench, "Use this cut-off")
    assert Store().lending.policy(stocked["run"].id, "hybrid")["true_default_rate"] is None


@pytest.mark.slow
def test_an_applicant_is_logged_once_under_their_reference(stocked):
    enter(workbench := opened_at("lend"), "Scorer", "logistic")
    control(workbench, "Reference").set_value("A-17")
    press(workbench, "Score")
    press(workbench, "Score")
    (logged,) = Store().lending.batches(stocked["run"].id)
    assert logged["source"] == Store().lending.batch(logged["id"])["application reference"][0] == "A-17"


@pytest.mark.slow
def test_the_ml_decision_is_made_and_logged_before_the_llm_is_asked(endpoint):
    run = creditbench.run(portfolio_of(), scorers="logistic,llm", test_rows=2, **endpoint.options)
    workbench, logged_by_then = opened_at("lend"), []
    endpoint.behave = lambda body, tries: logged_by_then.append(len(Store().lending.batches(run.id)))
    control(workbench, "income").set_value(1234.0)
    press(workbench, "Score")
    assert logged_by_then == [1]


@pytest.mark.slow
def test_a_budget_of_one_thousand_is_typed_with_its_comma(no_worker):
    creditbench.run(portfolio_of(loans(1500)), scorers="logistic")
    enter(workbench := opened_at("prompts", "Learning curves"), "Scorers", ["logistic"])
    enter(workbench, "Budgets of labels", "1,000")
    press(workbench, "Draw the curve")
    assert newest_study().settings.budgets == (1000,)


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
