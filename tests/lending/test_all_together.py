"""Refused applicants, counter-offers, a live version, later outcomes and an archive, used together."""

import json

import pandas as pd
import pytest

import creditbench
from creditbench.lending.policy import Policy
from creditbench.lending.pricing import offers_by_group
from creditbench.store.store import Store
from tests.books import loans, portfolio_of
from tests.stores import fitted_once
from tests.wording import says

GRADES, LIMIT = "A=0.1,B=0.3,C=1", 4000
TERMS = {"lgd": 0.6, "amount_column": "amount", "limits": dict.fromkeys("ABC", LIMIT)}
REFUSED = loans(300, 1).nsmallest(100, "income").drop(columns="default")
LATER = loans(200, 2)


@fitted_once
def run():
    """`plain@1` and the live `priced@1` differ only in that the second makes offers."""
    run = creditbench.run(portfolio_of(loans(500)), scorers="woe", rejects=REFUSED, reject_odds=3)
    run.choose_cutoff("woe", cutoff_points=545, grades=GRADES)
    run.freeze("woe", "plain")
    run.choose_cutoff("woe", **TERMS)
    run.freeze("woe", "priced").promote()
    return run


@pytest.fixture
def later_file(tmp_path):
    LATER.to_csv(tmp_path / "later.csv", index=False)
    return tmp_path / "later.csv"


def test_the_verdict_counts_a_counter_offer_as_an_approval(run, cli_json, later_file, tmp_path):
    found = cli_json("score", "priced", later_file, "--out", tmp_path / "decided.csv")
    decided = pd.read_csv(tmp_path / "decided.csv")
    passed = decided[(decided["score"] >= 545) & decided["flags"].isna()]
    assert says(found["verdict"], "batch", approve=len(passed))
    assert says(found["verdict"], "batch-counter-offers", count=int((passed["amount"] > LIMIT).sum()))
    assert says(found["verdict"], "cutoff-in-points", points=545)
    assert found["cutoff_points"] == 545


@pytest.mark.filterwarnings("ignore:This file was scored before")
def test_limits_change_no_approval_rate(run, cli_json, later_file):
    plain, priced = creditbench.Model("plain@1"), creditbench.Model("priced")
    assert "counter-offer" in set(priced.score(LATER)["decision"])
    plain.score(LATER)
    swapped = {each["set"]: each["n"] for each in cli_json("compare", "plain@1", "priced", later_file)["sets"]}
    assert swapped["swapped in"] == swapped["swapped out"] == 0
    for model in (plain, priced):
        assert model.outcomes(LATER, key="loan_id")["matched"] == len(LATER)
    assert priced.monitor(LATER)["approvals"] == plain.monitor(LATER)["approvals"]
    packs = plain.monitor(from_log=True), priced.monitor(from_log=True)
    assert packs[0]["approvals"] == packs[1]["approvals"]
    assert packs[0]["fared"] == packs[1]["fared"]


def test_limits_change_no_rate_on_the_test_rows(run):
    priced, plain = run.choose_cutoff("woe"), run.choose_cutoff("woe", limits="none")
    assert priced["offers"]["by_grade"][-1]["counter_offers"] > 0
    assert priced["test"] == plain["test"]
    assert priced["groups"] == plain["groups"]
    assert priced["reject_odds"] == plain["reject_odds"]


def test_limits_without_rates_where_a_group_gets_one_offer():
    tested = pd.DataFrame(
        {"decision": "approve", "rate": float("nan"), "countered": [True, False, False], "weight": 1.0}
    )
    groups = {"sex": pd.Series(["female", "male", "male"], dtype="category")}
    policy = Policy(cutoff=0.3, amount_column="amount", limits={"A": LIMIT})
    found = offers_by_group(policy, tested, groups)
    assert [rate.value for rate in found["counter_offer_rate"]] == [1, 0]


