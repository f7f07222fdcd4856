"""The steps from an applicant's values to a fitted estimator's log-odds."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from creditbench.binning.bins import Bins
from creditbench.binning.card import PointsCard
from creditbench.estimators.base import Scorer
from creditbench.estimators.encoding import Encoder
from creditbench.estimators.hybrid import Hybrid
from creditbench.estimators.logistic import Logistic
from creditbench.estimators.trees.boosters import FixedLightGBM, HistogramBoosting, LightGBM, XGBoost
from creditbench.estimators.trees.ensemble import TreeScorer
from creditbench.estimators.trees.forest import RandomForest
from creditbench.exports.program import Steps, lookup, mapped, range_of
from creditbench.exports.trees import Splits, tree_sum
from creditbench.portfolio.expressions.terms import Term, blank_if, case, first_filled, number, truth

Values = Mapping[str, Term]
# Multiplying by this and subtracting twice rounds a double to single precision: Veltkamp's split.
_SPLITTER = 2**29 + 1


def has_steps(estimator: Scorer) -> bool:
    """Whether `log_odds` can write its workings out."""
    return estimator.is_a_card or type(estimator) in _WRITERS


def log_odds(steps: Steps, estimator: Scorer, values: Values) -> Term:
    """Write the steps to the log-odds of the bad outcome, before any calibration."""
    if estimator.is_a_card:
        # A card's bin for blanks has the points of any stand-in already.
        return _of_a_card(steps, estimator.points_card(), values)
    filled = dict(values)
    for name, stand_in in estimator.stand_ins_.items():
        filled[name] = steps.named("value", first_filled(values[name], stand_in), name)
    return _WRITERS[type(estimator)](steps, estimator, filled)


def _of_a_card(steps: Steps, card: PointsCard, values: Values) -> Term:
    total = steps.named("total", number("add", card.base, steps.folded("add", factor_points(steps, card, values))))
    at_zero = float(card.scaling.log_odds(np.array(0.0)))
    return number("add", at_zero, number("divide", total, card.scaling.per_log_odds))


def _of_a_hybrid(steps: Steps, hybrid: Hybrid, values: Values) -> Term:
    members = {name: log_odds(steps, member, values) for name, member in hybrid.members_.items()}
    weighted = [number("multiply", weight, members[name]) for name, weight in hybrid.weights_.items()]
    return number("add", hybrid.intercept_, *weighted)


def _of_a_regression(steps: Steps, model: Logistic, values: Values) -> Term:
    numbers, indicators = _encoded(steps, model.encoder_, values)
    encoder, arrays = model.encoder_, model.arrays_
    *by_column, for_blanks = np.split(arrays["coefficients"], np.cumsum(encoder.widths))
    effects = []
    for name, coefficients in zip(encoder.names_, by_column, strict=True):
        if name in encoder.levels_:
            effect = lookup(indicators[name], [*coefficients, 0])
        else:
            at = list(numbers).index(name)
            shaped = _shaped(steps, name, numbers[name], *(arrays[part][at] for part in ("low", "high", "knee")))
            centred = number("subtract", shaped, arrays["mean"][at])
            effect = first_filled(number("multiply", coefficients[0] / arrays["spread"][at], centred), for_blanks[at])
            if name in indicators:
                effect = number("add", effect, lookup(indicators[name], [0, *coefficients[1:]]))
        effects.append(steps.named("effect", effect, name))
    return number("add", arrays["intercept"][0], steps.folded("add", effects))


def _of_trees(steps: Steps, model: TreeScorer, values: Values) -> Term:
    splits = Splits(steps, model.encoder_, *_encoded(steps, model.encoder_, values))
    total = steps.named("trees", tree_sum(steps, model.trees(), splits))
    return logit(total) if model.scale == "probability" else total


# A subclass may score in another way, so it does not inherit its parent's steps. A card needs no entry.
_WRITERS: dict[type[Scorer], Callable[[Steps, Any, Values], Term]] = {
    Hybrid: _of_a_hybrid,
    Logistic: _of_a_regression,
    **dict.fromkeys([LightGBM, FixedLightGBM, XGBoost, HistogramBoosting, RandomForest], _of_trees),
}


def logit(pd: Term) -> Term:
    """The log-odds of a step that lies between 0 and 1."""
    return number("ln", number("divide", pd, number("subtract", 1, pd)))


def expit(score: Term) -> Term:
    """The reverse of `logit`."""
    return number("divide", 1, number("add", 1, number("exp", number("subtract", 0, score))))


def clipped(value: Term, low: float, high: float) -> Term:
    """A step's number, held within the bounds. A blank stays blank."""
    return case([(truth("lt", value, low), low), (truth("gt", value, high), high)], value)


def bin_of(steps: Steps, bins: Bins, value: Term, name: str) -> Term:
    """A step for the position of a value's bin, as `Bins.positions` gives it."""
    branches: list[tuple[Term, float]] = [(truth("is_blank", value), bins.blank)]
    if bins.edges is None:
        by_level = {level: position for position, group in enumerate(bins.groups) for level in group}
        rest = first_filled(mapped(value, by_level, "number"), bins.blank + 1)
    else:
        branches += [(truth("eq", value, code), position) for position, code in enumerate(bins.specials, bins.size)]
        rest = range_of(value, bins.edges)
    return steps.named("bin", case(branches, rest), name)


def factor_points(steps: Steps, card: PointsCard, values: Values) -> list[Term]:
    """A step for the points of each of the card's factors."""
    return [
        steps.named("points", lookup(bin_of(steps, f.bins, values[f.name], f.name), f.points), f.name)
        for f in card.factors
    ]


def _encoded(steps: Steps, encoder: Encoder, values: Values) -> tuple[dict[str, Term], dict[str, Term]]:
    """The numbers; and for each column with indicators, the place among its encoded columns of the one that is set.

    A category's levels are followed by blank and then any other. A number's special codes count from 1.
    """
    numbers, indicators = {}, {}
    for name in encoder.names_:
        value, codes = values[name], encoder.codes_.get(name, ())
        if name in encoder.levels_:
            indicators[name] = bin_of(steps, Bins(groups=[[level] for level in encoder.levels_[name]]), value, name)
        else:
            numbers[name] = quantity(steps, value, codes, name)
        if codes:
            places = [(truth("eq", value, code), place) for place, code in enumerate(codes, 1)]
            indicators[name] = steps.named("bin", case(places, 0), name)
    return numbers, indicators


def _shaped(steps: Steps, name: str, value: Term, low: float, high: float, knee: float) -> Term:
    """Capped, in single precision as the encoder holds it, and compressed."""
    capped = steps.named("capped", clipped(value, low, high), name)
    wide = steps.named("wide", number("multiply", capped, _SPLITTER), name)
    single = number("subtract", wide, number("subtract", wide, capped))
    if not knee:
        return single
    ratio = steps.named("ratio", number("divide", single, knee), name)
    root = number("sqrt", number("add", number("multiply", ratio, ratio), 1))
    # Not every target has asinh.
    sign = case([(truth("lt", ratio, 0), -1)], 1)
    return number("multiply", sign, number("ln", number("add", number("abs", ratio), root)))


def quantity(steps: Steps, value: Term, special_codes: tuple[float, ...], name: str) -> Term:
    """The step of the column with that name, with a blank for each special code."""
    if not special_codes:
        return value
    return steps.named("value", blank_if(value, special_codes), name)
