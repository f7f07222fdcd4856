"""What each release stored or exported opens whole, with the figures and decisions that the release itself gave."""

import gzip
import json
import shutil
from itertools import product

import numpy as np
import pandas as pd
import pytest

import creditbench
from creditbench.store.store import Store
from tests.books import ROOT, study_of

FIXTURES = ROOT / "tests" / "fixtures"
RELEASES = ["1.0.0", "2.0.0"]
LEARNED_IN_RELEASE_1 = [
    "logistic",
    "lightgbm",
    "lightgbm-fixed",
    "xgboost",
    "hist-gb",
    "random-forest",
    "scorecard",
    "hybrid",
]
LEARNED = {"1.0.0": LEARNED_IN_RELEASE_1, "2.0.0": [*LEARNED_IN_RELEASE_1, "woe", "short-card"]}
# Release 2 changed how these are worked out for a subgroup.
REDEFINED_AFTER_RELEASE_1 = {"impact_ratio", "impact_ratio_ci", "auc_gap_ci"}
# An ablation's cells no longer have these. Its `pairs` and `seconds_per_applicant` took their place.
GONE_FROM_CELLS = {"delong_p", "delong_p_holm", "seconds_per_call"}
DECIDED = ("decision", "grade", "reason_1", "reason_2", "code_1", "code_2")


def unpacked(archive, home):
    """Put the archive's store in place, and return what its release printed for each study, by id."""
    shutil.unpack_archive(FIXTURES / f"{archive}.zip", home)
    if (home / "figures.json").exists():
        return json.loads((home / "figures.json").read_bytes())
    return json.loads(gzip.decompress((FIXTURES / f"figures-of-{archive}.json.gz").read_bytes()))


def largest_run(figures):
    """The run with the most scorers."""
    runs = [key for key, study in figures.items() if study["summary"]["kind"] == "run"]
    return creditbench.Run(max(runs, key=lambda key: len(figures[key]["summary"]["scorers"])))


def numbers(value, path=()):
    """Each number in a summary, by the keys and positions that lead to it."""
    if isinstance(value, int | float):
        return {path: float(value)}
    if not isinstance(value, dict | list):
        return {}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {where: number for key, item in items for where, number in numbers(item, (*path, key)).items()}


def is_kept(path, release):
    """Whether the figure at this path of a release's summary is still given, by the same method."""
    if path[0] == "cells":
        return GONE_FROM_CELLS.isdisjoint(path)
    return release != "1.0.0" or REDEFINED_AFTER_RELEASE_1.isdisjoint(path)


def assert_same_decisions(now, home, name, columns=DECIDED):
    """An applicant with a doubtful value may have moved between referred and declined, but is never approved."""
    then = pd.read_csv(home / f"{name}.csv", keep_default_na=False)
    np.testing.assert_allclose(now["pd"], then["pd"], atol=1e-6)
    is_plain = now["flags"] == ""
    assert is_plain.mean() > 0.75
    assert "approve" not in set(now["decision"][~is_plain])
    assert (now["flags"][then["flags"] != ""] != "").all()
    for column in columns:
        assert now[column][is_plain].tolist() == then[column][is_plain].tolist()


@pytest.mark.slow
@pytest.mark.parametrize(("archive", "release"), [*product(["store", "every-scorer"], RELEASES), ("store", "3.0.0")])
def test_every_study_gives_its_releases_figures(release, archive, home):
    figures = unpacked(f"{archive}-{release}", home)
    assert {listed["run"] for listed in creditbench.runs()} == set(figures)
    for key, released in figures.items():
        run = creditbench.Run(key)
        summary = run.summary()
        assert summary["status"] == "finished"

        then = {path: number for path, number in numbers(released["summary"]).items() if is_kept(path, release)}
        now = numbers(summary)
        assert {path: now.get(path) for path in then} == pytest.approx(then, abs=1e-6)

        then = pd.DataFrame(released["predictions"]).drop(columns="flags", errors="ignore")
        now = run.predictions()
        if release == "1.0.0" and summary["kind"] == "evaluation":
            # It wrote a score that is higher for safer applicants with its sign turned.
            then["bureau_score"] *= -1
        pd.testing.assert_frame_equal(now[then.columns], then, check_dtype=False, atol=1e-6)


@pytest.mark.parametrize("archive", ["store", pytest.param("every-scorer", marks=pytest.mark.slow)])
@pytest.mark.parametrize("release", RELEASES)
def test_every_stored_scorer_gives_its_test_rows_their_pds_again(release, archive, home):
    """The LLM's come from the stored calls, so its prompts must be the same to the letter."""
    figures = unpacked(f"{archive}-{release}", home)
    run = largest_run(figures)
    loans, released = study_of(run).loans, figures[run.id]
    for name in released["summary"]["scorers"]:
        again = run.score(loans.portfolio.cells.iloc[loans.test], name, reasons=False)
        np.testing.assert_allclose(again["pd"], released["predictions"][name], atol=1e-6)


