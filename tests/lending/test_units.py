import pandas as pd
import pytest

import creditbench
from creditbench import InputError
from tests.books import FAULTS, fault
from tests.stores import fitted_once
from tests.wording import says

APPLICANTS = pd.read_csv(FAULTS / "percent.applicants.csv")
SHARES = APPLICANTS.assign(utilisation=APPLICANTS["utilisation"].str.rstrip("%").astype(float) / 100)


@fitted_once
def run():
    run = creditbench.run(fault("percent.csv"), scorers="logistic")
    run.choose_cutoff("logistic", cutoff=0.2)
    return run


@pytest.mark.parametrize("name", ["percent.applicants.csv", "percent.applicants.xlsx"])
def test_percent_cells_decide_as_their_csv_does(run, name):
    assert run.score(FAULTS / name, "logistic")["decision"].value_counts().to_dict() == {"approve": 112, "decline": 88}


def test_bare_shares_are_read_as_percent_even_if_one_is_above_one_and_that_is_said(run, cli_json, tmp_path):
    pd.concat([SHARES, SHARES.head(1).assign(utilisation=1.1)]).to_csv(tmp_path / "in.csv", index=False)
    found = cli_json("score", run.id, tmp_path / "in.csv", "--scorer", "logistic", "--out", tmp_path / "out.csv")
    assert found["decisions"]["approve"] == 112
    assert says(found["warnings"], "shares-as-percent")


def test_one_small_bare_number_is_not_guessed_at(run):
    with pytest.raises(InputError, match="Write them with one"):
        run.score(SHARES.head(1).assign(utilisation=0.9), "logistic")


def test_percent_signs_meet_shares_that_had_an_outlier_in_training():
    table = pd.read_csv(FAULTS / "percent.csv")
    table["utilisation"] = table["utilisation"].str.rstrip("%").astype(float) / 100
    table.loc[:4, "utilisation"] = 30
    run = creditbench.run(creditbench.load(table, target="default", bad="1"), scorers="logistic")
    assert run.score(APPLICANTS, "logistic")["pd"].tolist() == pytest.approx(run.score(SHARES, "logistic")["pd"])


def test_error_cells_are_referred_with_a_flag():
    run = creditbench.run(fault("error_cells.csv"), scorers="logistic")
    run.choose_cutoff("logistic", cutoff=0.5)
    flagged = run.score(FAULTS / "error_cells.applicants.xlsx", "logistic").query("flags != ''")
    assert flagged["decision"].tolist() == ["refer"] * 10
    assert flagged["flags"].str.contains("#DIV/0!").all()
