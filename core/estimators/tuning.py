"""Cross-validation on training rows: out-of-fold scores, and a seeded search."""

from typing import Literal

import numpy as np
import pandas as pd
from sklearn.base import clone

from creditbench.estimators.base import Params, Scorer
from creditbench.llm.questions import Progress
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.sample.sample import Fold, Sample

Objective = Literal["log_loss", "weighted_f1"]
FOLDS = 5
# Beyond this, one fold is plenty to calibrate on or to choose a cut-off from.
_ROWS_FOR_ONE_FOLD = 20_000


def training_folds(sample: Sample, seed: int) -> list[Fold]:
    """Split the training rows into five folds. A large book gets only the first."""
    folds = sample.folds(FOLDS, seed)
    if (sample.y >= 0).sum() > _ROWS_FOR_ONE_FOLD:
        return folds[:1]
    return folds


def fit_and_score(scorer: Scorer, training: Sample, X: pd.DataFrame) -> Floats:
    """The PDs of `X` from a fit on `training` that is made for nothing else."""
    return scorer.fit_sample(training, only_for=X).predict_pd(X)


def out_of_fold(fitted: Scorer, sample: Sample, seed: int) -> Floats:
    """PDs from refits with the same settings that did not see the row; NaN for rows in no fold.

    `cross_val_predict` cannot serve, because it needs every row to be held out. The earliest loans, unlabelled rows
    and most of a large book are not.
    """
    if (known := fitted.held_out_pds()) is not None:
        return known
    pds = np.full(len(sample), np.nan)
    for fit, held in training_folds(sample, seed):
        pds[held] = fit_and_score(fitted.copy_to_refit(), sample.take(fit), sample.X.iloc[held])
    return pds


def search(scorer: Scorer, sample: Sample, objective: Objective, trials: int, seed: int, progress: Progress) -> Params:
    """The best of the scorer's own settings and `trials - 1` random ones. Empty if there is nothing to tune."""
    from sklearn.model_selection import ParameterSampler

    sample = sample.labelled()
    folds = [(sample.take(fit), sample.take(held)) for fit, held in sample.folds(FOLDS, seed)]
    space = scorer.search_space(len(sample))
    if not folds or not space or sample.scarcer_outcomes < FOLDS:
        return {}
    candidates = [clone(scorer).fit_sample(sample).params_, *ParameterSampler(space, trials - 1, random_state=seed)]
    results = []
    for done, params in enumerate(candidates):
        progress(f"Tuning {scorer.title}", done, len(candidates))
        candidate = clone(scorer).set_params(**params)
        fits = [clone(candidate).fit_sample(training, only_for=held.X, stop_on=held) for training, held in folds]
        losses = [_loss(objective, held, fit.predict_pd(held.X)) for fit, (_, held) in zip(fits, folds, strict=True)]
        if "rounds" in fits[0].params_:
            params = params | {"rounds": round(np.mean([fit.params_["rounds"] for fit in fits]))}
        results.append((np.mean(losses), params))
    return min(results, key=lambda result: result[0])[1]


def _loss(objective: Objective, held: Sample, pds: Floats) -> float:
    from sklearn.metrics import f1_score, log_loss

    if objective == "log_loss":
        return log_loss(held.y, pds, labels=[0, 1], sample_weight=held.weights)
    return -f1_score(held.y, pds >= 0.5, average="weighted", sample_weight=held.weights)
