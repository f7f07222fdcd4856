"""Lending results as JSON values."""

from typing import Any

import pandas as pd

from creditbench.jsonable import versioned
from creditbench.lending.applicants import Applicants
from creditbench.lending.decisions import failed_calls
from creditbench.lending.monitoring import THRESHOLDS, Monitoring
from creditbench.lending.policy import Policy
from creditbench.lending.strategy import cutoff_cautions, effect_on_groups, loans, outcome
from creditbench.messages import Message, capitalized, counted
from creditbench.metrics.ranking import auc
from creditbench.studies.results.guesses import guess_warnings
from creditbench.studies.results.records import flat, records
from creditbench.studies.results.wording import in_sentence
from creditbench.studies.study import Study


def file_warnings(applicants: Applicants) -> list[str]:
    return [finding.message for finding in applicants.portfolio.schema.findings]


def cutoff_summary(study: Study, scorer: str, policy: Policy) -> dict[str, Any]:
    is_labelled = study.book.schema.target is not None
    return versioned(
        {
            "run": study.id,
            "scorer": scorer,
            "policy": policy,
            "test": flat(outcome(loans(study, scorer, policy, "test"), policy)) if is_labelled else None,
            "groups": records(effect_on_groups(study, scorer, policy)) if is_labelled else [],
            "warnings": cutoff_cautions(study, scorer, policy),
        }
    )


def monitoring_summary(found: Monitoring, applicants: Applicants) -> dict[str, Any]:
    return versioned(
        {
            "verdict": found.verdict,
            "n": found.n,
            "score_psi": found.score["psi"],
            "score_light": found.score["light"],
            "features": records(found.features),
            "approvals": records(found.approvals),
            "performance": found.performance and flat(found.performance),
            "months": records(found.months),
            "thresholds": THRESHOLDS,
            "failed": found.failed,
            "warnings": found.warnings + file_warnings(applicants),
        }
    )


def _counts(table: pd.DataFrame) -> dict[str, int]:
    return {decision: int((table["decision"] == decision).sum()) for decision in ("approve", "refer", "decline")}


def decisions_verdict(table: pd.DataFrame, cutoff: float) -> str:
    counts = _counts(table)
    return (
        f"Of {counted(len(table), 'applicant')}, {counts['approve']:,} approved, {counts['refer']:,} referred "
        f"({(table['flags'] != '').sum():,} for a flag) and {counts['decline']:,} declined, "
        f"at a cut-off of {cutoff:.1%}."
    )


def scoring_summary(
    study: Study, scorer: str, policy: Policy, applicants: Applicants, table: pd.DataFrame
) -> dict[str, Any]:
    return versioned(
        {
            "run": study.id,
            "scorer": scorer,
            "verdict": decisions_verdict(table, policy.cutoff),
            "rows": len(table),
            "scored": table["pd"].notna().sum(),
            "decisions": _counts(table),
            "policy": policy,
            "warnings": failed_calls(table) + file_warnings(applicants) + scorer_cautions(study, scorer),
        }
    )


def scorer_cautions(study: Study, scorer: str) -> list[str]:
    """What someone who lends by this scorer must know."""
    guesses = guess_warnings(study) if scorer in ("scorecard", "hybrid") else []
    if study.book.schema.target is None:
        return [Message("not-validated"), *guesses]
    area = auc(study.book.outcomes(study.book.test), study.scored(scorer).test)
    cautions = (
        []
        if area.above(0.5)
        else [f"{capitalized(in_sentence(scorer))} is not shown to rank better than chance: AUC {area}."]
    )
    if study.store.lending.policy(study.id, scorer) is None and study.scored(scorer).threshold == 0.5:
        cautions.append("No cut-off has been chosen for this scorer, so 0.5 applies, which suits few lenders.")
    return cautions + guesses
