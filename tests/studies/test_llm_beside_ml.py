"""What an analyst gets of the LLM: early scores, more rows, a rationale for anyone, and advice."""

import json
import re
from zlib import crc32

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import creditbench
from creditbench.explain.rationales import RationaleAudit
from creditbench.metrics.estimate import Estimate
from creditbench.studies.results.explanations import rationale_table
from creditbench.studies.results.llm_value import LLMValue, matching_curve
from tests.books import loans, portfolio_of, study_of
from tests.fake_endpoint import completion, error, sensible_pd


@pytest.mark.slow
def test_the_first_scores_are_stored_while_the_rest_are_pending(endpoint):
    endpoint.behave = lambda body, tries: error(401, "no") if len(endpoint.requests) > 35 else None
    with pytest.raises(creditbench.StoppedError):
        creditbench.run(portfolio_of(), scorers="logistic,llm", concurrency=1, **endpoint.options)
    run = creditbench.Run(creditbench.runs()[0]["run"])
    early, summary = run.predictions()["llm"].dropna(), run.summary()
    assert (summary["scorers"]["llm"]["n"], summary["llm_value"]["n"], summary["scorers"]["logistic"]["n"]) == (
        30,
        30,
        60,
    )
    assert "not yet scored 30 of the 60" in " ".join(summary["warnings"])
    endpoint.behave = lambda body, tries: None
    assert run.resume().summary()["llm"]["calls"] == 25
    assert run.predictions()["llm"].notna().all()
    assert run.predictions()["llm"][early.index].equals(early)


@pytest.mark.slow
def test_more_test_rows_cost_only_the_new_ones(endpoint, cli_json):
    first = creditbench.run(portfolio_of(), scorers="logistic,llm", test_rows=20, **endpoint.options)
    more = cli_json("refit", first.id, "--test-rows", 50)
    assert (more["scorers"]["llm"]["n"], more["llm"]["calls"], more["llm"]["cached"]) == (50, 30, 20)


@pytest.mark.parametrize("options", [{}, {"mode": "likelihood"}, {"mode": "likelihood", "serialization": "words"}])
def test_any_test_row_gets_a_rationale_once(endpoint, cli, cli_json, options):
    run = creditbench.run(portfolio_of(), scorers="llm", test_rows=9, **options, **endpoint.options)
    found, row = cli_json("rationale", run.id, "--row", 7), run.predictions().iloc[7]
    assert (found["pd"], found["row"], found["rationale"]) == (row["llm"], row["row"], "The income decides it.")
    assert (found["mentions"], found["flags"]) == (["income"], [])
    calls = len(endpoint.requests)
    assert run.rationale(7) == found
    assert len(endpoint.requests) == calls
    assert row["row"] in rationale_table(study_of(run))["row"].tolist()
    assert "no test row 9" in cli("rationale", run.id, "--row", 9).stderr


@pytest.mark.slow
def test_a_rationale_is_asked_for_with_the_applicants_values_and_the_side_of_the_shown_pd(endpoint):
    run = creditbench.run(portfolio_of(), scorers="llm", mode="likelihood", serialization="words", **endpoint.options)
    table = run.predictions()
    for position, side in ((table["llm"].idxmin(), "safer"), (table["llm"].idxmax(), "riskier")):
        run.rationale(position)
        request = endpoint.requests[-1]["messages"][-1]["content"]
        assert f"{side} than average" in request
        assert f"({loans()['income'][table['row'][position]]:.0f})" in request


def test_a_failed_rationale_is_an_error_and_is_not_kept(endpoint):
    run = creditbench.run(portfolio_of(), scorers="llm", mode="likelihood", test_rows=2, retries=0, **endpoint.options)
    endpoint.behave = lambda body, tries: error(500, "oops")
    with pytest.raises(creditbench.StoppedError, match="wrote no text"):
        run.rationale(0)
    assert rationale_table(study_of(run)).empty


@pytest.mark.parametrize(
    ("text", "flag"),
    [
        ("They have a low income and rent.", None),
        ("They rent.", None),
        ("They have a high income.", "misstates the income"),
        ("Their income is very high.", "misstates the income"),
        ("They seem nice.", "cites nothing"),
    ],
)
def test_a_rationale_must_cite_the_record_as_it_is(text, flag):
    audit = RationaleAudit(portfolio_of().schema.features)
    flags = audit.grounding_flags(text, pd.Series({"housing": "rent"}), {"income": "very low"})
    assert [flag in str(found) for found in flags] == ([True] if flag else [])


