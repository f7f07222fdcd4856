import pandas as pd
import pytest

from creditbench.lending import review
from creditbench.metrics.estimate import Estimate


def gini(value, half=0.05):
    return Estimate(value, value - half, value + half)


def overall(rate, mean_pd, p):
    return {"default_rate": Estimate(rate), "mean_pd": mean_pd, "jeffreys_p": p}


def grades(*ps):
    return pd.DataFrame({"grade": list("ABCD")[: len(ps)], "jeffreys_p": ps})


@pytest.mark.parametrize(
    ("check", "result"),
    [
        (review.evidence_check(9, "default"), "failed"),
        (review.evidence_check(29, "default"), "condition"),
        (review.evidence_check(30, "default"), "passed"),
        (review.evidence_check(300, "refusal"), "condition"),
        (review.ranking_check(gini(0.5), gini(0.3, 0.31)), "failed"),
        (review.ranking_check(gini(0.5), Estimate.undefined("no bad loans")), "failed"),
        (review.ranking_check(gini(0.7), gini(0.55)), "condition"),
        (review.ranking_check(gini(0.7), gini(0.55, 0.2)), "passed"),
        (review.ranking_check(gini(0.25), gini(0.25)), "condition"),
        (review.calibration_check(overall(0.2, 0.1, 0.001), grades(0.5)), "failed"),
        (review.calibration_check(overall(0.11, 0.1, 0.001), grades(0.5)), "condition"),
        (review.calibration_check(overall(0.05, 0.1, 0.999), grades(0.5)), "condition"),
        (review.calibration_check(overall(0.1, 0.1, 0.5), grades(0.01, 0.5, 0.5, 0.5)), "condition"),
        (review.calibration_check(overall(0.1, 0.1, 0.5), grades(0.02, 0.5, 0.5, 0.5)), "passed"),
        (review.stability_check({"psi": 0.01, "light": "green"}, False, []), "condition"),
        (review.stability_check({"psi": 0.01, "light": "green"}, True, []), "passed"),
        (review.fairness_check({}), "condition"),
        (review.fairness_check({"sex": Estimate(0.79), "age": Estimate(0.9)}), "condition"),
        (review.fairness_check({"sex": Estimate(0.8)}), "passed"),
    ],
)
def test_each_check_follows_its_stated_rule(check, result):
    assert check.result == result
    assert str(check.finding)


def test_the_recommendation_follows_the_worst_check():
    passed, doubtful, failed = review.policy_check([]), review.fairness_check({}), review.evidence_check(1, "default")
    assert review.recommendation([passed]).code == "recommend-approval"
    assert review.recommendation([passed, doubtful]).params == {"topics": ["fairness"]}
    assert str(review.recommendation([doubtful, failed, passed])).endswith("it fails on evidence.")
