"""Lending results as JSON values."""

from typing import Any

import pandas as pd

from creditbench.jsonable import versioned
from creditbench.lending.decisions import Decisions
from creditbench.lending.drift import THRESHOLDS
from creditbench.lending.monitoring import Monitoring
from creditbench.lending.policy import Policy
from creditbench.lending.strategy import outcome
from creditbench.models.applicants import ApplicantFile
from creditbench.studies.results.records import flat, records
from creditbench.workbench.batches import batch_verdict, decision_counts
from creditbench.workbench.cutoffs import cutoff_cautions, effect_on_groups, loans
from creditbench.workbench.desk import Desk


def file_warnings(file: ApplicantFile) -> list[str]:
    """What was skipped or guessed in reading it."""
    return [finding.message for finding in file.portfolio.schema.findings]


def cutoff_summary(desk: Desk, policy: Policy) -> dict[str, Any]:
    """What `cutoff` prints."""
    found: dict[str, Any] = {"run": desk.study.id, "scorer": desk.scorer, "policy": policy, "test": None, "groups": []}
    if desk.study.book.schema.target:
        tested = loans(desk, policy, "test")
        found |= {"test": flat(outcome(tested)), "groups": records(effect_on_groups(desk, tested))}
    return versioned(found | {"warnings": cutoff_cautions(desk, policy)})


def monitoring_summary(found: Monitoring, file: ApplicantFile) -> dict[str, Any]:
    """What `monitor` prints."""
    return versioned(
        {
            "verdict": found.verdict,
            "n": found.n,
            "score_psi": found.score["psi"],
            "score_light": found.score["light"],
            "features": records(found.features),
            "approvals": records(found.approvals),
            "performance": found.performance and flat(found.performance),
            "time_column": found.time_column,
            "months": records(found.months),
            "thresholds": THRESHOLDS,
            "failed": found.failed,
            "warnings": [*found.warnings, *file_warnings(file)],
        }
    )


def scoring_summary(desk: Desk, file: ApplicantFile, decisions: Decisions, table: pd.DataFrame) -> dict[str, Any]:
    """What `score` prints. `table` is the scored file."""
    return versioned(
        {
            "run": desk.study.id,
            "scorer": desk.scorer,
            "verdict": batch_verdict(table, desk.policy.cutoff),
            "rows": len(table),
            "scored": table["pd"].notna().sum(),
            "decisions": decision_counts(table),
            "policy": desk.policy,
            "warnings": [*decisions.warnings, *file_warnings(file), *desk.cautions()],
        }
    )
