"""The log of decisions, and the decisions that people put in their place."""

import getpass
from typing import TYPE_CHECKING, Any

import pandas as pd

from creditbench.errors import InputError
from creditbench.lending.decisions import Decisions
from creditbench.lending.offers import OFFER_COLUMNS
from creditbench.lending.policy import APPROVALS, COUNTER_OFFER, Policy
from creditbench.models.applicants import ApplicantFile
from creditbench.models.scored_columns import with_results
from creditbench.options import check_choice
from creditbench.portfolio.files.export import csv_text
from creditbench.store.store import Store
from creditbench.workbench.batches import scored_file

if TYPE_CHECKING:
    from creditbench.workbench.model import Model

_OVERRIDE_COLUMNS = {"decision": "final_decision", "reason": "override_reason", "person": "overridden_by"}


def unfrozen_name(run: str, scorer: str, policy: Policy) -> str:
    """What labels the decisions of a model that is not frozen."""
    return f"{run}/{scorer}#{policy.code}"


def log_batch_once(model: "Model", file: ApplicantFile, decisions: Decisions) -> tuple[int, pd.DataFrame]:
    """Log the form's applicant, unless the latest entry is this very one, as after a double click."""
    lending = model.store.lending
    table = scored_file(file, decisions, model.name)
    for latest in lending.batches(model.owner)[:1]:
        if latest["source"] == file.portfolio.name and csv_text(lending.batch(latest["id"])) == csv_text(table):
            return latest["id"], table
    return lending.log(model.owner, model.scorer, file.portfolio.name, model.policy, table), table


def batch_entry(batch: dict[str, Any]) -> dict[str, Any]:
    """Say when and from what a stored batch was logged, and by which model."""
    return {
        "batch": batch["id"],
        "time": _time(batch["created"]),
        "source": batch["source"],
        "model": batch["version_id"] or unfrozen_name(batch["run_id"], batch["scorer"], Policy(**batch["policy"])),
    }


def decision_log(store: Store, owner: str) -> pd.DataFrame:
    """A row for each batch that a run or a version has logged, newest first."""
    batches = store.lending.batches(owner)
    overridden = standing_overrides(store, [batch["id"] for batch in batches])["batch"].value_counts()
    return pd.DataFrame(
        {
            **batch_entry(batch),
            "scorer": batch["scorer"],
            "n": batch["rows"],
            "overridden": int(overridden.get(batch["id"], 0)),
            "replaced_by": batch["replaced_by"],
            "cutoff": batch["policy"]["cutoff"],
            "refer_band": batch["policy"]["refer_band"],
            "true_default_rate": batch["policy"]["true_default_rate"],
        }
        for batch in batches
    )


def logged_batch(store: Store, batch: int) -> pd.DataFrame:
    """The scored file as it was logged. If a person has overridden any of it, their decisions stand beside it."""
    table, standing = store.lending.batch(batch), standing_overrides(store, [batch]).set_index("row")
    if standing.empty:
        return table
    added = standing[list(_OVERRIDE_COLUMNS)].reindex(table.index).fillna({"decision": table["decision"]}).fillna("")
    return with_results(table, added.rename(columns=_OVERRIDE_COLUMNS))


def override(
    store: Store, batch: int, row: int, decision: str, reason: str, person: str | None = None
) -> dict[str, Any]:
    """Log a person's decision for a row of a batch, which counts from 0. The model's own decision stays."""
    table = store.lending.batch(batch)
    decided = table["decision"]
    if later := store.lending.replacement(batch):
        raise InputError(f"The file of batch {batch} was scored again. Override its decision in batch {later}.")
    if not 0 <= row < len(decided):
        raise InputError(f"Batch {batch} has the rows 0 to {len(decided) - 1}, and no row {row}.")
    if not reason.strip():
        raise InputError("An override needs a reason.")
    fields = {
        "model_decision": decided[row],
        "decision": check_choice(decision.lower(), open_decisions(table.iloc[[row]]), "decision"),
        "reason": reason.strip(),
        "person": (person or "").strip() or getpass.getuser(),
    }
    earlier = standing_overrides(store, [batch]).set_index("row")
    if row not in earlier.index and fields["decision"] == decided[row]:
        raise InputError(f"The model's decision for row {row} is {decided[row]} already.")
    if row not in earlier.index or earlier.loc[row, list(fields)].to_dict() != fields:
        store.lending.override(batch, row, **fields)
    return {"batch": batch, "row": row, **fields}


def open_decisions(table: pd.DataFrame) -> list[str]:
    """What a person may decide about these scored rows. A counter-offer takes an amount that stops at a limit."""
    if set(OFFER_COLUMNS) <= set(table) and (table["amount_offered"] == table["limit"]).any():
        return ["approve", "decline", COUNTER_OFFER]
    return ["approve", "decline"]


def override_table(store: Store, owner: str) -> pd.DataFrame:
    """Every override in the log of a run or a version, oldest first."""
    table = store.lending.overrides([batch["id"] for batch in store.lending.batches(owner)])
    return table.assign(created=table["created"].map(_time)).rename(columns={"created": "time"})


def override_counts(store: Store, owner: str) -> dict[str, int]:
    """How many decisions are logged, and how many of them a person has changed, by kind."""
    batches = store.lending.counted_batches(owner)
    standing = standing_overrides(store, [batch["id"] for batch in batches])
    standing = standing[standing["decision"] != standing["model_decision"]]
    changed = standing["model_decision"]
    return {
        "decisions": sum(batch["rows"] for batch in batches),
        "overridden": len(changed),
        "declines_approved": int((changed == "decline").sum()),
        "approvals_declined": int((changed.isin(APPROVALS) & (standing["decision"] == "decline")).sum()),
        "referrals_settled": int((changed == "refer").sum()),
    }


def standing_overrides(store: Store, batches: list[int]) -> pd.DataFrame:
    """Each row's latest override."""
    return store.lending.overrides(batches).drop_duplicates(["batch", "row"], keep="last")


def _time(seconds: float) -> pd.Timestamp:
    return pd.Timestamp(seconds, unit="s", tz="UTC").floor("s")
