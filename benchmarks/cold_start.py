"""The scorecard with no labels, from raw names and from written labels; and the hybrid with few.

python benchmarks/cold_start.py           no labels
python benchmarks/cold_start.py --curves  learning curves, from raw names
"""

import sys

import numpy as np
import pandas as pd
from common import MORE_TARGETS, NAMELESS_TARGETS, TARGETS, load

import creditbench

PLAIN = ["logistic", "random-forest", "lightgbm"]
BUDGETS, DRAWS, TEST_ROWS = [20], 10, 2000
TAIWAN = "taiwan_two_header_rows.csv"


def without_labels(file: str, with_labels: bool) -> float:
    run = creditbench.curve(load(file, with_labels), scorers="scorecard", budgets=[0], test_rows=5000)
    (point,) = run.summary()["curve"]
    print(file, "labelled" if with_labels else "raw", np.round([point["auc"], *point["auc_ci"]], 3), flush=True)
    return point["auc"]


def with_few_labels(file: str) -> None:
    options = {"scorers": [*PLAIN, "hybrid"], "budgets": BUDGETS, "repeats": DRAWS, "test_rows": TEST_ROWS}
    run = creditbench.curve(load(file, with_labels=False), **options)
    table = pd.DataFrame(run.summary()["curve"]).pivot(index="labels", columns="scorer", values="auc")
    table["hybrid's lead"] = table["hybrid"] - table[PLAIN].max(axis=1)
    print(file, table.round(3).to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    if "--curves" in sys.argv:
        for name in TARGETS | MORE_TARGETS:
            with_few_labels(name)
    else:
        print(f"Mean from raw names: {np.mean([without_labels(name, False) for name in [*TARGETS, TAIWAN]]):.3f}")
        print(f"Mean from written labels: {np.mean([without_labels(name, True) for name in TARGETS]):.3f}")
        for name in ["loan_prediction_train.csv", *NAMELESS_TARGETS]:
            without_labels(name, False)
