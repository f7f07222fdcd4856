"""What reject inference gains where the refused applicants' outcomes are known but hidden, and what wrong odds cost."""

import sys
from pathlib import Path

import common  # noqa: F401  It sets up a scratch store.
import numpy as np
import pandas as pd

import creditbench
from creditbench.store.store import Store
from creditbench.studies.study import StoredStudy

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.old_policy import TRUE_ODDS, applicants

SEEDS, ROWS, NEW_ROWS = 5, 6_000, 50_000
GOAL = 0.1
ODDS = (1, 2, TRUE_ODDS, 4.5, 9)


def everyone(rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    loans, refused, hidden = applicants(rows, seed)
    return pd.concat([loans.drop(columns="default"), refused]), np.concatenate([loans["default"], hidden])


def measured(seed: int, options: dict) -> dict[str, float]:
    """On new applicants, all of whose outcomes are known."""
    loans, refused, _ = applicants(ROWS, seed)
    portfolio = creditbench.load(loans, target="default", bad="1")
    run = creditbench.run(portfolio, scorers="logistic", **(options and options | {"rejects": refused}))
    cutoff = run.choose_cutoff("logistic", goal="bad-rate", goal_value=GOAL)["policy"]["cutoff"]
    X, bad = everyone(NEW_ROWS, 1000 + seed)
    pds = creditbench.Model.of_run(StoredStudy(Store(), run.id), "logistic").credit_model.pds(X)
    error, approved = pds.mean() - bad.mean(), pds < cutoff
    return {
        "truth": bad.mean(),
        "mean_pd": pds.mean(),
        "error": abs(error),
        "approval_rate": approved.mean(),
        "bad_rate": bad[approved].mean(),
    }


if __name__ == "__main__":
    cases = {"None": {}}
    for method in ("fuzzy", "parcel"):
        cases |= {f"{method}, odds {odds:g}": {"reject_method": method, "reject_odds": odds} for odds in ODDS}
    print(
        f"| Inference | Mean PD | Mean error | Worst error | Approved for a goal of {GOAL:.0%} | Their true bad rate |"
    )
    for name, options in cases.items():
        found = pd.DataFrame(measured(seed, options) for seed in range(SEEDS))
        mean = found.mean()
        errors = f"{100 * mean['error']:.1f} | {100 * found['error'].max():.1f}"
        print(f"| {name} | {mean['mean_pd']:.1%} | {errors} | {mean['approval_rate']:.1%} | {mean['bad_rate']:.1%} |")
    print(f"The true bad rate of all applicants is {mean['truth']:.1%}. Errors are in percentage points.")
