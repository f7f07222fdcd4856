"""The cut-off in points: an applicant with that score is approved, and one with a point less is not."""

import json
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

import creditbench
from creditbench.errors import InputError
from creditbench.lending.cutoff_points import cutoff_points
from creditbench.store.store import Store
from creditbench.workbench.frozen import open_model
from tests.books import applicants_of, loans, portfolio_of
from tests.exports import targets
from tests.screens import control, enter, opened_at, press, shown_text
from tests.stores import fitted_once

APPLICANTS = loans(400, 1)


@fitted_once
def run():
    return creditbench.run(portfolio_of(loans(600)), scorers="woe,logistic")


def points_in_use(run, scorer):
    model = open_model(Store(), run.id, scorer)
    return cutoff_points(model.credit_model, model.policy)


def unflagged(run, scorer):
    model = open_model(Store(), run.id, scorer)
    applicants = applicants_of(model.credit_model.inputs, APPLICANTS)
    scored = model.decide_all(applicants, with_reasons=False).table()
    return scored[scored["flags"] == ""]


def a_score_with_one_below(run):
    scores = set(unflagged(run, "woe")["score"])
    middle = [score for score in sorted(scores) if score - 1 in scores]
    return middle[len(middle) // 2]


@pytest.mark.parametrize("true_rate", [None, 0.07])
def test_a_card_approves_exactly_from_that_score(run, true_rate):
    run.choose_cutoff("woe", cutoff=0.3, true_default_rate=true_rate)
    points = a_score_with_one_below(run)
    run.choose_cutoff("woe", cutoff_points=points)
    scored = unflagged(run, "woe")
    assert (scored["decision"] == "approve").tolist() == (scored["score"] >= points).tolist()
    assert points_in_use(run, "woe") == points


@pytest.mark.slow
def test_the_exports_approve_exactly_from_that_score(run, cli_json, tmp_path):
    run.choose_cutoff("woe", cutoff=0.3, true_default_rate=0.07)
    points = a_score_with_one_below(run)
    assert cli_json("cutoff", run.id, "--scorer", "woe", "--cutoff-points", points)["cutoff_points"] == points
    model, scored = run.freeze("woe", "p"), unflagged(run, "woe")
    records = json.loads(APPLICANTS.loc[scored.index].to_json(orient="records"))
    wanted = ["approve" if score >= points else "decline" for score in scored["score"]]
    model.export(tmp_path / "p.py", "python")
    assert targets.in_python(tmp_path / "p.py", records, {})["decision"].tolist() == wanted
    model.export(tmp_path / "p.sql", "sql")
    with closing(sqlite3.connect(":memory:")) as database:
        pd.DataFrame(records).to_sql("applicants", database, index=False)
        in_sql = pd.read_sql((tmp_path / "p.sql").read_text("utf-8"), database).sort_values("loan_id")
    assert in_sql["decision"].tolist() == wanted
    assert cli_json("runs")["versions"][0]["cutoff_points"] == points


def test_a_pd_is_shown_as_the_lowest_score_that_it_approves(run):
    # 600 points stand for odds of 20 to 1, and 580 for 10 to 1. A PD on the cut-off is not approved.
    for cutoff, points in {1 / 21: 601, 1 / 21 + 1e-6: 600, 1 / 11 + 1e-6: 580, 1: None, 0: None}.items():
        run.choose_cutoff("woe", cutoff=cutoff)
        assert points_in_use(run, "woe") == points


def test_a_scorer_without_whole_points_takes_the_pd_of_that_score(run):
    assert run.choose_cutoff("logistic", cutoff_points="580")["policy"]["cutoff"] == pytest.approx(1 / 11)
    assert points_in_use(run, "logistic") == 580


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"cutoff_points": 580, "cutoff": 0.1}, "not both"),
        ({"cutoff_points": 580, "goal": "profit"}, "not both"),
        ({"cutoff_points": 0.2}, "off this model's scale"),
        ({"cutoff_points": "many"}, "number"),
    ],
)
def test_a_cut_off_that_is_named_twice_or_is_no_score_is_refused(run, options, cause):
    with pytest.raises(InputError, match=cause):
        run.choose_cutoff("woe", **options)


@pytest.mark.slow
def test_the_form_takes_points_and_opens_with_them(run):
    workbench = opened_at("lend", "Policy", run=run.id, scorer="woe")
    enter(workbench, "Choose by", "points")
    enter(workbench, "Approve from a score of", 560)
    press(workbench, "Use this cut-off")
    assert points_in_use(run, "woe") == 560
    assert control(workbench, "Approve from a score of").value == 560
    assert "(560 points) is in use" in shown_text(workbench)
