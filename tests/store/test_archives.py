"""A project is archived whole and alone, and is restored beside other work with the same figures and decisions."""

import json
import shutil
import signal
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from sqlalchemy import LargeBinary

import creditbench
from creditbench import InputError, Model, Run
from creditbench.store.archives import selection
from creditbench.store.archives.file import write_archive
from creditbench.store.archives.merging import is_numbered
from creditbench.store.archives.portable import KEY_VARIABLE, Portable
from creditbench.store.archives.staging import MEASURES
from creditbench.store.store import Store
from creditbench.store.tables import metadata
from creditbench.workbench.decision_log import logged_batch, override
from creditbench.workbench.packs import withdraw
from tests.books import loans, portfolio_of, with_cutoff
from tests.screens import opened_at, press, shown_text
from tests.store.projects import altered, archived_rows, contents, in_small_parts, lending_project
from tests.store.test_releases import RELEASES, unpacked
from tests.stores import fitted_once
from tests.wording import says

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

FILLED_IN_OTHER_TESTS = {"blob_parts", "calls", "call_uses", "prompt_variants"}
NEVER_ARCHIVED = {"text_vectors"}
EVERY_SCORER = [f"every-scorer-{release}" for release in RELEASES]


@fitted_once
def project():
    return lending_project()


@pytest.fixture
def file(tmp_path):
    return tmp_path / "project.zip"


@pytest.fixture
def move_to(monkeypatch, tmp_path):
    """Go on with another laptop's store, and return its folder."""

    def move(name):
        monkeypatch.setenv("CREDITBENCH_HOME", str(tmp_path / name))
        return Store().database.home

    return move


def test_every_table_is_tied_to_a_portfolio_and_can_be_merged():
    """A table that must not travel needs a line in `selection.py` too, with a condition that is never true."""
    for table in metadata.sorted_tables:
        assert selection.condition(table), table.name
        assert not is_numbered(table) or {"id", "created"} <= set(table.c.keys()), table.name
        blobs = {column.name for column in table.c if isinstance(column.type, LargeBinary)}
        assert table.name in ("blob_parts", "text_vectors") or blobs <= MEASURES.keys(), table.name


def test_an_empty_store_gets_the_same_rows_figures_and_decisions(project, home, file, move_to, cli_json):
    summary, stored = project.summary(), contents(home)
    written = cli_json("archive", project.id, "--out", file)
    decided = Model("personal@1").score(loans(30, 7))
    other = move_to("other")

    restored = cli_json("restore", file)
    assert contents(other) == stored
    assert {table for table, rows in stored.items() if not rows} <= FILLED_IN_OTHER_TESTS | NEVER_ARCHIVED
    assert restored["added"] == written["holds"]
    assert restored["checksum"] == written["checksum"]
    assert restored["checked"]["models"] == [
        {"run": project.id, "scorer": "logistic", "n": 40, "auc": pytest.approx(summary["scorers"]["logistic"]["auc"])}
    ]
    assert restored["checked"]["versions"] == restored["made_live"] == ["personal@1"]
    assert Run(project.id).summary() == summary
    pd.testing.assert_frame_equal(Model("personal@1").score(loans(30, 7)), decided)


def test_it_says_that_it_holds_borrowers_rows(project, file, cli):
    assert says(cli("archive", "latest", "--out", file).stderr, "holds-borrowers", rows=200)
    assert says(zipfile.ZipFile(file).read("README.txt").decode(), "holds-borrowers", rows=200)
    assert says(shown_text(opened_at("data")).replace("&#x27;", "'"), "holds-borrowers", rows=200)


@pytest.mark.slow
def test_nothing_of_another_portfolio_travels_nor_a_promotion_that_has_ended(project, home, file, move_to):
    alone = contents(home)
    lending_project(seed=1)
    creditbench.archive(project.id, file)
    other = move_to("other")
    creditbench.restore(file)

    restored = contents(other)
    assert [entry["version_id"] for entry in restored.pop("promotions")] == ["personal@1", None]
    assert restored == {table: rows for table, rows in alone.items() if table != "promotions"}


