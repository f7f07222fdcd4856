"""All of a scorer's headline figures, each with its interval."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from creditbench.metrics.calibration import chance_ece, slope_and_intercept, weighted_chance_ece
from creditbench.metrics.drawn import DrawnWeights
from creditbench.metrics.estimate import (
    Z_95,
    Estimate,
    Floats,
    Labels,
    Weights,
    each_weight,
    share,
    weights_at,
    why_no_ranking,
)
from creditbench.metrics.figures import Resamples
from creditbench.metrics.ranking import auc, gini
from creditbench.metrics.registry import METRICS

_WEIGHTS_AT_A_TIME = 2_000_000
_LARGE_TEST_SET = 5_000
_CLOSED_FORM = ("auc", "gini", "ece_by_chance", "slope", "intercept", "accuracy", "precision", "recall")


@dataclass(frozen=True)
class Summary:
    """One scorer's figures on the `n` loans that it scored."""

    n: int
    figures: dict[str, Estimate]
    confusion: dict[str, float] | None


def is_probability(scores: Floats) -> bool:
    """Whether no score lies outside 0 to 1."""
    return not ((scores < 0) | (scores > 1)).any()


def summarize(
    outcomes: Labels, scores: Floats, threshold: float | None = 0.5, weights: Weights = None, seed: int = 0
) -> Summary:
    """Compute every figure, on the rows with a score. With no threshold, scores are taken as ranks and not as PDs."""
    scored = ~np.isnan(scores)
    order = np.argsort(-scores[scored], kind="stable")
    outcomes = outcomes[scored][order].astype(np.int64)
    scores = scores[scored][order]
    weights = weights_at(weights_at(weights, scored), order)
    names = [*_CLOSED_FORM, *METRICS]
    if not len(scores) or (outcomes < 0).any():
        return Summary(len(scores), dict.fromkeys(names, Estimate.undefined(why_no_ranking(outcomes))), None)
    figures = dict.fromkeys(names, Estimate.undefined("not a probability"))

    loans = Resamples(outcomes, scores, each_weight(weights, len(scores))[None], threshold, weights)
    figures |= _bootstrap(loans, seed)
    area = figures["auc"] = auc(outcomes, scores, weights)
    figures["gini"] = gini(area)
    if threshold is None:
        return Summary(len(scores), figures, None)
    bad = outcomes == 1
    declined = scores >= threshold
    figures |= {
        "accuracy": share(bad == declined, weights),
        "precision": share(bad[declined], weights_at(weights, declined), "nobody is declined"),
        "recall": share(declined[bad], weights_at(weights, bad), "no bad loans"),
    }
    if weights is None:
        figures["ece_by_chance"] = chance_ece(scores, seed)
    else:
        figures["ece_by_chance"] = weighted_chance_ece(outcomes, scores, weights, seed)
    figures["slope"], figures["intercept"] = slope_and_intercept(outcomes, scores, weights)
    tn, fp, fn, tp = np.bincount(2 * outcomes + declined, weights, minlength=4).tolist()
    return Summary(len(scores), figures, {"tp": tp, "fp": fp, "fn": fn, "tn": tn})


def _bootstrap(loans: Resamples, seed: int) -> dict[str, Estimate]:
    """Estimate each registered metric with its interval. `loans` has one row of weights, for the point estimates."""
    metrics = {name: metric for name, metric in METRICS.items() if loans.threshold is not None or not metric.needs_pds}
    draws: dict[str, list[float]] = {name: [] for name in metrics}
    with np.errstate(invalid="ignore", divide="ignore"):
        points = {name: metric.compute(loans)[0] for name, metric in metrics.items()}
        for resampled in _resampled(loans, seed):
            for name, metric in metrics.items():
                draws[name] += metric.compute(resampled).tolist()
    estimates = {}
    for name, point in points.items():
        defined = np.array(draws[name])[np.isfinite(draws[name])]
        if not np.isfinite(point):
            estimates[name] = Estimate.undefined(why_no_ranking(loans.outcomes))
        elif metrics[name].is_inflated:
            centre = 2 * point - defined.mean()
            half = Z_95 * defined.std()
            low = np.clip(centre - half, 0, point)
            high = np.clip(centre + half, point, 1)
            estimates[name] = Estimate(float(point), float(low), float(high))
        else:
            estimates[name] = Estimate.percentile(point, defined)
    return estimates


def _resampled(loans: Resamples, seed: int) -> Iterator[Resamples]:
    """Yield the resamples in batches that fit in memory with ease."""
    random = np.random.default_rng(seed)
    size = len(loans.scores)
    resamples = 1000 if size <= _LARGE_TEST_SET else 200
    step = max(1, _WEIGHTS_AT_A_TIME // size)
    for done in range(0, resamples, step):
        count = min(step, resamples - done)
        if isinstance(loans.sample_weights, DrawnWeights):
            yield replace(loans, weights=loans.sample_weights.resampled(random, count))
        else:
            yield replace(loans, weights=_times_picked(random, count, size) * loans.weights)


def _times_picked(random: np.random.Generator, count: int, size: int) -> Labels:
    """A row for each resample: how often it holds each of `size` loans."""
    picks = random.integers(size, size=(count, size)) + size * np.arange(count)[:, None]
    return np.bincount(picks.ravel(), minlength=count * size).reshape(count, size)


def best_f1_threshold(outcomes: Labels, pds: Floats, weights: Weights = None) -> float:
    """The threshold with the best F1, midway between the last PD that is declined and the first that is not."""
    levels, level = np.unique(-pds, return_inverse=True)
    weights = each_weight(weights, len(pds))
    caught = np.cumsum(np.bincount(level, weights * outcomes))
    flagged = np.cumsum(np.bincount(level, weights))
    best = int(np.argmax(2 * caught / (flagged + caught[-1])))
    return float(-(levels[best] + np.append(levels, 0)[best + 1]) / 2)
