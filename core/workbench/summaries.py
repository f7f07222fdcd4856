"""Lending results as JSON values."""

from typing import Any

from creditbench.jsonable import versioned
from creditbench.lending.cutoff_points import cutoff_points, in_points
from creditbench.lending.decisions import Decisions
from creditbench.lending.policy import Policy
from creditbench.messages import paragraph
from creditbench.models.applicants import ApplicantFile
from creditbench.store.store import Store
from creditbench.store.versions import is_version
from creditbench.studies.results.records import flat, records
from creditbench.workbench.assumption import odds_caption, odds_table
from creditbench.workbench.batches import batch_verdict, decision_counts, file_warnings
from creditbench.workbench.cutoffs import cutoff_cautions, effect_on_groups, grade_table, loans, policy_outcome
from creditbench.workbench.decision_log import decision_log, override_table
from creditbench.workbench.logging_files import LoggedFile
from creditbench.workbench.model import Model
from creditbench.workbench.outcomes import outcome_history
from creditbench.workbench.packs import pack_history, uncleared
from creditbench.workbench.policies import rule_counts, rule_warnings
from creditbench.workbench.pricing import Pricing
from creditbench.workbench.promotions import bare_name, promotion_table


def cutoff_summary(model: Model, policy: Policy) -> dict[str, Any]:
    """What `cutoff` prints."""
    found: dict[str, Any] = {"run": model.run, "scorer": model.scorer, "policy": policy.as_stated()}
    found["cutoff_points"] = cutoff_points(model.credit_model, policy)
    found["rules"] = records(rule_counts(model.study.loans, policy))
    found |= {"test": None, "groups": [], "grades": [], "offers": None}
    if model.study.loans.schema.target:
        tested = loans(model, policy, "test")
        found["test"] = flat(policy_outcome(model, policy, tested))
        found["groups"] = records(effect_on_groups(model, policy, tested))
        found["grades"] = records(grade_table(policy, tested))
    found["reject_odds"] = None
    if len(by_odds := odds_table(model, policy)):
        found["reject_odds"] = {"verdict": odds_caption(policy, by_odds), "table": records(by_odds)}
    warnings = model.unchosen_cutoff() + cutoff_cautions(model, policy) + rule_warnings(model, policy)
    if policy.makes_offers:
        pricing = Pricing.of(model, policy)
        found["offers"] = pricing.as_plain()
        warnings += pricing.cautions
    return versioned(found | {"warnings": warnings})


def scoring_summary(model: Model, file: ApplicantFile, decisions: Decisions, logged: LoggedFile) -> dict[str, Any]:
    """What `score` prints."""
    table = logged.table
    repeated = [logged.notice] if logged.notice else []
    shift = model.shift(file.applicants, decisions)
    counts = batch_verdict(table, model.policy.cutoff, in_points(model.credit_model, model.policy))
    return versioned(
        {
            "run": model.run,
            "scorer": model.scorer,
            "model": model.name,
            "verdict": paragraph([shift, counts]) if shift else counts,
            "shift": shift,
            "rows": len(table),
            "scored": table["pd"].notna().sum(),
            "decisions": decision_counts(table),
            "policy": model.policy.as_stated(),
            "cutoff_points": cutoff_points(model.credit_model, model.policy),
            "batch": logged.batch,
            "scored_before": logged.scored_before,
            "logged_already": logged.logged_already,
            "warnings": [*repeated, *decisions.warnings, *file_warnings(file), *model.cautions()],
        }
    )


def log_summary(store: Store, owner: str) -> dict[str, Any]:
    """What `log` prints, for a version or a run. Raises if there is no such thing."""
    owner = store.versions.resolve(owner)
    if is_version(owner):
        store.versions.document(owner)
    else:
        store.runs.get(owner)
    packs = store.packs.of(owner)
    tables = {
        "batches": decision_log(store, owner),
        "overrides": override_table(store, owner),
        "outcomes": outcome_history(store, owner),
        "packs": pack_history(packs),
        "promotions": promotion_table(store, bare_name(owner)),
    }
    return versioned(
        {"model": owner, "uncleared": uncleared(packs)} | {name: records(table) for name, table in tables.items()}
    )
