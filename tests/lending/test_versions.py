"""Frozen versions: what they keep, their log, and their way into another store."""

import json

import jsonschema
import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta

import creditbench
from creditbench import InputError, Model
from creditbench.lending.version import VersionFile
from tests.books import ROOT, loans, portfolio_of, with_cutoff
from tests.stores import fitted_once

SCHEMA = ROOT / "docs" / "model.schema.json"
POLICY = {"cutoff": 0.3, "decline_when": "Too many arrears=previous_late >= 3", "reason": "income=Ingresos: {value}"}


@fitted_once
def run():
    fitted = creditbench.run(portfolio_of(loans(600), derive="burden=amount/income"), scorers="woe,lightgbm,deny-all")
    for scorer in ("woe", "lightgbm"):
        fitted.choose_cutoff(scorer, **POLICY)
    return fitted


@pytest.fixture
def file(tmp_path):
    loans(300, seed=1).to_csv(tmp_path / "new.csv", index=False)
    return tmp_path / "new.csv"


def results(scored):
    return scored.drop(columns="model")


@pytest.mark.parametrize("scorer", ["woe", "lightgbm"])
@pytest.mark.slow
def test_a_version_outlives_its_policy_its_run_and_its_store(run, scorer, file, cli, cli_json, tmp_path, monkeypatch):
    before = run.score(file, scorer)
    assert cli_json("freeze", run.id, "--scorer", scorer, "--name", "personal")["model"] == "personal@1"
    run.choose_cutoff(scorer, cutoff=0.05)
    assert run.score(file, scorer)["model"][0] != before["model"][0]
    cli("delete", run.id, "--portfolio", "--yes")
    frozen = Model("personal@1").score(file)
    pd.testing.assert_frame_equal(results(frozen), results(before), check_exact=True)
    assert set(frozen["model"]) == {"personal@1"}

    cli_json("export", "personal@1", "--out", exported := tmp_path / "model.json")
    jsonschema.validate(json.loads(exported.read_bytes()), json.loads(SCHEMA.read_bytes()))
    assert "L0-0" not in exported.read_text("utf-8")
    monkeypatch.setenv("CREDITBENCH_HOME", str(tmp_path / "empty"))
    assert [cli_json("import", exported)["model"] for _ in range(2)] == ["personal@1"] * 2
    pd.testing.assert_frame_equal(Model("personal@1").score(file), frozen, check_exact=True)


def test_the_published_schema_is_the_formats_own():
    assert json.loads(SCHEMA.read_bytes()) == VersionFile.model_json_schema()


@pytest.mark.slow
def test_a_number_is_never_given_to_another_model(run, cli, cli_json, tmp_path, monkeypatch):
    run.freeze("woe", "p").export(exported := tmp_path / "p.json", "json")
    cli("delete", "p@1", "--yes")
    assert run.freeze("lightgbm", "p").name == "p@2"
    assert "p@2" in cli("score", "p", exported, "--out", tmp_path / "x.csv").stderr
    monkeypatch.setenv("CREDITBENCH_HOME", str(tmp_path / "other"))
    with_cutoff(creditbench.run(portfolio_of(), scorers="logistic")).freeze("logistic", "p")
    assert "another model" in cli("import", exported).stderr
    assert cli_json("import", exported, "--name", "p")["model"] == "p@2"


def test_what_cannot_be_frozen_exported_or_imported_is_refused_with_the_reason(run, cli, tmp_path):
    assert "yardstick" in cli("freeze", run.id, "--scorer", "deny-all", "--name", "x").stderr
    assert "cannot name" in cli("freeze", run.id, "--scorer", "woe", "--name", "x@1").stderr
    assert "Only a card" in cli("export", run.id, "--scorer", "lightgbm", "--out", tmp_path / "m.pmml").stderr
    assert not list(tmp_path.glob("m.*"))
    run.freeze("woe", "x").export(exported := tmp_path / "m.json", "json")
    text = exported.read_text("utf-8")
    for changed, cause in (
        (text.replace('"cutoff": 0.3', '"cutoff": 0.9'), "has been changed"),
        (text[:99], "not a model"),
    ):
        exported.write_text(changed, "utf-8")
        assert cause in cli("import", exported).stderr


def test_an_export_that_differs_from_the_model_is_not_written(run, tmp_path, monkeypatch):
    monkeypatch.setattr("creditbench.exports.sql._case", lambda *parts: "1")
    with pytest.raises(InputError, match="does not equal the model"):
        run.freeze("woe", "x").export(tmp_path / "m.sql", "sql")
    assert not (tmp_path / "m.sql").exists()


