import json

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import creditbench
from creditbench import InputError
from creditbench.assets import load_toml
from creditbench.estimators.logistic import Logistic
from creditbench.studies.results.ablation_results import AblationResults
from tests.books import loans, portfolio_of, study_of
from tests.fake_endpoint import completion, sensible_pd


@pytest.mark.slow
def test_a_grid_grows_and_its_winner_runs_without_a_repeated_call(endpoint, cli_json):
    arguments = [
        "ablate",
        "sample:german",
        "--prompts",
        "neutral,shap",
        "--shots",
        "0,2",
        "--repeats",
        2,
        "--test-rows",
        10,
        *endpoint.flags,
    ]
    planned = cli_json(*arguments, "--dry-run")["plan"]
    assert not endpoint.requests
    assert not creditbench.runs()
    first = cli_json(*arguments)
    assert planned["calls"] == first["llm"]["calls"] == len(endpoint.requests) == 2 * 3 * 20
    assert [cell["flip_rate"] is None for cell in first["cells"]] == [True, False, True, False]
    grown = cli_json("resume", first["run"], "--serializations", "list")
    assert len(grown["cells"]) == 8
    assert grown["llm"]["calls"] == 120
    assert cli_json("refit", first["run"])["llm"]["calls"] == 0


def test_a_cells_label_agrees_with_its_number_of_shots(endpoint):
    options = {"prompts": "neutral", "shots": "0,1,2", "repeats": 1, "test_rows": 4, **endpoint.options}
    run = creditbench.ablate(portfolio_of(loans(60)), **options)
    assert [cell["cell"] for cell in run.summary()["cells"]] == ["0 shots", "1 shot", "2 shots"]


@pytest.mark.slow
def test_the_winner_is_picked_on_validation_rows(endpoint):
    portfolio, options = portfolio_of(loans(600)), {"test_rows": 60, **endpoint.options}
    test_records = {creditbench.prompt(portfolio, row, **options)[-1]["content"] for row in range(60)}

    def good_on_one_side_only(body, tries):
        is_right = (body["messages"][-1]["content"] in test_records) == ("Guidance" in body["messages"][0]["content"])
        return completion(json.dumps({"default_probability": sensible_pd(body) if is_right else 1 - sensible_pd(body)}))

    endpoint.behave = good_on_one_side_only
    run = creditbench.ablate(portfolio, prompts="neutral,expert", **options)
    neutral, expert = run.summary()["cells"]
    assert run.summary()["winner"] == "neutral"
    assert expert["auc"] > neutral["auc"]
    (pair,) = run.summary()["pairs"]
    assert pair["delong_p_holm"] < 0.05
    results = AblationResults(study_of(run))
    assert "+Guidance from" in results.prompt_diff("neutral", "expert")
    assert results.effects["effect"].sum() == pytest.approx(0)


def test_a_grid_with_one_long_prompt_makes_no_call(endpoint):
    with pytest.raises(InputError, match="too long"):
        creditbench.ablate(portfolio_of(), shots="0,40", context_tokens=600, **endpoint.options)
    assert not endpoint.requests


@pytest.mark.slow
def test_a_curve_shares_its_draws_and_counts_every_label(endpoint, monkeypatch):
    seen, fit = [], Logistic._fit
    monkeypatch.setattr(Logistic, "_fit", lambda self, sample: seen.append(sample.X) or fit(self, sample))
    options = {"budgets": "0,6,all", "repeats": 2, "max_shots": 6, "test_rows": 20, **endpoint.options}
    summary = creditbench.curve(portfolio_of(), scorers="logistic,llm", **options).summary()
    points = {(point["scorer"], point["labels"]): point["auc"] for point in summary["curve"]}
    assert points["logistic", 0] is None
    assert points["llm", 0] > 0.5
    assert ("logistic", 240) in points
    assert [len(X) for X in seen] == [6, 6, 240]
    assert not seen[0].index.equals(seen[1].index)
    systems = {request["messages"][0]["content"] for request in endpoint.requests}
    assert any(all(f'"amount": {amount:.0f}' in system for amount in seen[0]["amount"]) for system in systems)


@pytest.mark.slow
def test_the_crossover_is_put_in_words(endpoint):
    table = loans(1500).assign(
        default=lambda t: ((t["previous_late"] > 0) & (np.arange(1500) % 3 > 0)) | (t["income"] < 2000)
    )
    run = creditbench.curve(
        portfolio_of(table, bad="true"), scorers="logistic,llm", budgets="2,320", max_shots=0, **endpoint.options
    )
    assert run.summary()["verdict"] == "From about 320 labelled loans, logistic regression ranks better than the LLM."


@pytest.mark.slow
def test_an_ablations_validation_rows_are_stored_and_not_drawn_again(endpoint, monkeypatch):
    run = creditbench.ablate(portfolio_of(), prompts="neutral", test_rows=20, **endpoint.options)
    before = run.summary()["cells"]
    monkeypatch.setattr("creditbench.portfolio.split.stratified_order", lambda strata, *a, **k: np.arange(len(strata)))
    assert run.summary()["cells"] == before


@pytest.mark.slow
def test_an_ablation_and_a_curve_give_their_scores(endpoint):
    ablation = creditbench.ablate(
        portfolio_of(), prompts="neutral", scorers="logistic", test_rows=20, **endpoint.options
    )
    table, summary = ablation.predictions(), ablation.summary()
    assert roc_auc_score(table["bad"], table["neutral"]) == pytest.approx(summary["cells"][0]["auc"])
    assert roc_auc_score(table["bad"], table["logistic"]) == pytest.approx(summary["scorers"]["logistic"]["auc"])
    curve = creditbench.curve(portfolio_of(), scorers="logistic", budgets="20", repeats=2)
    table = curve.predictions()
    areas = [roc_auc_score(table["bad"], table[f"logistic, 20 labels, draw {draw}"]) for draw in (1, 2)]
    assert np.mean(areas) == pytest.approx(curve.summary()["curve"][0]["auc"])


@pytest.mark.slow
def test_stored_prompts_keep_their_wording_when_the_products_changes(endpoint, monkeypatch):
    options = {"test_rows": 4, "mode": "likelihood", **endpoint.options}
    run = creditbench.run(portfolio_of(), scorers="llm", **options)
    ablation = creditbench.ablate(portfolio_of(), prompts="neutral,expert", **options)
    wording = load_toml("prompts/applicant.toml")
    monkeypatch.setitem(wording, "data_notice", "Reworded.")
    monkeypatch.setitem(wording["rationale"], "request", "Reworded.")
    run.rationale(0)
    assert "Reworded" not in json.dumps(endpoint.requests[-1])
    assert "Reworded" not in AblationResults(study_of(ablation)).prompt_diff("neutral", "expert")
