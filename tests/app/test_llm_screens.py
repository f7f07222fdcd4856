"""What the screens say about an LLM's work is true of the study that they show."""

import pytest

import creditbench
from creditbench.app.charts.experiments import learning_curve
from creditbench.store.store import Store
from creditbench.studies.results.curve_results import curve_table
from creditbench.studies.results.llm_setup import language_model
from tests.books import loans, portfolio_of, study_of
from tests.fake_endpoint import completion
from tests.screens import enter, go_to, opened_at, press, shown_text
from tests.wording import says


def test_the_llms_line_ends_at_the_labels_that_it_saw(endpoint):
    options = {"budgets": "4,20,all", "max_shots": 6, "repeats": 1, "test_rows": 10, **endpoint.options}
    curve = creditbench.curve(portfolio_of(), scorers="logistic,llm", **options)
    table = curve_table(study_of(curve))
    assert table.groupby("scorer")["labels_used"].agg(list).to_dict() == {"llm": [4, 6, 6], "logistic": [4, 20, 240]}
    assert says(curve.summary()["warnings"], "llm-fewer-labels", labels=6)
    chart = learning_curve(table)
    (line,) = (trace for trace in chart.data if trace.name == "LLM" and trace.mode == "lines+markers")
    assert [chart.layout.xaxis.ticktext[x] for x in line.x] == ["4", "6"]


@pytest.mark.slow
def test_compare_names_the_model_and_prompt_above_its_views(stocked):
    workbench = opened_at("compare", "Reliability")
    assert shown_text(workbench).count("The LLM is fake, with the neutral prompt in the form json") == 1
    assert shown_text(go_to(workbench, "compare", "Verdict")).count("The LLM is fake") == 1


@pytest.mark.slow
def test_the_model_behind_a_card_is_named_too(endpoint):
    run = creditbench.run(portfolio_of(), scorers="scorecard", **endpoint.options)
    assert says(str(language_model(study_of(run))), "llm-for-cards", model="fake")


@pytest.mark.slow
def test_a_rationale_shows_its_applicant_and_an_error_names_the_chosen_row(endpoint):
    options = {"scorers": "llm", "test_rows": 6, "retries": 0, "concurrency": 1, **endpoint.options}
    endpoint.behave = lambda body, tries: completion("no") if len(endpoint.requests) == 3 else None
    run = creditbench.run(portfolio_of(), **options)
    pds = run.predictions().set_index("row")["llm"]
    scored, (failed,) = pds.first_valid_index(), pds.index[pds.isna()]
    workbench = opened_at("compare", "Rationales")
    enter(workbench, "The rationale of any test applicant", int(scored))
    assert f"Row {scored} has " in shown_text(workbench)
    assert f"amount: {loans()['amount'][scored]:.0f};" in shown_text(workbench)
    enter(workbench, "The rationale of any test applicant", int(failed))
    assert f"The LLM has not scored row {failed} of the file. Resume" in shown_text(workbench)


@pytest.mark.usefixtures("work_at_once")
@pytest.mark.slow
def test_growing_the_grid_scores_an_edited_variant_beside_the_old_one(endpoint):
    Store().variants.save("ours", "Be strict.")
    options = {"scorers": "random", "test_rows": 6, "validation_rows": 6, **endpoint.options}
    ablation = creditbench.ablate(portfolio_of(), prompts="ours", **options)
    before = ablation.predictions()["ours"]
    Store().variants.save("ours", "Be lenient.")
    assert ablation.resume().summary()["llm"]["calls"] == 0
    workbench = opened_at("prompts", "Ablations", ["grow"])
    assert "the new text is added as “ours (2)”" in shown_text(workbench)
    press(workbench, "Run the new cells", ["grow"])
    assert study_of(ablation).settings.templates == {"ours": "Be strict.", "ours (2)": "Be lenient."}
    assert "Be lenient." in endpoint.requests[-1]["messages"][0]["content"]
    grown = creditbench.Run(ablation.id)
    assert grown.predictions()["ours"].equals(before)
    assert grown.resume(prompts="ours").summary()["llm"]["calls"] == 0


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
