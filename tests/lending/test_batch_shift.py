"""A batch whose scores or approvals jump says so first, and no decision changes."""

import pandas as pd
import pytest

import creditbench
from tests.books import portfolio_of
from tests.car_loans import car_loans
from tests.screens import opened_at, press, shown_text, upload
from tests.stores import fitted_once
from tests.wording import says

ORDINARY = car_loans(300, seed=1).drop(columns="default")
# Every value is one that training had, so no applicant is flagged.
STUCK = ORDINARY.assign(bureau=800)


@fitted_once
def run():
    run = creditbench.run(portfolio_of(car_loans(1000)), scorers="logistic")
    run.choose_cutoff("logistic", cutoff=0.1, true_default_rate=0.1)
    return run


@pytest.mark.slow
def test_a_stuck_feed_is_said_first_by_a_run_and_by_its_version(run, cli, cli_json, tmp_path):
    def arguments(table):
        table.to_csv(tmp_path / "in.csv", index=False)
        return tmp_path / "in.csv", "--scorer", "logistic", "--out", tmp_path / "out.csv"

    version = run.freeze("logistic", "cars")
    for model in (run.id, version.name):
        assert cli_json("score", model, *arguments(ORDINARY))["shift"] is None
        found = cli_json("score", model, *arguments(STUCK))
        written = pd.read_csv(tmp_path / "out.csv")
        assert found["verdict"].startswith(found["shift"])
        assert says(found["shift"], "batch-approvals-jumped", share=(written["pd"] < 0.1).mean())
        assert "look at 'bureau'." in found["shift"]
    assert cli("score", version.name, *arguments(STUCK)).stdout.startswith("Check this file")
    assert [version.decide(row)["decision"] for row in STUCK.to_dict("records")] == written["decision"].tolist()


def test_python_warns_of_it(run):
    with pytest.warns(UserWarning, match="Check this file"):
        run.score(STUCK, "logistic")


@pytest.mark.slow
def test_the_log_opens_on_it(run):
    upload(workbench := opened_at("lend", "A file"), STUCK)
    press(workbench, "Score and log")
    shown = shown_text(workbench)
    assert shown.index("Check this file") < shown.index("Of 300 applicants")
