"""Subgroup figures with intervals, beside fairlearn's MetricFrame with 200 resamples of 1,200 rows."""

import numpy as np
import pandas as pd
from common import machine, seconds
from fairlearn.metrics import MetricFrame, false_negative_rate, false_positive_rate, selection_rate

from creditbench.metrics.fairness import subgroups
from creditbench.portfolio.groups import grouped

random = np.random.default_rng(0)
pds = random.beta(2, 5, 1200)
y, groups = (random.random(1200) < pds).astype(int), pd.Series(random.choice(list("abcd"), 1200))
rates = {"fpr": false_positive_rate, "fnr": false_negative_rate, "declined": selection_rate}
resampling = {"n_boot": 200, "ci_quantiles": [0.025, 0.975], "random_state": 0}

ours = seconds(lambda: subgroups(y, pds, grouped(groups), 0.3), best_of=5)
theirs = seconds(
    lambda: MetricFrame(metrics=rates, y_true=y, y_pred=pds >= 0.3, sensitive_features=groups, **resampling)
)
print(
    f"{machine()}\nCreditbench, 11 figures: {ours:.4f} s; "
    f"fairlearn, 3 figures: {theirs:.2f} s ({theirs / ours:.0f} times)"
)