def test_a_version_without_its_run_travels_unless_two_portfolios_could_be_its_own(project, file):
    (portfolio,) = Store().portfolios.all()
    store = Store()
    store.runs.delete(project.id)
    assert len(creditbench.archive(portfolio.id, file)["warnings"]) == 1

    # An earlier release's versions have only the portfolio's name.
    facts = {name: value for name, value in store.versions.facts("personal@1").items() if name != "portfolio_id"}
    store.versions.rewrite("personal@1", store.versions.document("personal@1"), facts)
    assert creditbench.archive(portfolio.id, file)["versions"] == ["personal@1"]

    creditbench.run(portfolio_of(loans(seed=3)), scorers="random")
    written = creditbench.archive(portfolio.id, file)
    assert written["versions"] == []
    assert says(written["warnings"], "versions-left-out", models=["personal@1"])


@pytest.mark.slow
def test_beside_other_work_it_takes_new_numbers_and_another_name(project, file, move_to, cli, cli_json, monkeypatch):
    in_small_parts(monkeypatch)
    Model("personal@1").score(loans(40, 8), reasons=False)
    logged = [logged_batch(Store(), number) for number in (1, 2, 3)]
    creditbench.archive(project.id, file)
    other = move_to("other")
    lending_project(seed=1)
    before = contents(other)

    refused = cli("restore", file)
    assert refused.returncode == 2
    assert says(refused.stderr, "version-names-taken", models=["personal@1"])
    assert contents(other) == before

    restored = cli_json("restore", file, "--rename", "personal=theirs")
    after = contents(other)
    assert all(row in after[table] for table, rows in before.items() if table != "sqlite_sequence" for row in rows)
    moved = {entry["archived"]: entry["here"] for entry in restored["renumbered"] if entry["kind"] == "batch"}
    assert moved == {1: 3, 2: 4, 3: 5}
    for number, table in zip(moved.values(), logged, strict=True):
        pd.testing.assert_frame_equal(logged_batch(Store(), number), table)
    assert Store().promotions.live("theirs") == "theirs@1"
    assert not creditbench.restore(file, rename={"personal": "theirs"})["changed"]
    assert contents(other) == after


def test_an_archive_changes_nothing_in_the_store_that_wrote_it(project, home, file):
    creditbench.archive(project.id, file)
    before = contents(home)
    restored = creditbench.restore(file)
    assert says(restored["verdict"], "restored-nothing-new")
    assert restored["warnings"] == []
    assert contents(home) == before


@pytest.mark.slow
def test_a_newer_archive_adds_what_is_new_and_changes_nothing_that_decides(project, file, move_to):
    creditbench.archive(project.id, file)
    move_to("other")
    creditbench.restore(file)
    Model("personal@1").decide(loans(1, 21).iloc[0].to_dict())

    move_to("home")
    Model("personal@1").decide(loans(1, 22).iloc[0].to_dict() | {"previous_late": 3, "income": 1200})
    override(Store(), 2, 1, "approve", "Has a guarantor", "Risk")
    withdraw(Store(), "personal@1", 1, "Wrong file", "Risk")
    project.resume(cross_validate=True).choose_cutoff("logistic", cutoff=0.2)
    Store().promotions.promote(project.freeze("logistic", "personal").name, "Risk", "")
    summary = project.summary()
    creditbench.archive(project.id, file)

    move_to("other")
    restored = creditbench.restore(file)
    assert {key: count for key, count in restored["added"].items() if count} == {
        "versions": 1,
        "single_decisions": 1,
        "overrides": 1,
    }
    calls = logged_batch(Store(), 2)
    assert calls["loan_id"].tolist() == ["L100-00000", "L21-00000", "L22-00000"]
    assert calls["override_reason"].tolist() == ["", "", "Has a guarantor"]
    assert Store().packs.of("personal@1")[0]["withdrawal"]["reason"] == "Wrong file"
    assert Run(project.id).summary()["cross_validation"] == summary["cross_validation"]
    assert Store().promotions.live("personal") == "personal@1"
    assert Store().lending.policy(project.id, "logistic")["cutoff"] == 0.3
    assert says(restored["warnings"], "own-live-stays", own="personal@1", theirs="personal@2")
    assert says(restored["warnings"], "own-policy-stays", scorer="logistic")
    assert not creditbench.restore(file)["changed"]


