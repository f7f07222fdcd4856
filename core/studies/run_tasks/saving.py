"""Storing one scorer's result in a run, with its calibrator and threshold."""

from typing import Any

import numpy as np

from creditbench.estimators.base import Scorer
from creditbench.messages import Message
from creditbench.metrics.calibrators import Calibrator
from creditbench.metrics.estimate import Floats
from creditbench.metrics.summary import best_f1_threshold
from creditbench.portfolio.split import Rows
from creditbench.store.blobs import Arrays
from creditbench.store.runs import Result
from creditbench.studies.study import Study

_CONSTANT = ("approve-all", "deny-all")


def save_scores(
    study: Study,
    name: str,
    scorer: Scorer,
    test: Floats,
    rows: Rows,
    training: Floats,
    facts: dict[str, Any],
    calibrator: Calibrator | None = None,
) -> None:
    """`training` holds scores of training rows that the scorer did not learn from, or NaN.

    `calibrator` applies unless the settings ask for one that is fitted on outcomes.
    """
    settings = study.settings
    rows, training = rows[~np.isnan(training)], training[~np.isnan(training)]
    y = study.book.outcomes(rows)
    can_learn = len(np.unique(y)) == 2 and name not in _CONSTANT
    arrays: Arrays = {"test": test, "test_raw": test, "train_rows": rows, "train": training}
    warnings = []
    if settings.calibrate and can_learn:
        calibrator = Calibrator.fit(settings.calibrate, y, training)
    elif calibrator:
        facts["is_centred"] = True
    if calibrator:
        arrays |= {"test": calibrator.apply(test), "train": calibrator.apply(training)}
        facts["calibrator"] = calibrator.model_dump()
        warnings += [calibrator.warning] if calibrator.warning else []
    threshold = settings.threshold
    if threshold == "best-f1":
        threshold = best_f1_threshold(y, arrays["train"]) if can_learn else 0.5
    if (settings.calibrate or settings.threshold == "best-f1") and not can_learn and name not in _CONSTANT:
        warnings.append(Message("too-few-to-calibrate"))
    study.save(name, Result(arrays, facts | {"threshold": threshold, "warnings": warnings}), scorer.dump())