def test_rules_only_make_decisions_stricter_and_a_blank_refers(run):
    run.choose_cutoff("woe", cutoff=1, refer_when="Large=amount > 20000 OR sex IS NULL AND income > 0")
    ordinary = loans(1).assign(income=3000, amount=4000, previous_late=0).iloc[[0] * 4].reset_index(drop=True)
    changed = ordinary.assign(previous_late=[0, 3, 0, 0], amount=[4000, 4000, 21000, 4000], sex=["male"] * 3 + [None])
    changed.loc[3, "income"] = None
    scored = run.score(changed, "woe")
    assert scored["decision"].tolist() == ["approve", "decline", "refer", "refer"]
    assert scored.loc[1, ["reason_1", "code_1"]].tolist() == ["Too many arrears", "K01"]
    assert "unchecked" in scored["flags"][3]
    assert "protected column 'sex'" in run.choose_cutoff("woe")["warnings"][-1]
    assert run.choose_cutoff("woe", decline_when="none", refer_when="none")["policy"]["rules"] == []


def test_the_master_scale_counts_and_tests_each_grade(run):
    grades = run.choose_cutoff("woe", grades="low=0.2,high=1")["grades"]
    tested = run.predictions()
    low = tested[tested["woe"] <= 0.2]
    bad = loans(600)["default"][low["row"]].sum()
    assert (grades[0]["grade"], grades[0]["n"], grades[0]["bad"]) == ("low", len(low), bad)
    assert grades[0]["jeffreys_p"] == pytest.approx(beta.cdf(low["woe"].mean(), bad + 0.5, len(low) - bad + 0.5))
    with pytest.raises(InputError, match="must rise"):
        run.choose_cutoff("woe", grades="a=0.5,b=0.2,c=1")


@pytest.mark.parametrize("scorer", ["woe", "lightgbm"])
def test_one_applicant_gets_what_a_batch_gives(run, scorer):
    model, table = run.freeze(scorer, "quick"), loans(40, seed=2).astype(object)
    table.loc[0, "housing"], table.loc[1, "amount"], table.loc[2, "amount"] = "boat", "unreadable", "5000"
    scored = model.score(table)
    one_by_one = pd.DataFrame(model.decide(record, log=False) for record in table.to_dict("records"))
    pd.testing.assert_frame_equal(one_by_one, scored[list(one_by_one)], check_dtype=False, atol=1e-9)
    assert scored.filter(like="reason").stack().str.startswith("Ingresos: ").any()


def test_an_override_needs_a_reason_and_the_log_keeps_both_decisions(run, file, cli, cli_json, tmp_path):
    model = run.freeze("woe", "p")
    batch = cli_json("score", "p@1", file, "--out", tmp_path / "scored.csv")["batch"]
    row = int((pd.read_csv(tmp_path / "scored.csv")["decision"] == "decline").argmax())
    flags = ["override", batch, "--row", row, "--decision", "approve", "--by", "desk 2", "--reason"]
    assert "needs a reason" in cli(*flags, " ").stderr
    for _ in range(2):
        cli_json(*flags, "=guarantor")
    logged = cli_json("log", "p@1", "--batch", batch, "--out", tmp_path / "log.csv")
    assert len(logged["overrides"]) == logged["batches"][0]["overridden"] == 1
    kept = pd.read_csv(tmp_path / "log.csv").iloc[row]
    assert kept[["model", "decision", "final_decision", "override_reason"]].tolist() == [
        "p@1",
        "decline",
        "approve",
        "'=guarantor",
    ]
    assert model.monitor(file)["overrides"]["declines_approved"] == 1


@pytest.mark.slow
def test_two_versions_swap_the_applicants_that_their_scored_files_differ_on(run, file, cli_json):
    first, second = (run.freeze(scorer, "p").score(file)["decision"] == "approve" for scorer in ("woe", "lightgbm"))
    sets = {each["set"]: each for each in cli_json("compare", "p@1", "p@2", file)["sets"]}
    assert (sets["swapped in"]["n"], sets["swapped out"]["n"]) == ((~first & second).sum(), (first & ~second).sum())
    assert sets["swapped in"]["bad_rate"] == pytest.approx(loans(300, seed=1)["default"][~first & second].mean())


def test_a_pack_judges_only_old_loans_on_the_frozen_bins_and_is_kept(run, cli_json):
    model, later = run.freeze("woe", "p"), loans(600, seed=3).assign(opened=["2024-01-15", "2024-09-15"] * 300)
    for _ in range(2):
        pack = model.monitor(later, window_months=6, as_of="2024-12-31")
    old = model.score(later)[::2]
    assert [month["labelled"] for month in pack["months"]] == [300, 0]
    assert "300 loans" in pack["warnings"][0]
    assert {g["grade"]: g["bad"] for g in pack["grades"]} == old.astype({"default": int}).groupby("grade")[
        "default"
    ].sum().to_dict()
    assert pack["performance"]["expected_bad"] == pytest.approx(old["pd"].sum())
    shares = pd.DataFrame(row for row in pack["bins"] if row["name"] == pack["features"][0]["name"])
    by_hand = ((shares["share_now"] - shares["share_then"]) * np.log(shares["share_now"] / shares["share_then"])).sum()
    assert pack["features"][0]["psi"] == pytest.approx(by_hand)
    model.monitor(later.drop(columns="default"), period="2025-01")
    assert [each["period"] for each in cli_json("log", "p@1")["packs"]] == ["2024-12", "2025-01"]
