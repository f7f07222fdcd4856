"""Cross-validation on training rows: out-of-fold scores, and a seeded search."""

from typing import Literal

import numpy as np
import pandas as pd

from creditbench.estimators.base import Params, Scorer
from creditbench.llm.questions import Progress
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.sample.target import Outcomes

Objective = Literal["log_loss", "weighted_f1"]
FOLDS = 5
# Beyond this, one fold is plenty to calibrate on or to choose a cut-off from.
_ROWS_FOR_ONE_FOLD = 20_000


def out_of_fold(fitted: Scorer, X: pd.DataFrame, y: Outcomes, folds: int = FOLDS) -> Floats:
    """PDs from refits with the same settings that did not see the row; NaN for rows in no fold."""
    if (known := fitted.held_out_pds()) is not None:
        return known
    pds = np.full(len(y), np.nan)
    for fit, held in fitted.context.folds(X, y, folds)[: 1 if (y >= 0).sum() > _ROWS_FOR_ONE_FOLD else None]:
        refit = type(fitted)(fitted.context, fitted.params_).fit(X.iloc[fit], y[fit])
        pds[held] = refit.predict_pd(X.iloc[held])
    return pds


def search(
    scorer: Scorer, X: pd.DataFrame, y: Outcomes, objective: Objective, trials: int, progress: Progress
) -> Params | None:
    """The best of the scorer's own settings and `trials - 1` random ones; None if there is nothing to tune."""
    from sklearn.metrics import f1_score, log_loss

    X, y = X[y >= 0], y[y >= 0]
    random = np.random.default_rng(scorer.context.seed)
    folds = scorer.context.folds(X, y, FOLDS)
    if not folds or np.bincount(y).min() < FOLDS or scorer.sample_params(random, len(y)) is None:
        return None
    candidates = [type(scorer)(scorer.context).fit(X, y).params_]
    candidates += [scorer.sample_params(random, len(y)) or {} for _ in range(trials - 1)]
    results = []
    for done, params in enumerate(candidates):
        progress(f"Tuning {scorer.title}", done, len(candidates))
        losses, rounds = [], []
        for fit, held in folds:
            trial = type(scorer)(scorer.context, params).fit_fold(X.iloc[fit], y[fit], X.iloc[held], y[held])
            pds = trial.predict_pd(X.iloc[held])
            if objective == "log_loss":
                losses.append(log_loss(y[held], pds, labels=[0, 1]))
            else:
                losses.append(-f1_score(y[held], pds >= 0.5, average="weighted"))
            rounds += [trial.params_["rounds"]] if "rounds" in trial.params_ else []
        results.append((np.mean(losses), params | ({"rounds": round(np.mean(rounds))} if rounds else {})))
    return min(results, key=lambda result: result[0])[1]
