import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from creditbench.metrics.calibration import chance_ece
from creditbench.metrics.fairness import subgroups
from creditbench.metrics.paired import delong
from creditbench.metrics.summary import summarize
from creditbench.portfolio.groups import grouped

COVERED = [
    "auc",
    "ks",
    "average_precision",
    "brier",
    "log_loss",
    "accuracy",
    "precision",
    "recall",
    "f1",
    "weighted_f1",
    "slope",
    "intercept",
]


def population(random, size):
    risk = random.normal(-1, 1.3, size)
    return (random.random(size) < expit(risk)).astype(int), risk


def covers(estimate, value):
    return estimate.interval is not None and estimate.low <= value <= estimate.high


def coverage(simulate, truth, rounds):
    random = np.random.default_rng(1)
    found = [simulate(random) for _ in range(rounds)]
    return {name: np.mean([covers(each[name], value) for each in found]) for name, value in truth.items()}


@pytest.mark.slow
@pytest.mark.exhaustive
def test_headline_intervals_cover_the_truth():
    def simulate(random, size=300):
        y, risk = population(random, size)
        return summarize(y, expit(risk)).figures

    truth = simulate(np.random.default_rng(0), 100_000)
    rates = coverage(simulate, {name: truth[name].value for name in COVERED}, 600)
    assert all(0.92 <= rate <= 0.98 for rate in rates.values()), rates


@pytest.mark.slow
def test_subgroup_intervals_cover_the_truth():
    def simulate(random, size=600):
        y, risk = population(random, size)
        member = np.arange(size) % 3 == 0
        pds = expit(risk + member * random.normal(0.3, 1, size))
        return subgroups(y, pds, pd.Series(pd.Categorical(member)), 0.4).iloc[1]

    truth = simulate(np.random.default_rng(0), 600_000)
    names = [
        "auc",
        "auc_gap",
        "fpr",
        "fnr",
        "approval_rate",
        "parity_gap",
        "opportunity_gap",
        "impact_ratio",
        "calibration_gap",
    ]
    rates = coverage(simulate, {name: truth[name].value for name in names}, 1000)
    assert all(0.92 <= rate <= 0.98 for rate in rates.values()), rates


def test_delong_rejects_equal_scorers_one_time_in_twenty():
    random = np.random.default_rng(2)
    samples = (population(random, 200) for _ in range(2000))
    rejected = [
        delong(y, risk + random.normal(size=200), risk + random.normal(size=200)).p < 0.05 for y, risk in samples
    ]
    assert 0.03 <= np.mean(rejected) <= 0.07


def test_ece_by_chance_is_near_seven_points_at_200():
    assert chance_ece(np.random.default_rng(0).random(200), 0).value == pytest.approx(0.07, abs=0.005)


def test_undefined_figures_give_their_reason_and_blanks_are_a_group():
    groups = grouped(pd.Series([1.0, 1.0, 2.0, 2.0, np.nan]))
    table = subgroups(np.array([0, 0, 0, 1, 1]), np.array([0.1, 0.2, 0.3, 0.8, 0.9]), groups, 0.5)
    assert table["group"].tolist() == ["1", "2", "(blank)"]
    assert table["small"].all()
    assert str(table["auc"][0]) == str(table["fnr"][0]) == "not defined (no bad loans)"
    assert table["auc"][1].low < 0.5


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("y", [[0, 1, 0, 1], [0, 0, 0, 0], [1, 1, 1, 1], [0, 0, 0, 1]])
@pytest.mark.parametrize("pds", [[0, 0, 0, 0], [1, 1, 1, 1], [0, 1, 0, 1], [np.nan] * 4, [0.2, np.nan, 0.2, 0.7]])
def test_tied_constant_and_missing_scores_raise_nothing(y, pds):
    y, pds = np.array(y), np.array(pds, dtype=float)
    summary = summarize(y, pds)
    assert summary.n == (~np.isnan(pds)).sum()
    assert all(
        np.isfinite(figure.value) if figure.value is not None else figure.reason for figure in summary.figures.values()
    )
    assert delong(y, pds, pds).p in (None, 1.0)
    assert len(subgroups(y, pds, grouped(pd.Series(list("aabb"))), 0.5)) == 2
