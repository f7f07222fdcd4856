"""Learning curves on four public files, and the hybrid with its prior reversed on purpose."""

from dataclasses import replace

import numpy as np
import pandas as pd
from common import TARGETS, load

import creditbench
from creditbench.metrics.ranking import auc
from creditbench.portfolio.book import prepare_book
from creditbench.portfolio.split import stratified_order
from creditbench.scorers.hybrid import Hybrid
from creditbench.store.store import Store
from creditbench.studies.settings import CurveSettings
from creditbench.studies.study import Bench

PLAIN = ["logistic", "random-forest", "lightgbm"]
BUDGETS = [0, 10, 20, 40, 80, 160, 320, 640, 1280, "all"]
DRAWS, TEST_ROWS, LLM_TEST_ROWS, REVERSED_AT = 10, 5000, 80, 160


def reversed_prior(name: str) -> float:
    """Every belief changes its sign, and none is enforced. The draws are those of the curve."""
    settings = CurveSettings(split={"test_rows": TEST_ROWS})
    book = prepare_book(load(name), settings.split)
    context = Bench(Store(), book, settings).context
    X, known = book.features(book.train), book.outcomes(book.train)
    beliefs = Hybrid(replace(context, default_rate=0.1)).fit(X, np.full(len(X), -1)).scorecard.params_["beliefs"]
    wrong = {
        "directions": {label: -belief for label, belief in beliefs["directions"].items()},
        "levels": [[label, level, -risk] for label, level, risk in beliefs["levels"]],
    }
    areas = []
    for draw in range(DRAWS):
        y, drawn = (
            np.full(len(X), -1),
            stratified_order(known, settings.split.seed + draw, each_first=True)[:REVERSED_AT],
        )
        y[drawn] = known[drawn]
        hybrid = Hybrid(context, {"members": {"scorecard": {"beliefs": wrong}}}).fit(X, y)
        areas.append(auc(book.outcomes(book.test), hybrid.predict_pd(book.features(book.test))).value)
    return float(np.mean(areas))


def per_applicant(name: str) -> str:
    """The LLM with no examples, on few test rows because each takes a call."""
    figures = creditbench.run(load(name), scorers="llm", test_rows=LLM_TEST_ROWS).summary()["scorers"]["llm"]
    return f"{figures['auc']:.3f} ({figures['auc_ci'][0]:.2f} to {figures['auc_ci'][1]:.2f})"


if __name__ == "__main__":
    for file in TARGETS:
        run = creditbench.curve(
            load(file), scorers=[*PLAIN, "scorecard", "hybrid"], budgets=BUDGETS, repeats=DRAWS, test_rows=TEST_ROWS
        )
        table = pd.DataFrame(run.summary()["curve"]).pivot(index="labels", columns="scorer", values="auc")
        table["hybrid's lead"] = table["hybrid"] - table[PLAIN].max(axis=1)
        print(file, run.id, table.round(3).to_string(), run.summary()["verdict"], sep="\n")
        print(f"Reversed prior at {REVERSED_AT} labels: {reversed_prior(file):.3f}")
        print(f"Per-applicant LLM: {per_applicant(file)}\n", flush=True)
