"""A model and its policy as one program. It follows `lending/decisions.py` step by step."""

import numpy as np

from creditbench.exports import scoring
from creditbench.exports.offers import with_offer
from creditbench.exports.program import Doubts, Program, Steps, lookup, range_of
from creditbench.exports.reading import Reading
from creditbench.exports.reasons import CardReasons
from creditbench.exports.scoring import clipped, expit, logit
from creditbench.lending.decisions import CODE_COLUMNS, REASON_COLUMNS
from creditbench.lending.policy import Policy
from creditbench.messages import Message
from creditbench.metrics.calibration import log_odds
from creditbench.metrics.calibrators import Calibrator
from creditbench.metrics.grades import grade_limits
from creditbench.models.best_case import BestCase
from creditbench.models.credit_model import CreditModel
from creditbench.models.points import Points
from creditbench.models.text_scores import score_notices
from creditbench.portfolio.expressions.terms import (
    NEVER,
    Term,
    all_of,
    any_of,
    blank,
    case,
    constant,
    first_filled,
    number,
    truth,
)

# The log-odds of the PDs that are nearest to certain.
_LOWEST, _HIGHEST = log_odds(np.array([0.0, 1.0]))


def build(
    name: str, model: CreditModel, policy: Policy, for_decide: bool = False, with_doubts: bool = False
) -> Program:
    """Write the steps. `for_decide` leaves out a card's reasons and points, and keeps the `values` and the `bins`.

    `with_doubts` also keeps what gives all of an applicant's flags, and not only the first. A model that scores
    text must be `taking_scores`.
    """
    steps = Steps()
    reading = Reading(steps, model.inputs)
    risk = _risk(steps, model, policy, reading.values)
    pd, flag = steps.named("pd", expit(risk)), reading.first_flag()
    declining_rule, rule_flags = _rules(steps, policy, reading)
    rule_flag = steps.named("flag", steps.folded("coalesce", rule_flags, blank("text")))
    declined_anyway = _declined_anyway(steps, model, policy, reading, pd, flag)
    decision = case(
        [
            (truth("gt", declining_rule, 0), "decline"),
            (declined_anyway, "decline"),
            (truth("is_filled", flag), "refer"),
            (all_of(truth("lt", pd, policy.approves_below), truth("is_blank", rule_flag)), "approve"),
            (truth("lt", pd, policy.declines_from), "refer"),
        ],
        "decline",
    )
    results = {
        "pd": pd,
        "decision": decision,
        "grade": lookup(steps.named("grade", range_of(pd, grade_limits(policy.grades))), list(policy.grades)),
        "score": _score(model, risk),
        "flag": first_filled(flag, rule_flag),
    }
    if policy.makes_offers:
        asked = reading.quantity(policy.offered_column) if policy.offered_column else steps.named("asked", blank())
        results = with_offer(steps, policy, results, asked)
    results["flag"] = first_filled(*results["flag"].parts, "")
    card = Points(model, policy.true_default_rate).card if model.estimator.is_a_card else None
    bins = {}
    if card and for_decide:
        bins = {f.name: scoring.bin_of(steps, f.bins, reading.values[f.name], f.name) for f in card.factors}
    elif card:
        reasons = CardReasons(steps, model, policy, card)
        passed_over = {name: all_of(declined_anyway, doubt) for name, doubt in reading.doubted().items()}
        positions = reasons.positions(reading.values, passed_over, pd, declining_rule)
        for words, code, position in zip(REASON_COLUMNS, CODE_COLUMNS, positions, strict=True):
            results[words] = lookup(position, [reason.words for reason in reasons.table])
            results[code] = lookup(position, [reason.code for reason in reasons.table])
        for place, points in enumerate(scoring.factor_points(steps, card, reading.values), 1):
            results[f"points_{place}"] = points
    outputs = {output: steps.named(output, term) for output, term in results.items()}
    kept = list(outputs.values())
    if for_decide:
        kept += [*reading.values.values(), *bins.values()]
    doubts = None
    if with_doubts:
        doubts = _doubts(steps, reading, declined_anyway, rule_flags, declining_rule)
        kept += doubts.terms
    needed = steps.needed_for(kept)
    return Program(name, model.inputs.asked, needed, outputs, card, reading.values, bins, doubts, score_notices(model))


