"""What text adds: on synthetic notes that carry meaning, on notes that are noise, and on Lending Club's own texts.

Name one part, `meaning`, `noise` or `lending-club`, to run it alone.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from common import DATA, in_new_process, machine
from sklearn.metrics import roc_auc_score

from creditbench.estimators.registry import SCORERS
from creditbench.portfolio.sample.sample import Sample

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.meaningful_notes import LATE_SHARE, book

SCORER_NAMES = ("logistic", "woe", "lightgbm")
SIZES, SEEDS = (600, 2_000, 5_000), 10
NUMBERS = ["income", "amount", "previous_late"]
TEXTS = ("desc", "title", "emp_title")


def gains(rows: int, seed: int, effect: float) -> dict[str, float]:
    """Each scorer's gain in AUC on the latest loans, as a run out of time measures it, and whether it used the note."""
    table = book(rows, seed, effect)
    training, tested = np.split(np.arange(rows), [round(rows * (1 - LATE_SHARE))])
    outcomes, periods = table["default"].to_numpy(np.int8), pd.factorize(table["granted"])[0]

    def fitted(name: str, texts: tuple[str, ...]):
        sample = Sample(table[[*NUMBERS, *texts]], outcomes, periods=periods, texts=texts)
        scorer = SCORERS[name]().fit_sample(sample.take(training), only_for=table.iloc[tested])
        return scorer, roc_auc_score(outcomes[tested], scorer.predict_pd(table.iloc[tested]))

    found = {}
    for name in SCORER_NAMES:
        scorer, with_it = fitted(name, ("note",))
        found[name] = with_it - fitted(name, ())[1] if scorer.text_columns else 0.0
        found.setdefault("used", bool(scorer.text_columns))
    return found


def synthetic(effect: float) -> None:
    for rows in SIZES:
        table = pd.DataFrame([gains(rows, seed, effect) for seed in range(SEEDS)])
        cells = [f"{name} {table[name].mean():+.3f} (least {table[name].min():+.3f})" for name in SCORER_NAMES]
        print(f"{rows:,} rows, note used in {table['used'].sum()} of {SEEDS}:", ", ".join(cells), flush=True)


def lending_club() -> None:
    command = ["run", DATA / "lending_club_text.csv", "--target", "bad_loans", "--bad", 1]
    command += ["--scorers", ",".join(SCORER_NAMES), *(word for name in TEXTS for word in ("--text", name))]
    seconds, _, output = in_new_process("-m", "creditbench", *command, "--json")
    summary = json.loads(output)
    print(f"Lending Club, in {seconds:.0f} s:", json.dumps(summary["text_value"], indent=1))
    print({name: round(figures["auc"], 4) for name, figures in summary["scorers"].items()})
    print(*summary["warnings"], sep="\n")


PARTS = {"meaning": lambda: synthetic(1.2), "noise": lambda: synthetic(0), "lending-club": lending_club}

if __name__ == "__main__":
    print(machine())
    for part in sys.argv[1:] or PARTS:
        print(f"\n{part}")
        PARTS[part]()
