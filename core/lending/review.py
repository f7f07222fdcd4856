"""The checks that a committee asks for, and the recommendation that follows from them by fixed rules."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import pandas as pd
from scipy.special import expit, logit

from creditbench.lending.lights import Light, StoredPack, reminders, standing_lights
from creditbench.messages import Message, paragraph
from creditbench.metrics.estimate import Estimate, difference
from creditbench.metrics.fairness import FOUR_FIFTHS
from creditbench.metrics.paired import holm

Result = Literal["passed", "condition", "failed"]
FEWEST_BAD, ENOUGH_BAD = 10, 30
WEAK_GINI, GINI_FALL = 0.3, 0.1
GRADE_P, OVERALL_P, TOO_MANY_DEFAULTS = 0.05, 0.01, 1.25
_BY_LIGHT: dict[str | None, Result] = {"red": "failed", "amber": "condition"}
RULES = Message(
    "review-rules",
    fewest=FEWEST_BAD,
    enough=ENOUGH_BAD,
    weak=WEAK_GINI,
    fall=GINI_FALL,
    grade_p=GRADE_P,
    overall_p=OVERALL_P,
    times=TOO_MANY_DEFAULTS,
    ratio=FOUR_FIFTHS,
)


@dataclass(frozen=True)
class ReviewPoint:
    """`finding` says what was found and, unless it passed, what to do."""

    topic: str
    result: Result
    finding: Message


def evidence_check(bad_loans: int, meaning: str) -> ReviewPoint:
    """Whether the test rows hold enough defaults to judge by."""
    if bad_loans < ENOUGH_BAD:
        result: Result = "failed" if bad_loans < FEWEST_BAD else "condition"
        return ReviewPoint("Evidence", result, Message("review-few-bad", bad=bad_loans))
    if meaning != "default":
        return ReviewPoint("Evidence", "condition", Message("review-refusals"))
    return ReviewPoint("Evidence", "passed", Message("review-enough-bad", bad=bad_loans))


def ranking_check(training: Estimate, test: Estimate) -> ReviewPoint:
    """Judge the ranking by the Gini on training rows, out of fold, and on test rows."""
    change = difference(test, training)
    if not test.above(0):
        return ReviewPoint("Ranking", "failed", Message("review-at-chance", gini=test))
    if change.below(0) and -(change.value or 0) >= GINI_FALL:
        finding = Message("review-gini-falls", training=training.value, test=test.value)
        return ReviewPoint("Ranking", "condition", finding)
    if (test.value or 0) < WEAK_GINI:
        return ReviewPoint("Ranking", "condition", Message("review-weak", gini=test))
    return ReviewPoint("Ranking", "passed", Message("review-ranks", gini=test))


def calibration_check(overall: Mapping[str, Any], grades: pd.DataFrame, odds: float | None = None) -> ReviewPoint:
    """Judge the PDs by the `default_test` of all test rows, and of each grade.

    PDs that take refused applicants to have `odds` times the odds may exceed the loans' bad rate by up to that.
    """
    rates = {"rate": overall["default_rate"].value, "mean_pd": overall["mean_pd"]}
    if overall["jeffreys_p"] < OVERALL_P:
        result: Result = "failed" if rates["rate"] >= TOO_MANY_DEFAULTS * rates["mean_pd"] else "condition"
        return ReviewPoint("Calibration", result, Message("review-pds-too-low", **rates))
    is_high = overall["jeffreys_p"] > 1 - OVERALL_P
    if is_high and (odds is None or overall["default_rate"].below(expit(logit(rates["mean_pd"]) - math.log(odds)))):
        return ReviewPoint("Calibration", "condition", Message("review-pds-too-high", **rates))
    corrected = zip(grades["grade"], holm(grades["jeffreys_p"].tolist()), strict=True)
    if too_low := [grade for grade, p in corrected if p is not None and p < GRADE_P]:
        return ReviewPoint("Calibration", "condition", Message("review-grades-too-low", grades=too_low))
    finding = Message("review-pds-for-all", **rates) if is_high else Message("review-calibrated", **rates)
    return ReviewPoint("Calibration", "passed", finding)


def stability_check(
    test_shift: Mapping[str, Any] | None, is_out_of_time: bool, packs: Sequence[StoredPack]
) -> ReviewPoint:
    """Judge by the lights that stand after these packs, in the order of time, or without any by the test rows."""
    if not packs:
        return _by_the_test_rows(test_shift, is_out_of_time)
    latest = Message("review-pack", period=packs[-1]["period"], verdict=packs[-1]["verdict"])
    lights = standing_lights(packs)
    if not lights:
        check = _by_the_test_rows(test_shift, is_out_of_time)
        return replace(check, finding=paragraph([check.finding, Message("packs-too-small"), latest]))
    results = set(map(_result_of, lights))
    worst: Result = next((result for result in _BY_LIGHT.values() if result in results), "passed")
    return ReviewPoint("Stability", worst, paragraph([*reminders(packs), latest]))


def _result_of(light: Light) -> Result:
    """A single column weighs one step less than the score."""
    if light.question.code == "question-column":
        return "condition" if light.colour == "red" else "passed"
    return _BY_LIGHT.get(light.colour, "passed")


def _by_the_test_rows(test_shift: Mapping[str, Any] | None, is_out_of_time: bool) -> ReviewPoint:
    if not is_out_of_time or not test_shift:
        return ReviewPoint("Stability", "condition", Message("review-no-later-loans"))
    # That the applicants have changed is no fault of the model, as long as it still ranks them.
    result: Result = "condition" if test_shift["light"] in _BY_LIGHT else "passed"
    return ReviewPoint("Stability", result, Message("review-shift", psi=test_shift["psi"], light=test_shift["light"]))


def fairness_check(ratios: Mapping[str, Estimate]) -> ReviewPoint:
    """Judge fairness by each protected grouping's adverse-impact ratio."""
    defined = {name: ratio.value for name, ratio in ratios.items() if ratio.value is not None}
    if not defined:
        return ReviewPoint("Fairness", "condition", Message("review-fairness-unmeasured"))
    if low := [name for name, ratio in defined.items() if ratio < FOUR_FIFTHS]:
        return ReviewPoint("Fairness", "condition", Message("review-impact", groupings=low))
    return ReviewPoint("Fairness", "passed", Message("review-no-impact", lowest=min(defined.values())))


def policy_check(cautions: Sequence[str], faults: Sequence[str] = ()) -> ReviewPoint:
    """A fault, such as a goal that cannot be reached, fails it. Any other warning is a condition."""
    if faults:
        sentences = list(dict.fromkeys([*faults, *cautions]))
        return ReviewPoint("Policy", "failed", Message("paragraph", sentences=sentences))
    if cautions:
        return ReviewPoint("Policy", "condition", Message("paragraph", sentences=list(cautions)))
    return ReviewPoint("Policy", "passed", Message("review-policy-set"))


def recommendation(checks: Sequence[ReviewPoint]) -> Message:
    """One failed check speaks against approval. Every other that has not passed is a condition."""
    if failed := [check.topic.lower() for check in checks if check.result == "failed"]:
        return Message("recommend-against", topics=failed)
    if doubtful := [check.topic.lower() for check in checks if check.result == "condition"]:
        return Message("recommend-on-conditions", topics=doubtful)
    return Message("recommend-approval")
