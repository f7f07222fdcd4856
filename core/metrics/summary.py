"""All of a scorer's headline figures, each with its interval."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from creditbench.metrics.calibration import bin_index, chance_ece, ece, slope_and_intercept
from creditbench.metrics.estimate import Z_95, Estimate, Floats, Labels, proportion, why_no_ranking
from creditbench.metrics.ranking import auc

_WEIGHTS_AT_A_TIME = 2_000_000
_LARGE_TEST_SET = 5_000
_SMALLEST_PD = 1e-15
RANKING_FIGURES = ("auc", "gini", "ks", "average_precision")
PROBABILITY_FIGURES = ("brier", "log_loss", "ece", "ece_equal_count", "ece_by_chance", "slope", "intercept")
DECISION_FIGURES = ("accuracy", "precision", "recall", "f1", "macro_f1", "weighted_f1")


@dataclass(frozen=True)
class Summary:
    n: int
    figures: dict[str, Estimate]
    confusion: dict[str, int] | None


def is_probability(scores: Floats) -> bool:
    return not ((scores < 0) | (scores > 1)).any()


def summarize(outcomes: Labels, scores: Floats, threshold: float | None = 0.5, seed: int = 0) -> Summary:
    """Rows without a score are left out. With no threshold, scores are taken as ranks and not as PDs."""
    scored = ~np.isnan(scores)
    order = np.argsort(-scores[scored], kind="stable")
    outcomes, scores = outcomes[scored][order].astype(np.int64), scores[scored][order]
    names = RANKING_FIGURES + PROBABILITY_FIGURES + DECISION_FIGURES
    if not len(scores) or (outcomes < 0).any():
        return Summary(len(scores), dict.fromkeys(names, Estimate.undefined(why_no_ranking(outcomes))), None)
    figures = dict.fromkeys(names, Estimate.undefined("not a probability"))

    def statistics(weights: Floats) -> dict[str, Floats]:
        ranking = _ranking(outcomes, scores, weights)
        return ranking if threshold is None else ranking | _from_pds(outcomes, scores, threshold, weights)

    one_sided = why_no_ranking(outcomes)
    figures |= _bootstrap(statistics, len(scores), seed, one_sided)
    area = figures["auc"] = auc(outcomes, scores)
    value, low, high = (None if part is None else 2 * part - 1 for part in (area.value, area.low, area.high))
    figures["gini"] = Estimate(value, low, high, area.reason)
    if threshold is None:
        return Summary(len(scores), figures, None)
    tn, fp, fn, tp = map(int, np.bincount(2 * outcomes + (scores >= threshold), minlength=4))
    figures |= {
        "accuracy": proportion(tp + tn, len(scores)),
        "precision": proportion(tp, tp + fp, "nobody is declined"),
        "recall": proportion(tp, tp + fn, "no bad loans"),
        "ece_by_chance": chance_ece(scores, seed),
    }
    figures["slope"], figures["intercept"] = slope_and_intercept(outcomes, scores)
    return Summary(len(scores), figures, {"tp": tp, "fp": fp, "fn": fn, "tn": tn})


def _bootstrap(
    statistics: Callable[[Floats], dict[str, Floats]], size: int, seed: int, reason: str
) -> dict[str, Estimate]:
    """A resample is a row of weights, so that all resamples are computed at once."""
    random = np.random.default_rng(seed)
    resamples = 1000 if size <= _LARGE_TEST_SET else 200
    step = max(1, _WEIGHTS_AT_A_TIME // size)
    batches = []
    with np.errstate(invalid="ignore", divide="ignore"):
        points = statistics(np.ones((1, size)))
        for done in range(0, resamples, step):
            count = min(step, resamples - done)
            picks = random.integers(size, size=(count, size)) + size * np.arange(count)[:, None]
            weights = np.bincount(picks.ravel(), minlength=count * size).reshape(count, size)
            batches.append(statistics(weights.astype(float)))
    estimates = {}
    for name, (point,) in points.items():
        draws = np.concatenate([batch[name] for batch in batches])
        draws = draws[np.isfinite(draws)]
        if not np.isfinite(point):
            estimates[name] = Estimate.undefined(reason)
        elif name in ("ece", "ece_equal_count", "ks"):
            # Sampling inflates a maximum or an absolute gap, and resampling shows by how much.
            centre, half = 2 * point - draws.mean(), Z_95 * draws.std()
            low, high = np.clip(centre - half, 0, point), np.clip(centre + half, point, 1)
            estimates[name] = Estimate(float(point), float(low), float(high))
        else:
            estimates[name] = Estimate.percentile(point, draws)
    return estimates


def _ranking(outcomes: Labels, scores: Floats, weights: Floats) -> dict[str, Floats]:
    """The rows come sorted, riskiest first."""
    last_of_tie = np.append(scores[1:] != scores[:-1], True)
    flagged = np.cumsum(weights, axis=1)[:, last_of_tie]
    caught = np.cumsum(weights * outcomes, axis=1)[:, last_of_tie]
    tpr, fpr = caught / caught[:, -1:], (flagged - caught) / (flagged - caught)[:, -1:]
    precision = caught / np.maximum(flagged, 1)
    return {
        "ks": np.abs(tpr - fpr).max(axis=1),
        "average_precision": (np.diff(tpr, prepend=0, axis=1) * precision).sum(axis=1),
    }


def _from_pds(outcomes: Labels, pds: Floats, threshold: float, weights: Floats) -> dict[str, Floats]:
    size = len(pds)
    likelihood = np.maximum(np.where(outcomes, pds, 1 - pds), _SMALLEST_PD)
    tn, fp, fn, tp = (weights @ np.eye(4)[2 * outcomes + (pds >= threshold)]).T
    f1_bad, f1_good = 2 * tp / (2 * tp + fp + fn), 2 * tn / (2 * tn + fp + fn)
    return {
        "brier": weights @ (pds - outcomes) ** 2 / size,
        "log_loss": -(weights @ np.log(likelihood)) / size,
        "ece": ece(outcomes, pds, bin_index(pds, "width"), weights),
        "ece_equal_count": ece(outcomes, pds, bin_index(pds, "count"), weights),
        "f1": f1_bad,
        "macro_f1": (f1_bad + f1_good) / 2,
        "weighted_f1": (np.nan_to_num(f1_bad) * (tp + fn) + np.nan_to_num(f1_good) * (tn + fp)) / size,
    }


def best_f1_threshold(outcomes: Labels, pds: Floats) -> float:
    """Midway between the last PD that is declined and the first that is not."""
    levels, level = np.unique(-pds, return_inverse=True)
    caught, flagged = np.cumsum(np.bincount(level, outcomes)), np.cumsum(np.bincount(level))
    best = int(np.argmax(2 * caught / (flagged + outcomes.sum())))
    return float(-(levels[best] + np.append(levels, 0)[best + 1]) / 2)
