"""The `woe` card against optbinning's default scorecard, and the short card against it with 100 labels.

Both get the same typed columns, the same five splits and the same labels. Pass `few` for the second comparison.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from common import TARGETS, load, machine, seconds
from optbinning import BinningProcess, Scorecard
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from creditbench.portfolio.split import SplitSettings, stratified_sample
from creditbench.portfolio.split_portfolio import split_and_audit
from creditbench.store.store import Store
from creditbench.studies.fitting import new_scorer
from creditbench.studies.settings import RunSettings
from creditbench.studies.study import PlannedStudy

FILES = [*TARGETS, "taiwan_two_header_rows.csv"]
SEEDS = range(1, 6)
FEW_LABELS = 100


def plain(X: pd.DataFrame) -> pd.DataFrame:
    return X.astype(dict.fromkeys(X.select_dtypes("category"), object))


def optbinning_card(X: pd.DataFrame) -> Scorecard:
    process = BinningProcess(list(X), categorical_variables=list(X.select_dtypes("category")))
    return Scorecard(binning_process=process, estimator=LogisticRegression(max_iter=1000))


def compare(name: str, seed: int, scorer: str, labels: int | None) -> dict[str, float]:
    split = SplitSettings(seed=seed)
    book = split_and_audit(load(name), split)
    training = book.sample(stratified_sample(book.train, book.portfolio.outcomes, labels, seed))
    test = book.sample(book.test)
    ours, theirs = (
        new_scorer(PlannedStudy(Store(), book, RunSettings(split=split)), scorer),
        optbinning_card(training.X),
    )
    if "--no-llm" in sys.argv:
        ours.set_params(llm=None)
    found = {
        "seconds": seconds(lambda: ours.fit_sample(training)),
        "optbinning seconds": seconds(lambda: theirs.fit(plain(training.X), training.y)),
        "auc": roc_auc_score(test.y, ours.predict_pd(test.X)),
        "optbinning auc": roc_auc_score(test.y, theirs.predict_proba(plain(test.X))[:, 1]),
        "lines": len(ours.card_.table(briefly=True)),
        "optbinning lines": len(theirs.table()),
    }
    if labels:
        found["teacher auc"] = roc_auc_score(test.y, ours.teacher_.predict_pd(test.X))
    return found


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    scorer, labels = ("short-card", FEW_LABELS) if "few" in sys.argv else ("woe", None)
    by_file = {name: pd.DataFrame(compare(name, seed, scorer, labels) for seed in SEEDS) for name in FILES}
    table = pd.DataFrame({name: runs.mean() for name, runs in by_file.items()}).T
    table["most lines"] = [np.max(runs["lines"]) for runs in by_file.values()]
    table.loc["mean"] = table.mean()
    print(machine(), table.round(4).to_string(), sep="\n")
