import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from fairlearn import metrics as fair
from scipy.stats import beta
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression
from statsmodels.stats import contingency_tables, multitest
from statsmodels.stats import proportion as sm_proportion

from creditbench.metrics import calibration, estimate, paired, stability
from creditbench.metrics.calibrators import Calibrator
from creditbench.metrics.fairness import disparities, subgroups
from creditbench.metrics.grades import risk_grades
from creditbench.metrics.summary import best_f1_threshold, summarize
from creditbench.portfolio.groups import grouped
from tests.books import public_file


def sample(seed, size=400):
    random = np.random.default_rng(seed)
    pds = random.beta(2, 4, size).round(2 if seed % 2 else 9).clip(0.013, 0.987)
    return (random.random(size) < pds).astype(int), pds


def test_delong_equals_proc(cli_json):
    found = cli_json(
        "evaluate", public_file("aSAH.csv"), "--target", "outcome", "--bad", "Poor", "--scores", "wfns,ndka,s100b"
    )
    pairs = {(pair["a"], pair["b"]): (pair["delong_z"], pair["delong_p"]) for pair in found["pairs"]}
    assert pairs["wfns", "s100b"] == pytest.approx((2.20898359144091, 0.0271757822291882), abs=1e-9)
    assert pairs["wfns", "ndka"] == pytest.approx((2.79777591868904, 0.00514557970691098), abs=1e-9)
    assert pairs["ndka", "s100b"] == pytest.approx((-1.39077002573558, 0.164295175223054), abs=1e-9)
    ndka = found["scorers"]["ndka"]
    assert [ndka["auc"], *ndka["auc_ci"]] == pytest.approx(
        [0.611957994579946, 0.501244999271703, 0.722670989888189], abs=1e-9
    )
    assert ndka["brier"] is None
    assert found["pairs"][0]["mcnemar_p"] is None


@pytest.mark.parametrize("seed", range(4))
def test_headline_figures(seed):
    y, pds = sample(seed)
    declined, (fpr, tpr, _) = pds >= 0.4, sk.roc_curve(y, pds)
    intercept, slope = sm.Logit(y, sm.add_constant(np.log(pds / (1 - pds)))).fit(disp=0).params
    expected = {
        "auc": sk.roc_auc_score(y, pds),
        "gini": 2 * sk.roc_auc_score(y, pds) - 1,
        "ks": np.abs(tpr - fpr).max(),
        "average_precision": sk.average_precision_score(y, pds),
        "brier": sk.brier_score_loss(y, pds),
        "log_loss": sk.log_loss(y, pds),
        "accuracy": sk.accuracy_score(y, declined),
        "precision": sk.precision_score(y, declined),
        "recall": sk.recall_score(y, declined),
        "f1": sk.f1_score(y, declined),
        "macro_f1": sk.f1_score(y, declined, average="macro"),
        "weighted_f1": sk.f1_score(y, declined, average="weighted"),
        "slope": slope,
        "intercept": intercept,
    }
    summary = summarize(y, pds, 0.4)
    assert {name: summary.figures[name].value for name in expected} == pytest.approx(expected)
    assert [summary.confusion[cell] for cell in ("tn", "fp", "fn", "tp")] == sk.confusion_matrix(
        y, declined
    ).ravel().tolist()


@pytest.mark.parametrize(
    ("binning", "strategy", "name"), [("width", "uniform", "ece"), ("count", "quantile", "ece_equal_count")]
)
def test_reliability_and_ece(binning, strategy, name):
    y, pds = sample(0)
    rates, means = calibration_curve(y, pds, n_bins=10, strategy=strategy)
    bins = calibration.reliability(y, pds, binning=binning)
    assert [rate.value for rate in bins["default_rate"]] == pytest.approx(rates)
    assert summarize(y, pds).figures[name].value == pytest.approx(np.average(abs(rates - means), weights=bins["n"]))


