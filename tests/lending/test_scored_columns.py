"""A result keeps its name, and an input of the same name is neither lost nor confused with it."""

import sqlite3
from contextlib import closing

import pandas as pd
import pytest

import creditbench
from creditbench import InputError
from creditbench.store.store import Store
from tests.books import loans, portfolio_of, with_cutoff


def with_bureau_score(rows, seed=0):
    return loans(rows, seed).rename(columns={"amount": "score"})


@pytest.fixture
def model():
    run = creditbench.run(portfolio_of(with_bureau_score(300)), scorers="logistic")
    return with_cutoff(run).freeze("logistic", "personal")


def test_an_input_that_is_named_like_a_result_gets_the_suffix(model):
    applicants = with_bureau_score(10, 1).assign(grade="B+", model="Corolla", model_input="typed")
    scored = model.score(applicants)
    assert scored.columns.is_unique
    assert scored["score_input"].astype(float).tolist() == applicants["score"].tolist()
    assert scored["score"].between(400, 800).all()
    first = scored.iloc[0]
    assert first["grade_input"] == "B+"
    assert first[["model", "model_input", "model_input_input"]].tolist() == ["personal@1", "typed", "Corolla"]


def test_a_scored_file_is_read_by_its_inputs_and_not_by_its_results(model):
    scored = model.score(with_bureau_score(10, 1))
    again = model.score(scored)
    assert again["pd"].tolist() == scored["pd"].tolist()
    record = with_bureau_score(10, 1).iloc[0].to_dict()
    record |= {"score_input": record["score"], **model.decide(record)}
    assert model.decide(record)["pd"] == pytest.approx(scored["pd"][0])
    with pytest.raises(InputError, match="scored before"):
        model.score(again)


def test_overrides_and_comparisons_keep_an_input_of_their_names(model, cli_json, tmp_path):
    file, out = tmp_path / "applicants.csv", tmp_path / "out.csv"
    with_bureau_score(10, 1).assign(final_decision="ours", swap="ours").to_csv(file, index=False)
    batch = cli_json("score", model.name, file, "--out", out)["batch"]
    other = "decline" if pd.read_csv(out)["decision"][0] == "approve" else "approve"
    cli_json("override", batch, "--row", 0, "--decision", other, "--reason", "Known to us")
    cli_json("log", model.name, "--batch", batch, "--out", out)
    assert pd.read_csv(out).loc[0, ["final_decision", "final_decision_input"]].tolist() == [other, "ours"]

    cli_json("compare", model.name, model.name, file, "--out", out)
    compared = pd.read_csv(out)
    assert set(compared["swap_input"]) == {"ours"}
    assert "ours" not in set(compared["swap"])


def test_a_query_gives_the_suffix_to_a_key_that_is_named_like_a_result(model, tmp_path):
    applicants = with_bureau_score(10, 1)
    model.export(tmp_path / "model.sql", "sql", dialect="sqlite", key="score")
    with closing(sqlite3.connect(":memory:")) as connection:
        applicants.to_sql("applicants", connection)
        found = pd.read_sql((tmp_path / "model.sql").read_text(encoding="utf-8"), connection)
    assert found["score_input"].tolist() == applicants["score"].tolist()
    assert found["score"].tolist() == pytest.approx(model.score(applicants)["score"].tolist(), abs=1e-3)


def test_a_batch_that_was_logged_with_the_prefix_is_read_with_the_suffix(model):
    scored = model.score(with_bureau_score(10, 1))
    as_release_2_logged_it = scored.rename(columns={"score": "creditbench_score", "score_input": "score"})
    log = Store().lending
    batch = log.log(model.name, "logistic", "old.csv", {}, as_release_2_logged_it)
    pd.testing.assert_frame_equal(log.batch(batch), scored)