@pytest.mark.slow
def test_a_year_by_the_bare_name_is_restored_whole(run, cli, cli_json, later_file, tmp_path, monkeypatch):
    batch = cli_json("score", "priced", later_file, "--out", tmp_path / "decided.csv")["batch"]
    row = pd.read_csv(tmp_path / "decided.csv").query("decision == 'counter-offer'").index[0]
    cli_json("override", batch, "--row", row, "--decision", "decline", "--reason", "No payslip")
    cli_json("outcomes", "priced", later_file, "--key", "loan_id")
    pack = cli_json("monitor", "priced", "--from-log")
    assert pack["overrides"]["approvals_declined"] == 1
    assert cli("points", "priced", "--out", tmp_path / "points.csv").returncode == 0
    cli_json("export", "priced", "--out", tmp_path / "priced.json")
    cli_json("report", "priced", "--out", tmp_path / "here.html", "--commentary", "Fit for use.")
    logged, by_odds = cli_json("log", "priced"), run.choose_cutoff("woe")["reject_odds"]
    cli_json("archive", "priced", "--out", tmp_path / "project.zip")

    monkeypatch.setenv("CREDITBENCH_HOME", str(tmp_path / "other"))
    cli_json("restore", tmp_path / "project.zip")
    cli_json("report", "priced", "--out", tmp_path / "there.html")
    assert (tmp_path / "there.html").read_text("utf-8") == (tmp_path / "here.html").read_text("utf-8")
    assert cli_json("log", "priced") == logged
    assert cli_json("monitor", "priced", "--from-log")["kept_already"]
    assert creditbench.Run(run.id).choose_cutoff("woe")["reject_odds"] == by_odds
    assert cli_json("withdraw", "priced", "--pack", pack["pack"], "--reason", "Too early")["model"] == "priced@1"


def test_an_imported_version_has_no_project_to_archive(run, cli, tmp_path, monkeypatch):
    creditbench.Model("priced").export(tmp_path / "priced.json", "json")
    monkeypatch.setenv("CREDITBENCH_HOME", str(tmp_path / "other"))
    cli("import", tmp_path / "priced.json")
    assert "is not in this store" in cli("archive", "priced@1", "--out", tmp_path / "project.zip").stderr


@pytest.mark.slow
def test_a_resumed_run_learns_from_the_refused_too(run, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("creditbench.estimators.woe.WoECard.fit_sample", interrupt)
        with pytest.raises(creditbench.StoppedError):
            creditbench.run(portfolio_of(loans(500)), scorers="logistic,woe", rejects=REFUSED, reject_odds=3)
    resumed = creditbench.Run("latest").resume()
    assert resumed.id != run.id
    assert resumed.predictions()["woe"].tolist() == run.predictions()["woe"].tolist()
    assert resumed.summary()["reject_inference"] == run.summary()["reject_inference"]


def interrupt(*arguments, **options):
    raise KeyboardInterrupt


@pytest.mark.slow
def test_a_models_file_holds_no_folder_address_or_error_text(endpoint, tmp_path):
    loans().to_csv(tmp_path / "loans.csv", index=False)
    REFUSED.to_csv(tmp_path / "refused.csv", index=False)
    portfolio = creditbench.load(tmp_path / "loans.csv", target="default", bad="1")
    run = creditbench.run(portfolio, scorers="scorecard", rejects=tmp_path / "refused.csv", **endpoint.options)
    runs, cause = Store().runs, f"Zqkey is wrong, or {tmp_path} is"
    failed = runs.get(run.id).usage | {"failed": 1, "errors": {cause: 1}}
    runs.update(run.id, usage=failed, status="stopped", message=cause)
    run = creditbench.Run(run.id)
    run.choose_cutoff("scorecard", cutoff=0.3)
    run.freeze("scorecard", "personal").export(tmp_path / "personal.json", "json")
    written = json.dumps(json.loads((tmp_path / "personal.json").read_text("utf-8")))
    assert says(written, "calls-failed", failed=1)
    for private in (tmp_path.name, endpoint.options["base_url"], "Zqkey"):
        assert private not in written


@pytest.mark.slow
def test_offers_and_approvals_are_shown_for_the_same_age_bands():
    older, younger = loans(400).assign(age=[*range(30, 70)] * 10), REFUSED.assign(age=[*range(20, 40)] * 5)
    found = creditbench.run(portfolio_of(older), scorers="logistic", rejects=younger).choose_cutoff(
        "logistic", cutoff=0.3, grades=GRADES, **TERMS
    )
    with_offers = {row["group"] for row in found["offers"]["by_group"] if row["column"] == "age"}
    assert len(with_offers) > 1
    assert with_offers <= {row["group"] for row in found["groups"]}