def test_calibrators():
    y, pds = sample(0, 4000)
    bent = pds**3
    platt = Calibrator.fit("platt", y, bent)
    reference = LogisticRegression(C=1e9).fit(calibration.log_odds(bent)[:, None], y)
    assert platt.slope == pytest.approx(reference.coef_.item(), rel=0.01)
    assert platt.warning is None
    for method in ("platt", "isotonic"):
        calibrator = Calibrator.fit(method, y, bent)
        assert np.abs(calibrator.apply(bent) - pds).mean() < 0.03
        assert np.isnan(calibrator.apply(np.array([np.nan]))).all()
    assert Calibrator.fit("platt", y, 1 - pds).reverses_ranking


def test_the_best_f1_threshold():
    y, pds = sample(1)
    assert sk.f1_score(y, pds >= best_f1_threshold(y, pds)) == max(sk.f1_score(y, pds >= cut) for cut in np.unique(pds))


@pytest.mark.parametrize(("first", "second"), [(3, 9), (0, 5), (6, 6), (30, 52)])
def test_mcnemar(first, second):
    right = np.array([True] * first + [False] * second)
    expected = contingency_tables.mcnemar([[0, first], [second, 0]], exact=first + second < 25).pvalue
    assert paired.mcnemar(right, ~right) == pytest.approx(expected)


def test_holm():
    p = [0.01, 0.04, 0.03, 0.5, 0.005]
    assert paired.holm([*p, None]) == pytest.approx([*multitest.multipletests(p, method="holm")[1], None])


def test_intervals_for_rates():
    first, second = estimate.proportion(12, 40), estimate.proportion(30, 55)
    assert first.interval == pytest.approx(sm_proportion.proportion_confint(12, 40, method="wilson"))
    expected = sm_proportion.confint_proportions_2indep(12, 40, 30, 55, method="newcomb")
    assert estimate.difference(first, second).interval == pytest.approx(expected)


def test_fairness():
    y, pds = sample(2)
    groups = pd.Series(np.random.default_rng(0).choice(list("abc"), len(y)))
    table = subgroups(y, pds, grouped(groups), 0.4)
    frame = fair.MetricFrame(
        metrics={"fpr": fair.false_positive_rate, "fnr": fair.false_negative_rate},
        y_true=y,
        y_pred=pds >= 0.4,
        sensitive_features=groups,
    )
    for name, expected in frame.by_group.items():
        assert [rate.value for rate in table[name]] == pytest.approx(expected.tolist())
    approvals = {"y_true": 1 - y, "y_pred": pds < 0.4, "sensitive_features": groups}
    references = (fair.demographic_parity_difference, fair.equal_opportunity_difference, fair.demographic_parity_ratio)
    assert [gap.value for gap in disparities(table).values()] == pytest.approx(
        [reference(**approvals) for reference in references]
    )


def test_jeffreys_test():
    grades = risk_grades(np.array([1] * 9 + [0] * 91 + [1] * 3), np.array([0.04] * 100 + [0.9] * 3))
    assert grades["jeffreys_p"].tolist() == pytest.approx([beta.cdf(0.04, 9.5, 91.5), beta.cdf(0.9, 3.5, 0.5)])


def test_psi_and_votes_by_hand():
    assert stability.psi(np.array([50, 50]), np.array([25, 75])) == pytest.approx(0.25 * np.log(3))
    assert 0 < stability.psi(np.array([50, 50, 0]), np.array([0, 60, 40])) < np.inf
    repeats = np.array([[0.1, 0.6, np.nan, np.nan], [0.3, 0.4, 0.9, np.nan], [0.2, 0.8, np.nan, np.nan]])
    assert stability.flip_rate(repeats).value == 0.5
    assert stability.flip_rate(repeats[:1]).value is None
    np.testing.assert_allclose(stability.soft_vote(repeats), [0.2, 0.6, 0.9, np.nan])
    np.testing.assert_array_equal(stability.majority_vote(repeats), [0, 1, 1, np.nan])