@pytest.mark.parametrize(
    ("low", "high", "code"),
    [(0.01, 0.1, "llm-better"), (-0.2, -0.01, "llm-worse"), (-0.2, 0.004, "llm-no-better"), (-0.2, 0.02, "llm-level")],
)
def test_the_advice_goes_as_far_as_the_interval_of_the_difference_allows(low, high, code):
    area, nothing = Estimate(0.7, 0.6, 0.8), Estimate(0, -0.02, 0.02)
    difference = Estimate((low + high) / 2, low, high)
    advice = LLMValue(200, area, "logistic", area, difference, 0.2, nothing, 0, 1.0, 0.0, None, None).advice
    headline, *_ = advice.params.get("sentences", [advice])
    assert headline.code == code


@pytest.mark.slow
def test_the_advice_follows_from_its_figures(endpoint):
    endpoint.delay = 0.01
    options = {"price_in": 1, "price_out": 10, "score_training": True, **endpoint.options}
    # It guesses from a checksum of the prompt, and so knows nothing.
    endpoint.behave = lambda body, tries: completion(
        json.dumps({"default_probability": crc32(str(body).encode()) / 2**32})
    )
    run = creditbench.run(portfolio_of(loans(1500)), scorers="logistic,lightgbm,llm", **options)
    value, table = run.summary()["llm_value"], run.predictions()
    areas = {name: roc_auc_score(table["bad"], table[name]) for name in ("logistic", "lightgbm", "llm")}
    assert value["best_ml_auc"] == pytest.approx(max(areas["logistic"], areas["lightgbm"]))
    assert value["auc_difference"] == pytest.approx(areas["llm"] - areas[value["best_ml"]])
    assert value["auc_difference_ci"][1] < 0
    assert value["added_auc_ci"][0] < 0
    assert abs(value["added_auc"]) < 0.02
    assert value["verdict"].startswith("On this book, score with ML")
    assert value["blend_rows"] == 200
    assert value["cost_per_1000"] == pytest.approx(1000 * (200 * 1 + 20 * 10) / 1e6)
    assert "$0.40" in value["verdict"]
    assert value["seconds_per_1000"] >= 1000 * 0.01 / 8
    assert value["crossover"] is None
    curve = creditbench.curve(
        portfolio_of(loans(1500)),
        scorers="logistic,llm",
        budgets="0,10,all",
        repeats=2,
        max_shots=0,
        **endpoint.options,
    )
    assert curve.summary()["verdict"] in run.summary()["llm_value"]["verdict"]


@pytest.mark.slow
def test_an_llm_that_knows_more_than_the_columns_is_shown_to_add(endpoint):
    table = loans(1500)
    outcomes = dict(zip(zip(table["amount"], table["term"], strict=True), table["default"], strict=True))

    def insider(body, tries):
        record = json.loads(re.search(r"\{.*\}", body["messages"][-1]["content"])[0])
        pd_value = 0.3 * sensible_pd(body) + 0.6 * outcomes[record["amount"], record["term"]]
        return completion(json.dumps({"default_probability": pd_value}))

    endpoint.behave = insider
    value = creditbench.run(portfolio_of(table), scorers="logistic,llm", **endpoint.options).summary()["llm_value"]
    assert value["added_auc_ci"][0] > 0
    assert "worth using" in value["verdict"]
    assert "unknown" in value["verdict"]


@pytest.mark.slow
def test_the_verdict_quotes_only_a_curve_with_its_own_prompt(endpoint):
    options = {"scorers": "llm", "test_rows": 6, **endpoint.options}
    curve = creditbench.curve(portfolio_of(), budgets="0", prompt="expert", **options)

    def quoted(portfolio=None, **changes):
        run = creditbench.run(portfolio or portfolio_of(), **options | {"prompt": "expert"} | changes)
        return matching_curve(study_of(run))

    assert quoted(shots=2, concurrency=2) == curve.id
    assert quoted(prompt="neutral") is None
    assert quoted(serialization="list") is None
    assert quoted(mode="likelihood") is None
    assert quoted(drop=["term"]) is None
    assert quoted(portfolio_of(dictionary=b"column,label\nterm,months to repay")) is None
