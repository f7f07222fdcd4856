"""One scorer's result in a run, with its calibrator and threshold."""

import numpy as np

from creditbench.estimators.registry import tags_of
from creditbench.messages import Message
from creditbench.metrics.calibrators import Calibrator, Method
from creditbench.metrics.estimate import Floats
from creditbench.metrics.summary import best_f1_threshold
from creditbench.portfolio.split import Rows
from creditbench.portfolio.split_portfolio import SplitPortfolio
from creditbench.studies.labels import Labels
from creditbench.studies.payloads import ScorerResult
from creditbench.studies.refused.inference import ScoredRefused
from creditbench.studies.settings import RunSettings

# One outcome counts as thinned out if its rows weigh this many times those of the other.
_UNEVEN_WEIGHTS = 1.5


def scorer_result(
    loans: SplitPortfolio,
    settings: RunSettings,
    name: str,
    test: Floats,
    rows: Rows,
    training: Floats,
    centring: Calibrator | None = None,
    refused: ScoredRefused | None = None,
) -> ScorerResult:
    """Build the result from raw PDs. `training` holds those of `rows`, which the scorer did not learn from, or NaN.

    `centring` applies unless the settings ask for a calibrator that is fitted on outcomes.
    """
    is_scored = ~np.isnan(training)
    rows, training = rows[is_scored], training[is_scored]
    labels = Labels.of(loans, rows)
    can_learn = labels.has_both_outcomes and not tags_of(name).is_constant
    leans = can_learn and not settings.class_weight and _leans_by_weights(name, labels)
    result = ScorerResult(test=test, test_raw=test, train_rows=rows, train=training, threshold=0.5)
    if refused:
        result = result.replace(refused=refused.pds)

    def fitted(method: Method) -> Calibrator:
        if refused:
            return refused.calibrator(method, labels, training)
        return Calibrator.fit(method, labels.outcomes, training, labels.weights)

    if settings.calibrate and tags_of(name).has_whole_points:
        result = result.replace(warnings=[str(Message("card-not-recalibrated"))])
    elif settings.calibrate and can_learn:
        result = _calibrated(result, fitted(settings.calibrate))
    elif leans and not (platt := fitted("platt")).warning:
        result = _calibrated(result, platt).replace(warnings=[str(Message("calibrated-for-weights"))])
    elif centring:
        result = _calibrated(result, centring).replace(is_centred=True)
    if settings.threshold != "best-f1":
        result = result.replace(threshold=settings.threshold)
    elif can_learn:
        result = result.replace(threshold=best_f1_threshold(labels.outcomes, result.train, labels.weights))
    was_to_learn = settings.calibrate or settings.threshold == "best-f1"
    if was_to_learn and not can_learn and not tags_of(name).is_constant:
        result = result.replace(warnings=[str(Message("too-few-to-calibrate"))])
    return result


def _leans_by_weights(name: str, labels: Labels) -> bool:
    """Where one outcome was thinned out, many leaves hold none of it, and trees' PDs lean towards the other."""
    if labels.weights is None or not tags_of(name).has_trees:
        return False
    lighter, heavier = sorted(labels.weights[labels.outcomes == outcome].mean() for outcome in (0, 1))
    return bool(heavier >= _UNEVEN_WEIGHTS * lighter)


def _calibrated(raw: ScorerResult, calibrator: Calibrator) -> ScorerResult:
    result = raw.replace(test=calibrator.apply(raw.test), train=calibrator.apply(raw.train), calibrator=calibrator)
    if raw.refused is not None:
        result = result.replace(refused=calibrator.apply(raw.refused))
    if calibrator.warning:
        return result.replace(warnings=[str(calibrator.warning)])
    return result
