"""Joining outcomes to a growing log, and monitoring from it. The applicants are synthetic."""

import warnings

import numpy as np
import pandas as pd
from common import machine, seconds

import creditbench

APPLICANTS_A_FILE = 5_000


def book(rows: int, seed: int) -> pd.DataFrame:
    """Synthetic loans with an id, ten numbers and an outcome."""
    random = np.random.default_rng(seed)
    numbers = random.normal(size=(rows, 10)).round(2)
    is_bad = random.logistic(size=rows) < numbers[:, :5].sum(axis=1) / 2 - 2
    ids = [f"{seed}{number:07d}" for number in range(rows)]
    return pd.DataFrame(numbers).add_prefix("ratio_").assign(loan_id=ids, default=is_bad.astype(int))


def measure(run: creditbench.Run, rows: int) -> None:
    """Log so many applicants under a new name, and time both steps."""
    model, later = run.freeze("woe", f"log{rows}"), book(rows, 2)
    for start in range(0, rows, APPLICANTS_A_FILE):
        model.score(later[start : start + APPLICANTS_A_FILE].drop(columns="default"), reasons=False)
    joining = seconds(lambda: model.outcomes(later[["loan_id", "default"]], key="loan_id"))
    monitoring = seconds(lambda: model.monitor(from_log=True))
    print(f"{rows:,} logged applicants: outcomes {joining:.1f} s, monitor --from-log {monitoring:.1f} s")


warnings.simplefilter("ignore", UserWarning)
fitted = creditbench.run(creditbench.load(book(2_000, 1), target="default", bad="1"), scorers="woe")
fitted.choose_cutoff("woe", cutoff=0.3)
print(machine())
for size in (25_000, 100_000):
    measure(fitted, size)
