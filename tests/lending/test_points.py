"""There is one PD, and the points give it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import creditbench
from creditbench.studies.models import credit_model
from tests.books import loans, portfolio_of, study_of

APPLICANT = pd.DataFrame([{"income": 1.0, "amount": None, "term": 48, "previous_late": 0, "housing": "rent"}])


def added_by_hand(table):
    """The applicant's bins: the lowest income, no amount, the longest term, no arrears, and rent."""
    by_factor = {name: rows.set_index("bin")["points"] for name, rows in table.groupby("factor")}
    return (
        by_factor["(base points)"].iloc[0]
        + by_factor["income"].iloc[0]
        + by_factor["amount"]["not provided"]
        + by_factor["term"]["over 36"]
        + by_factor["previous late"]["up to 0"]
        + by_factor["housing"]["rent"]
    )


@pytest.mark.parametrize("calibrate", [None, "platt"])
@pytest.mark.parametrize("true_rate", [None, 0.04])
@pytest.mark.slow
def test_the_table_adds_up_to_the_score_and_the_score_gives_the_pd(calibrate, true_rate, endpoint, cli, tmp_path):
    run = creditbench.run(portfolio_of(), scorers="scorecard", calibrate=calibrate, **endpoint.options)
    run.choose_cutoff("scorecard", cutoff=0.1, true_default_rate=true_rate)
    assert "Warning" not in cli("points", run.id, "--out", tmp_path / "points.csv").stderr
    total, scored = added_by_hand(pd.read_csv(tmp_path / "points.csv")), run.score(APPLICANT, "scorecard").iloc[0]
    assert scored["score"] == pytest.approx(total)
    assert scored["pd"] == pytest.approx(1 / (1 + 20 * np.exp2((total - 600) / 20)))


@pytest.mark.slow
@pytest.mark.parametrize(("scorer", "calibrate"), [("hybrid", None), ("scorecard", "isotonic")])
def test_a_table_that_cannot_add_up_says_so(scorer, calibrate, endpoint, cli, tmp_path):
    run = creditbench.run(portfolio_of(loans(120)), scorers=scorer, calibrate=calibrate, **endpoint.options)
    assert "does not give the score" in cli("points", run.id, "--out", tmp_path / "points.csv").stderr
    assert pd.read_csv(tmp_path / "points.csv")["bin"].iloc[-1] == "differs by applicant"


def test_a_true_default_rate_moves_every_applicants_odds_alike():
    model = credit_model(study_of(creditbench.run(portfolio_of(), scorers="logistic")), "logistic")
    assert replace(model, base_rate=0.3).at_rate(np.array([0.3, 0.5]), 0.05) == pytest.approx([0.05, 7 / 64])


@pytest.mark.slow
def test_a_version_gives_the_points_that_it_was_frozen_with(cli, tmp_path):
    run = creditbench.run(portfolio_of(), scorers="woe")
    run.choose_cutoff("woe", cutoff=0.3)
    run.freeze("woe", "card")
    cli("points", "latest", "--out", tmp_path / "then.csv")
    run.choose_cutoff("woe", true_default_rate=0.02)
    cli("points", run.id, "--out", tmp_path / "now.csv")
    cli("points", "card@1", "--out", tmp_path / "frozen.csv")
    then, now, frozen = ((tmp_path / f"{name}.csv").read_text() for name in ("then", "now", "frozen"))
    assert frozen == then != now
    assert "Say which version" in cli("points", "card", "--out", tmp_path / "none.csv").stderr


@pytest.mark.slow
def test_without_a_scorer_points_writes_the_card_of_whole_points(endpoint, cli, tmp_path):
    run = creditbench.run(portfolio_of(), scorers="scorecard,woe", **endpoint.options)
    cli("points", run.id, "--out", tmp_path / "usual.csv")
    cli("points", run.id, "--scorer", "woe", "--out", tmp_path / "woe.csv")
    assert (tmp_path / "usual.csv").read_bytes() == (tmp_path / "woe.csv").read_bytes()
