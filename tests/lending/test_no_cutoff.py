"""Until the lender chooses a cut-off, no PD decides anything."""

import html

import pytest

import creditbench
from creditbench import InputError, Model
from creditbench.lending.policy import Policy
from creditbench.store.model_files import read_version_file, version_file
from creditbench.store.store import Store
from creditbench.workbench.validation import validation_of
from tests.books import loans, portfolio_of, report_of, with_cutoff
from tests.screens import control, enter, go_to, opened_at, press, shown_text, upload
from tests.stores import fitted_once
from tests.wording import says

# What a version that was frozen without a cut-off holds, beside a cut-off of 0.5.
STORED_CAUTION = (
    "No cut-off has been chosen for this scorer, so the comparison threshold of 50% stands in, which suits few lenders."
)


@fitted_once
def run():
    return creditbench.run(portfolio_of(), scorers="logistic")


@pytest.fixture
def file(tmp_path):
    loans(60, 1).to_csv(tmp_path / "new.csv", index=False)
    return tmp_path / "new.csv"


def policy_check(model):
    return validation_of(Store(), model, None).checks[-1]


def imported(cli_json, folder, name, document):
    (folder / "model.json").write_bytes(version_file(name, document))
    return cli_json("import", folder / "model.json")


@pytest.mark.parametrize("threshold", [0.5, 0.2, "best-f1"])
def test_everyone_gets_a_pd_and_is_referred_with_the_cause(threshold):
    run = creditbench.run(portfolio_of(), scorers="logistic", threshold=threshold)
    tested = run.predictions()
    scored = run.score(loans().iloc[tested["row"]], "logistic")
    assert scored["pd"].tolist() == pytest.approx(tested["logistic"].tolist())
    assert set(scored["decision"]) == {"refer"}
    assert all(says(flags, "no-cutoff") for flags in scored["flags"])
    assert set(scored["reason_1"]) == {""}


def test_a_knock_out_rule_still_declines(run, file, cli_json, tmp_path):
    run.choose_cutoff("logistic", decline_when="Long=term > 40")
    found = cli_json("score", run.id, file, "--scorer", "logistic", "--out", tmp_path / "out.csv")
    long = int((loans(60, 1)["term"] > 40).sum())
    assert found["decisions"] == {"approve": 0, "refer": 60 - long, "decline": long}
    assert says(found["verdict"], "batch-without-cutoff", rows=60, refer=60 - long, decline=long)
    assert cli_json("log", run.id)["batches"][0]["cutoff"] is None


def test_freezing_and_exporting_are_refused_with_what_to_do(run, cli, tmp_path):
    for command in (["freeze", "--name", "p"], ["export", "--out", tmp_path / "p.sql"]):
        done = cli(*command, run.id, "--scorer", "logistic")
        assert done.returncode == 2
        assert f"creditbench cutoff {run.id} --scorer logistic" in done.stderr
    assert not Store().versions.all()
    assert not list(tmp_path.glob("p.sql*"))


def test_the_report_and_monitoring_say_that_there_is_none(run, file):
    page = html.unescape(report_of(run))
    assert "No cut-off has been chosen" in page
    assert "below a PD" not in page
    assert policy_check(run.id).result == "condition"
    assert says(run.monitor(file, "logistic")["warnings"], "no-cutoff-chosen")


@pytest.mark.slow
def test_a_version_with_the_stand_in_keeps_its_decisions_and_says_so(run, file, cli_json, tmp_path):
    chosen = with_cutoff(run).freeze("logistic", "chosen")
    document = Store().versions.document(chosen.name)
    document["origin"]["cautions"] = [STORED_CAUTION]
    del document["report"]
    said = [
        imported(cli_json, tmp_path, "old@1", document),
        cli_json("score", "old@1", file, "--out", tmp_path / "out.csv"),
        cli_json("monitor", "old@1", file),
        cli_json("compare", "chosen@1", "old@1", file),
        cli_json("export", "old@1", "--out", tmp_path / "old.py"),
    ]
    assert [" ".join(each["warnings"]).count("Nobody chose") for each in said] == [1] * 5
    with pytest.warns(UserWarning, match="Nobody chose"):
        old = Model("old@1")
    assert old.score(file)["decision"].equals(chosen.score(file)["decision"])
    assert [policy_check(name).result for name in ("old@1", "chosen@1")] == ["failed", "passed"]


def test_a_model_file_without_a_cut_off_is_refused(run):
    document = Store().versions.document(with_cutoff(run).freeze("logistic", "p").name)
    document["policy"]["cutoff"] = None
    with pytest.raises(InputError, match="no cut-off"):
        read_version_file(version_file("q@1", document))


def test_stored_policies_keep_their_codes():
    """The second code is in the store of release 2.0.0. The first is the SHA-256 of {}, as its defaults gave."""
    stored = {"gain": 0.15, "loss": 0.6}
    assert Policy(cutoff=0.5, **stored).code == "44136f"
    assert Policy(cutoff=0.2766, goal="profit", **stored).code == "a5bc26"
    assert len({Policy(**fields).code for fields in ({}, stored, {"cutoff": 0.5}, {"cutoff": 0.5, **stored})}) == 4


@pytest.mark.slow
def test_the_screens_propose_no_cut_off_and_approve_nobody(run):
    workbench = opened_at("lend", "Policy")
    assert "No cut-off has been chosen" in shown_text(workbench)
    enter(workbench, "Choose by", "profit")
    enter(workbench, "Gain on a good loan, %", 20.0)
    assert "Use this cut-off" not in [button.label for button in workbench.button]
    assert control(workbench, "Loss on a bad loan, %").value is None
    assert "Refer: logistic" in shown_text(go_to(workbench, "lend", "One applicant"))
    assert "Freeze" not in [button.label for button in go_to(workbench, "lend", "Versions").button]
    upload(go_to(workbench, "lend", "A file"), loans(9, 1))
    press(workbench, "Score and log")
    assert "9 referred because no cut-off had been chosen" in shown_text(workbench)
