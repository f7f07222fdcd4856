"""One unlogged applicant from Python, beside optbinning and LightGBM; and with 300 columns beside 20."""

from functools import partial

import numpy as np
import pandas as pd
from common import DATA, load, machine, seconds
from lightgbm import LGBMClassifier
from optbinning import BinningProcess, Scorecard
from sklearn.linear_model import LogisticRegression

import creditbench
from creditbench.models.applicants import typed_applicants


def microseconds_each(work, items) -> float:
    work(items[0])
    return seconds(lambda: [work(item) for item in items], best_of=5) / len(items) * 1e6


def frozen(run: creditbench.Run, scorer: str) -> creditbench.Model:
    run.choose_cutoff(scorer, cutoff=0.2)
    return run.freeze(scorer, scorer)


def beside_the_libraries() -> None:
    X = pd.read_csv(DATA / "hmeq.csv")
    y, run = X.pop("BAD"), creditbench.run(load("hmeq.csv"), scorers="woe,hybrid")
    card, hybrid = frozen(run, "woe"), frozen(run, "hybrid")

    def applicants(model: creditbench.Model, decision: str) -> list[dict]:
        return X[model.score(X, reasons=False)["decision"] == decision].head(50).to_dict("records")

    binning = BinningProcess(list(X), categorical_variables=["REASON", "JOB"])
    theirs = Scorecard(binning, LogisticRegression(), "min_max", {"min": 300, "max": 850}).fit(X, y)
    optbinning = microseconds_each(theirs.predict_proba, [X.iloc[[row]] for row in range(20)])
    ours = microseconds_each(partial(card.decide, log=False), applicants(card, "decline"))
    print(f"optbinning {optbinning:.0f} us; the card with reasons {ours:.0f} us ({ours / optbinning:.3f} times)")

    coded = X.astype({"REASON": "category", "JOB": "category"})
    classifier, matrix = LGBMClassifier(verbose=-1).fit(coded, y), pd.get_dummies(X).to_numpy(float)
    booster = LGBMClassifier(verbose=-1).fit(matrix, y).booster_
    own = {
        "Booster.predict on an array": microseconds_each(booster.predict, [matrix[[row]] for row in range(50)]),
        "predict_proba on a frame": microseconds_each(classifier.predict_proba, [coded.iloc[[r]] for r in range(50)]),
    }
    declined = applicants(hybrid, "decline")
    times = {
        "without reasons": microseconds_each(partial(hybrid.decide, reasons=False, log=False), declined),
        "with reasons": microseconds_each(partial(hybrid.decide, log=False), declined),
    }
    print("LightGBM:", {name: round(time) for name, time in own.items()})
    for name, time in times.items():
        print(f"The hybrid {name}: {time:.0f} us", [f"{time / each:.1f} times" for each in own.values()])


def by_width() -> None:
    """On synthetic columns, with reasons, by the way that the app's form takes."""
    random, times = np.random.default_rng(0), []
    for columns in (20, 300):
        X = pd.DataFrame(random.normal(size=(2000, columns)).round(3)).add_prefix("x")
        table = X.assign(bad=(X["x0"] + X["x1"] + random.logistic(size=2000) > 1.5).astype(int))
        model = frozen(creditbench.run(creditbench.load(table, target="bad", bad="1"), scorers="lightgbm"), "lightgbm")
        row = X.iloc[[(X["x0"] + X["x1"]).argmax()]]

        def decide(row: pd.DataFrame, model: creditbench.Model = model) -> None:
            model.decide_all(typed_applicants(model.credit_model.inputs, row, "one").applicants)

        times.append(microseconds_each(decide, [row] * 3) / 1000)
    print(f"20 columns {times[0]:.0f} ms; 300 columns {times[1]:.0f} ms ({times[1] / times[0]:.1f} times)")


if __name__ == "__main__":
    print(machine())
    beside_the_libraries()
    by_width()