def test_a_restored_override_does_not_displace_a_later_one(project, file, move_to):
    (row,) = Store().lending.overrides([1])["row"]
    creditbench.archive(project.id, first := file.with_name("first.zip"))
    override(Store(), 1, row, "approve", "Earlier", "Risk")
    creditbench.archive(project.id, file)
    move_to("other")
    creditbench.restore(first)
    override(Store(), 1, row, "decline", "Later", "Risk")
    assert creditbench.restore(file)["added"]["overrides"] == 1
    assert logged_batch(Store(), 1)["final_decision"][row] == "decline"


def test_a_run_id_that_is_another_runs_is_refused(project, file):
    creditbench.archive(project.id, file)
    with pytest.raises(InputError) as refusal:
        creditbench.restore(altered(file, "runs", lambda run: {"created": run["created"] + 1}))
    assert says(str(refusal.value), "run-id-taken", run=project.id)


@pytest.mark.slow
def test_an_llm_run_travels_with_its_calls_and_without_keys_or_paths(
    endpoint, cli, tmp_path, file, move_to, monkeypatch
):
    monkeypatch.setenv("OUR_KEY", "sk-of-the-first-laptop")
    for name in ("ours", "unused"):
        Store().variants.save(name, f"Be careful, {name}.")
    loans(100).to_csv(book := tmp_path / "book.csv", index=False)
    data = [book, "--target", "default", "--bad", "1", "--test-rows", "4", "--prompt", "ours", *endpoint.flags]
    cli("run", *data, "--scorers", "scorecard,llm", "--api-key-env", "OUR_KEY", "--out", tmp_path / "scores.csv")
    run = Run("latest")
    with Store().runs.lock(run.id):
        Store().runs.update(run.id, status="running")
        creditbench.archive(run.id, file)
    held = repr(archived_rows(file))
    assert [secret for secret in ("sk-of", "OUR_KEY", str(tmp_path), "unused") if secret in held] == []

    move_to("other")
    monkeypatch.setenv("CREDITBENCH_API_KEY", "sk-of-the-second-laptop")
    contacts = len(endpoint.requests), len(endpoint.looked_up)
    wants_a_key = altered(file, "runs", lambda row: {"settings": row["settings"].replace(KEY_VARIABLE, "OUR_KEY")})
    restored = creditbench.restore(wants_a_key)
    assert (len(endpoint.requests), len(endpoint.looked_up)) == contacts
    assert says(restored["verdict"], "llm-not-rechecked", runs=[run.id])
    assert creditbench.runs()[0]["status"] == "interrupted"
    assert list(Store().variants.all()) == ["ours"]

    assert Run(run.id).resume().summary()["llm"]["calls"] == 0
    endpoint.headers.clear()
    Run(run.id).score(loans(1, 9), "llm", reasons=False)
    assert endpoint.headers
    assert "sk-of" not in repr(endpoint.headers)

    own = contents(tmp_path / "other")["calls"]
    other_replies = altered(file, "calls", lambda call: {"reply": json.dumps({"pd": 0.0123})})
    assert says(creditbench.restore(other_replies)["warnings"], "own-replies-stay")
    assert contents(tmp_path / "other")["calls"] == own


def test_a_local_models_folder_is_left_out():
    models = ["local:/home/risk/a/small", r"local:C:\Users\risk\small", "local:maker/small"]
    first, *more = ({"model": model} for model in models)
    rows = [{"key": f"cell/{model}/json", "facts": json.dumps({"model": model})} for model in models]
    portable = Portable([{"llm": first, "more_llms": more}])
    travelling = [portable.row("results", row) for row in rows]
    short = ["local:./small", "local:./2/small", "local:maker/small"]
    assert [row["key"] for row in travelling] == [f"cell/{model}/json" for model in short]
    assert [json.loads(row["facts"])["model"] for row in travelling] == short


