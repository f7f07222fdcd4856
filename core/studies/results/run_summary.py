"""The figures of a run or an evaluation, as programs get them."""

from typing import Any

from creditbench.messages import paragraph
from creditbench.metrics.estimate import Floats, each_weight
from creditbench.portfolio.groups import protected_groupings
from creditbench.studies.fitting import current_llm
from creditbench.studies.refused.comparison import Comparison
from creditbench.studies.results import checks
from creditbench.studies.results.cards import bins_fit, compression
from creditbench.studies.results.llm_setup import llm_setup
from creditbench.studies.results.llm_value import LLMValue, llm_value, matching_curve
from creditbench.studies.results.records import flat, records
from creditbench.studies.results.scores import Scores, disparity_table
from creditbench.studies.results.text_swaps import text_swap_table
from creditbench.studies.results.verdicts import pair_verdict, ranking_verdict
from creditbench.studies.results.warnings import run_warnings
from creditbench.studies.settings import EvaluationSettings, RunSettings
from creditbench.studies.study import StoredStudy


def run_summary(study: StoredStudy[RunSettings | EvaluationSettings]) -> dict[str, Any]:
    """The study's own part of its JSON summary."""
    scores = Scores.of(study)
    if not scores.values:
        return {"scorers": {}, "pairs": [], "groups": [], "verdict": ""}
    scorers = {row.pop("scorer"): row for row in records(scores.leaderboard)}
    for name in study.model_names:
        scorers[name] |= {"train_auc": study.scored(name).train_auc, "validated": scores.is_labelled}
        if calibrator := study.scored(name).calibrator:
            scorers[name]["calibrator_reverses_ranking"] = calibrator.reverses_ranking
    if setup := llm_setup(study):
        scorers[study.llm_name] |= {"reading": current_llm(study).prompt_.reading, "setup": setup}
    groupings = study.settings.group or protected_groupings(study.loans.portfolio)
    tables = [scores.subgroups(grouping) for grouping in groupings if scores.is_labelled]
    swap, cost = checks.sex_swap(study), compression(study)
    value = llm_value(study, matching_curve(study))
    fit, text = bins_fit(study), scores.text_value
    verdict, refused = ranking_verdict(scores), Comparison.of(study)
    return {
        "verdict": paragraph([verdict, refused.verdict]) if refused else verdict,
        "reject_inference": refused and refused.figures | {name: records(own) for name, own in refused.tables.items()},
        "llm_value": value and _llm_value(value),
        "compression": cost and flat(cost),
        "bins_fit": fit and flat(fit),
        "parent": study.record.settings.get("parent"),
        "exclusions": [step.model_dump() for step in study.loans.schema.exclusions],
        "scorers": scorers,
        "pairs": [flat(pair) | {"verdict": pair_verdict(pair)} for pair in scores.pairs.to_dict("records")],
        "groups": [row for table in tables for row in records(table)],
        "fairness": [row for table in tables for row in records(disparity_table(table))],
        "cross_validation": records(checks.cross_validation_table(study)),
        "sensitivity": records(checks.sensitivity_table(study)),
        "suspects": scores.suspects and flat(scores.suspects),
        "text_value": text and flat(vars(text)) | {"verdict": text.verdict},
        "reliance": records(checks.reliance_table(study)),
        "sex_swap": swap and flat(swap),
        "text_swap": records(text_swap_table(study)),
        "warnings": run_warnings(study, scores),
    }


def _llm_value(value: LLMValue) -> dict[str, Any]:
    return flat(vars(value)) | {"more_rows": value.more_rows and vars(value.more_rows), "verdict": value.verdict}


def run_scores(study: StoredStudy) -> dict[str, Floats]:
    """The columns of its table of predictions: each scorer's PDs, the raw ones, and the weights of any drawn rows."""
    scores = Scores.of(study)
    raw = {f"{name}_raw": pds for name, pds in scores.raw.items()}
    weights = {f"{name}_weight": each_weight(scores.weights(name), len(scores.outcomes)) for name in scores.drawn}
    return scores.values | raw | weights