@pytest.mark.parametrize("release", RELEASES)
def test_policies_logs_variants_and_rationales_are_kept(release, home, cli_json):
    run = largest_run(unpacked(f"store-{release}", home))
    assert cli_json("log", run.id)["batches"]
    assert Store().variants.all()
    assert Store().lending.policy(run.id, "hybrid")["goal"] == "profit"
    assert study_of(run).results["rationales"].facts["texts"]


@pytest.mark.slow
@pytest.mark.parametrize("release", RELEASES)
def test_every_scorer_of_a_run_decides_as_it_did(release, home):
    run = largest_run(unpacked(f"every-scorer-{release}", home))
    # Release 1 had no grades or codes, and measured reasons against other peers.
    columns = ["decision"] if release == "1.0.0" else DECIDED
    for name in LEARNED[release]:
        assert_same_decisions(run.score(home / "applicants.csv", name), home, name, columns)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("archive", "files"),
    [
        ("store-2.0.0", {"personal@1": "personal@1", "personal@2": "personal@2"}),
        ("every-scorer-2.0.0", {f"{name}@1": name for name in LEARNED["2.0.0"]}),
    ],
    ids=["store", "every-scorer"],
)
def test_frozen_versions_and_model_files_decide_as_they_did(archive, files, home, cli_json, tmp_path, monkeypatch):
    unpacked(archive, home)
    for model, name in files.items():
        assert_same_decisions(creditbench.Model(model).score(home / "applicants.csv"), home, name)
    monkeypatch.setenv("CREDITBENCH_HOME", str(tmp_path / "empty"))
    for model, name in files.items():
        assert cli_json("import", home / f"{name}.json")["model"] == model
        assert_same_decisions(creditbench.Model(model).score(home / "applicants.csv"), home, name)


def test_a_version_keeps_its_document_its_fingerprint_and_its_log(home, cli_json):
    unpacked("store-2.0.0", home)
    exported = json.loads((home / "personal@1.json").read_bytes())
    log = cli_json("log", "personal@1")
    assert [len(log[part]) for part in ("batches", "overrides", "packs")] == [1, 1, 1]

    creditbench.Model("personal@1").score(home / "applicants.csv")
    assert cli_json("import", home / "personal@1.json")["model"] == "personal@1"
    assert Store().versions.document("personal@1") == exported["version"]
    fingerprints = {version["model"]: version["fingerprint"] for version in cli_json("runs")["versions"]}
    assert fingerprints["personal@1"] == exported["fingerprint"]


@pytest.mark.slow
def test_a_released_version_can_be_exported_and_its_new_file_decides_alike(home, cli_json, tmp_path):
    unpacked("every-scorer-2.0.0", home)
    for name in ("logistic", "scorecard"):
        creditbench.Model(f"{name}@1").export(tmp_path / "again.json", "json")
        again = cli_json("import", tmp_path / "again.json", "--name", "again")["model"]
        assert_same_decisions(creditbench.Model(again).score(home / "applicants.csv"), home, name)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:This file was scored before")
@pytest.mark.parametrize("way", ["store", "archive", "model files"])
def test_offers_are_made_as_release_3_made_them(way, home, cli_json, tmp_path, monkeypatch):
    unpacked("store-3.0.0", home)
    if way != "store":
        monkeypatch.setenv("CREDITBENCH_HOME", str(tmp_path / "empty"))
    if way == "archive":
        creditbench.restore(home / "project.zip")
    for name in ("woe", "hybrid"):
        if way == "model files":
            cli_json("import", home / f"{name}.json")
        now = creditbench.Model(f"{name}@1").score(home / "applicants.csv")
        assert_same_decisions(now, home, name)
        terms = ["rate", "limit", "amount_offered", "expected_loss"]
        np.testing.assert_allclose(now[terms], pd.read_csv(home / f"{name}.csv")[terms], rtol=1e-6)
    if way != "model files":
        log = cli_json("log", "woe")
        assert [len(log[part]) for part in ("batches", "overrides", "packs")] == [2, 1, 1]
        assert creditbench.Model("woe").monitor(from_log=True)["kept_already"]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:This file was scored before")
def test_a_text_is_scored_as_release_3_scored_it(home, real_encoder):
    unpacked("store-3.0.0", home)
    now = creditbench.Model("noted@1").score(home / "noted-applicants.csv")
    # The encoder's rounding to 8 bits can differ a little between processors.
    np.testing.assert_allclose(now["pd"], pd.read_csv(home / "noted.csv")["pd"], atol=0.01)