def test_neither_a_run_nor_its_version_tells_of_a_folder_or_a_stored_key(file):
    run, key = creditbench.run(portfolio_of(), scorers="logistic"), "sk-typed-in-place-of-a-name"
    settings = Store().runs.get(run.id).settings
    settings["llm"] |= {"model": "local:/home/zanzibar/small", "api_key_env": key}
    usage = {"models": [{"model": "local:/home/zanzibar/small"}]}
    Store().runs.update(run.id, settings=settings, usage=usage, message=f"Put a valid key in the variable {key}.")
    with_cutoff(run := Run(run.id)).freeze("logistic", "personal")
    creditbench.archive(run, file)
    held = repr([archived_rows(file), Store().versions.document("personal@1")])
    assert "zanzibar" not in held
    assert key not in held


def test_an_upload_restores_into_an_empty_store(project, file, move_to):
    creditbench.archive(project.id, file)
    move_to("other")
    workbench = opened_at("data")
    workbench.file_uploader[-1].set_value(("project.zip", file.read_bytes(), "application/zip")).run()
    press(workbench, "Restore")
    assert says(shown_text(workbench), "rechecked", models=1, versions=1)
    assert [listed["run"] for listed in creditbench.runs()] == [project.id]


@pytest.mark.slow
@pytest.mark.parametrize("fixture", ["store-1.0.0", "store-2.0.0", *EVERY_SCORER])
@pytest.mark.exhaustive
def test_a_released_stores_project_is_restored_from_its_own_format_and_from_todays(fixture, home, file, move_to):
    figures = unpacked(fixture, home)
    old = contents(home)
    (format,) = old.pop("alembic_version")[0].values()
    write_archive(file, [(table, row) for table, rows in old.items() for row in rows], "", format)
    move_to("second")
    creditbench.restore(file)
    creditbench.archive("latest", file)
    move_to("third")
    restored = creditbench.restore(file)

    assert set(restored["runs"]) == set(figures)
    assert restored["checked"]["models"]
    for checked in restored["checked"]["models"]:
        released = figures[checked["run"]]
        assert checked["auc"] == pytest.approx(released["summary"]["scorers"][checked["scorer"]]["auc"], abs=1e-6)
        now = Run(checked["run"]).predictions()[checked["scorer"]]
        np.testing.assert_allclose(now, released["predictions"][checked["scorer"]], atol=1e-6)
    for version in restored["versions"]:
        decided = Model(version).score(home / "applicants.csv")
        move_to("home")
        pd.testing.assert_frame_equal(Model(version).score(home / "applicants.csv"), decided)
        move_to("third")


# Each restore is a process of its own. It is forked, so that the libraries are imported once.
KILLING = """
import os, signal, sys
import creditbench
from creditbench.store.archives import merging, staging

def killing_after(table, insert):
    def inserting(connection, name, row):
        # With so small a cache, the rows reach the disk before the commit.
        connection.execute("PRAGMA cache_size = 1")
        insert(connection, name, row)
        if name == table:
            os.kill(os.getpid(), signal.SIGKILL)
    return inserting

restore = creditbench.restore
for module, table in [(staging, "results"), (merging, "portfolios"), (merging, "results"), (merging, "overrides")]:
    if not (child := os.fork()):
        module.insert_row = killing_after(table, module.insert_row)
        restore(sys.argv[1])
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
    input()
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="It forks")
def test_a_killed_restore_leaves_the_store_as_it_was(project, file, move_to):
    creditbench.archive(project.id, file)
    other = move_to("other")
    lending_project(seed=1, name="ours")
    before = contents(other)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", KILLING, file], **pipes) as restores:
        for _ in range(4):
            assert int(restores.stdout.readline()) == -signal.SIGKILL
            assert (other / "scratch").exists()
            assert Store().database.damage() is None
            assert not (other / "scratch").exists()
            assert contents(other) == before
            print(file=restores.stdin, flush=True)
    assert creditbench.restore(file)["added"]["runs"] == 1


def test_a_failed_write_keeps_the_earlier_file(project, file, monkeypatch):
    def fill_the_disk(source, target):
        target.write(source.read(100))
        raise OSError(28, "No space left on device")

    file.write_bytes(b"earlier")
    monkeypatch.setattr(shutil, "copyfileobj", fill_the_disk)
    with pytest.raises(InputError, match="No space left"):
        creditbench.archive(project.id, file)
    assert file.read_bytes() == b"earlier"