def _doubts(
    steps: Steps, reading: Reading, declined_anyway: Term, rule_flags: list[Term], declining_rule: Term
) -> Doubts:
    def step(test: Term) -> Term:
        return steps.named("test", case([(test, 1)], 0))

    names = list(reading.values)
    return Doubts(
        is_misread=step(any_of(reading.has_an_unreadable_value(names), reading.has_an_unsure_value(names))),
        value_flags=[(step(test), flag) for test, flag in reading.flag_tests()],
        passed_over={name: step(all_of(declined_anyway, doubt)) for name, doubt in reading.doubted().items()},
        rule_flags=rule_flags,
        declining_rule=declining_rule,
    )


def _risk(steps: Steps, model: CreditModel, policy: Policy, values: scoring.Values) -> Term:
    """The log-odds of the final PD."""
    risk = steps.named("log_odds", scoring.log_odds(steps, model.estimator, values))
    if model.calibrator:
        risk = steps.named("log_odds", _calibrated(steps, model.calibrator, risk))
    if shift := model.rate_shift(policy.true_default_rate):
        risk = steps.named("log_odds", number("add", risk, shift))
    return risk


def _declined_anyway(steps: Steps, model: CreditModel, policy: Policy, reading: Reading, pd: Term, flag: Term) -> Term:
    """Whether a flagged applicant is declined even with the safest values in the place of their doubtful ones.

    Trees have no value that is safest for everyone, so their exports refer all flagged applicants.
    """
    if (safest := BestCase(model).safest) is None:
        return NEVER
    values, doubted = dict(reading.values), reading.doubted()
    for name, value in safest.items():
        best = blank(values[name].kind) if value is None else value
        values[name] = steps.named("best", case([(doubted[name], best)], values[name]), name)
    lowest = steps.named("pd", expit(_risk(steps, model, policy, values)))
    declines = [truth("ge", own, policy.declines_from) for own in (pd, lowest)]
    return steps.named("declined", all_of(truth("is_filled", flag), *declines))


def _calibrated(steps: Steps, calibrator: Calibrator, risk: Term) -> Term:
    if calibrator.method == "platt":
        sloped = number("multiply", calibrator.slope, clipped(risk, _LOWEST, _HIGHEST))
        return number("add", sloped, calibrator.intercept)
    # A straight line between each two points, and a level one before the first and after the last.
    raw, calibrated = calibrator.raw_points, calibrator.calibrated_points
    raw_pd = steps.named("raw_pd", expit(risk))
    line = steps.named("line", range_of(raw_pd, raw))
    slope = lookup(line, [0, *(np.diff(calibrated) / np.diff(raw)), 0])
    rise = number("multiply", slope, number("subtract", raw_pd, lookup(line, [0, *raw])))
    return logit(steps.named("pd", number("add", lookup(line, [calibrated[0], *calibrated]), rise)))


def _score(model: CreditModel, risk: Term) -> Term:
    scaling = model.scaling
    if not model.has_whole_points:
        risk = clipped(risk, _LOWEST, _HIGHEST)
    score = number("add", float(scaling.score(0.0)), number("multiply", scaling.per_log_odds, risk))
    if model.has_whole_points:
        return number("floor", number("add", score, 0.5))
    return score


def _rules(steps: Steps, policy: Policy, reading: Reading) -> tuple[Term, list[Term]]:
    """The number of the first rule that declines, or 0; and each rule's flag, which is blank if it is cleared."""
    declining, flags = [], []
    for place, rule in enumerate(policy.rules, 1):
        holds, fails = reading.resolved(rule.holds, rule.reason), reading.resolved(rule.fails, rule.reason)
        is_unsure = reading.has_an_unsure_value(rule.holds.columns())
        if rule.action == "decline":
            declining.append(steps.named("rule", case([(is_unsure, blank()), (holds, place)], blank()), rule.reason))
        outcomes = [
            (is_unsure, constant(str(Message("rule-unsure", reason=rule.reason)))),
            (holds, constant(str(rule.when_it_holds))),
            (reading.has_an_unreadable_value(rule.holds.columns()), constant(str(rule.when_unreadable))),
            (fails, blank("text")),
        ]
        flags.append(steps.named("flag", case(outcomes, str(rule.when_unknown)), rule.reason))
    first = steps.folded("coalesce", [*declining, constant(0)])
    return steps.named("rule", first), flags
