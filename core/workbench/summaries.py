"""Lending results as JSON values."""

from typing import Any

import pandas as pd

from creditbench.jsonable import versioned
from creditbench.lending.decisions import Decisions
from creditbench.lending.drift import THRESHOLDS
from creditbench.lending.later_sample import Watch
from creditbench.lending.lights import CLEARING
from creditbench.lending.policy import Policy
from creditbench.lending.strategy import outcome
from creditbench.messages import Message, paragraph
from creditbench.models.applicants import ApplicantFile
from creditbench.store.store import Store
from creditbench.store.versions import is_version
from creditbench.studies.results.records import flat, records
from creditbench.workbench.batches import batch_verdict, decision_counts
from creditbench.workbench.cutoffs import cutoff_cautions, effect_on_groups, grade_table, loans
from creditbench.workbench.decision_log import decision_log, override_counts, override_table
from creditbench.workbench.desk import Desk
from creditbench.workbench.lender import Lender
from creditbench.workbench.packs import pack_history, uncleared
from creditbench.workbench.policies import rule_warnings
from creditbench.workbench.rule_counts import rule_counts


def file_warnings(file: ApplicantFile) -> list[str]:
    """What was skipped or guessed in reading it."""
    return [finding.message for finding in file.portfolio.schema.findings]


def cutoff_summary(desk: Desk, policy: Policy) -> dict[str, Any]:
    """What `cutoff` prints."""
    found: dict[str, Any] = {"run": desk.run, "scorer": desk.scorer, "policy": policy.as_stated()}
    found["rules"] = records(rule_counts(desk.study.loans, policy))
    found |= {"test": None, "groups": [], "grades": []}
    if desk.study.loans.schema.target:
        tested = loans(desk, policy, "test")
        found["test"] = flat(outcome(tested))
        found["groups"] = records(effect_on_groups(desk, policy, tested))
        found["grades"] = records(grade_table(policy, tested))
    warnings = desk.unchosen_cutoff() + cutoff_cautions(desk, policy) + rule_warnings(desk, policy)
    return versioned(found | {"warnings": warnings})


def monitoring_pack(lender: Lender, file: ApplicantFile, watch: Watch) -> dict[str, Any]:
    """What `monitor` prints. A frozen version keeps it."""
    found = lender.monitor(file, watch)
    pack = versioned(
        {
            "model": lender.name,
            "period": found.period,
            "source": file.portfolio.name,
            "verdict": found.verdict,
            "n": found.n,
            "effective_n": found.effective_n,
            "not_applied": found.unapplied,
            "score_psi": found.score["psi"],
            "score_light": found.score["light"],
            "features": records(found.features),
            "bins": records(found.bins),
            "approvals": records(found.approvals),
            "overrides": override_counts(lender.store, lender.owner),
            "performance": found.performance and flat(found.performance),
            "grades": records(found.grades),
            "time_column": found.time_column,
            "months": records(found.months),
            "thresholds": f"{THRESHOLDS} {CLEARING}",
            "failed": found.failed,
            "warnings": [*found.warnings, *file_warnings(file), *lender.unchosen_cutoff()],
        }
    )
    if not is_version(lender.owner):
        return pack | {"pack": None, "kept_already": False}
    kept, is_new = lender.store.packs.add(lender.owner, pack)
    warnings = [*uncleared(lender.store.packs.of(lender.owner)), *pack["warnings"]]
    if not is_new:
        warnings.append(Message("pack-kept-already", pack=kept["pack"], period=kept["period"]))
    return pack | {"pack": kept["pack"], "kept_already": not is_new, "warnings": list(map(str, warnings))}


def scoring_summary(lender: Lender, file: ApplicantFile, decisions: Decisions, table: pd.DataFrame) -> dict[str, Any]:
    """What `score` prints. `table` is the scored file."""
    shift, counts = lender.shift(file.applicants, decisions), batch_verdict(table, lender.policy.cutoff)
    return versioned(
        {
            "run": lender.run,
            "scorer": lender.scorer,
            "model": lender.name,
            "verdict": paragraph([shift, counts]) if shift else counts,
            "shift": shift,
            "rows": len(table),
            "scored": table["pd"].notna().sum(),
            "decisions": decision_counts(table),
            "policy": lender.policy.as_stated(),
            "warnings": [*decisions.warnings, *file_warnings(file), *lender.cautions()],
        }
    )


def log_summary(store: Store, owner: str) -> dict[str, Any]:
    """What `log` prints, for a version or a run. Raises if there is no such thing."""
    if is_version(owner):
        store.versions.document(owner)
    else:
        store.runs.get(owner)
    packs = store.packs.of(owner)
    tables = {
        "batches": decision_log(store, owner),
        "overrides": override_table(store, owner),
        "packs": pack_history(packs),
    }
    return versioned(
        {"model": owner, "uncleared": uncleared(packs)} | {name: records(table) for name, table in tables.items()}
    )
