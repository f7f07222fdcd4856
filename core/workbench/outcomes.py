"""Joining a file of later outcomes to the log by id, and undoing that."""

import getpass
import hashlib
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from creditbench.errors import InputError
from creditbench.jsonable import versioned
from creditbench.lending.ids import candidates, plain_id
from creditbench.lending.outcome_cells import Joining, read_outcomes
from creditbench.lending.routes import DECLINED, GRANTED, outcome_warnings, that_stood
from creditbench.messages import Message, listing, paragraph
from creditbench.models.applicants import ApplicantReading, Conventions
from creditbench.models.scored_columns import with_results
from creditbench.portfolio.audit.quality import layout_findings
from creditbench.portfolio.files.layout import RawTable
from creditbench.portfolio.files.reader import Source
from creditbench.portfolio.loading import open_source
from creditbench.portfolio.sample.target import BAD, GOOD, UNLABELLED
from creditbench.portfolio.values.text import find_name, require_name
from creditbench.store.store import Store
from creditbench.workbench.logged import REFERENCE, Log, known_outcomes, standing_files
from creditbench.workbench.packs import withdraw

if TYPE_CHECKING:
    from creditbench.workbench.model import Model

# What can become of a row of the file.
_CHANGES = ("added", "good_to_bad", "bad_to_good", "otherwise_changed")
_USED = (*_CHANGES, "unchanged", "superseded")
_UNUSED = {
    "no_id": Message("unused-no-id"),
    "not_in_log": Message("unused-not-in-log"),
    "ambiguous_id": Message("unused-ambiguous-id"),
    "blank_outcome": Message("unused-blank-outcome"),
    "unreadable_outcome": Message("unused-unreadable-outcome"),
    "conflicting": Message("unused-conflicting"),
    "repeated": Message("unused-repeated"),
}


@dataclass(frozen=True)
class Joined:
    """What became of a file of outcomes."""

    summary: dict[str, Any]
    """What `outcomes` prints."""
    rows: pd.DataFrame
    """The file's rows, each with its `join_result`, and the `logged_id` that it was taken for."""


def join_source(models: Sequence["Model"], source: Source, stated: Joining, reading: ApplicantReading) -> Joined:
    """As `join_outcomes`, for a path or a data frame."""
    name, raw, _ = open_source(source, reading, [stated.key])
    return join_outcomes(models, name, raw, stated, Conventions(decimal=reading.decimal, date_order=reading.date_order))


def join_outcomes(
    models: Sequence["Model"], source: str, raw: RawTable, stated: Joining, conventions: Conventions
) -> Joined:
    """Keep each outcome with the one of these models whose decision stood. Raises if no row can be used."""
    store = models[0].store
    given = raw.cells[require_name(stated.key, raw.cells, "key column")].map(plain_id)
    logs = [log for log in map(Log, models) if not log.is_empty]
    if not logs:
        raise InputError(f"No decision is logged for {listing(model.owner for model in models)}, so no id can match.")
    key = _log_key(store, logs, stated)
    decisions = pd.concat([log.decisions(key) for log in logs], ignore_index=True)
    rows = _identified(given, decisions["id"])
    stood = _stood(store, decisions[decisions["id"] != ""], rows["id"])

    # An id has several owners only where its outcomes were once joined to each version by its number.
    pairs = rows.reset_index(names="row").merge(stood[["id", "owner", "earlier"]], on="id")
    pairs["bad"], notes = UNLABELLED, []
    for log in logs:
        if (is_own := pairs["owner"] == log.model.owner).any():
            read = read_outcomes(log.model.credit_model.inputs, raw, stated, conventions)
            pairs.loc[is_own, "bad"] = read.outcomes[pairs["row"][is_own]]
            pairs.loc[is_own, "result"] = read.faults[pairs["row"][is_own]]
            notes.append(read)
    contents = _contents(raw, stated)
    files = [file for log in logs for file in standing_files(store, log.model.owner)]
    is_known = contents in [file["contents"] for file in files]
    usable = pairs["result"] == ""
    pairs.loc[usable, "result"] = _effects(pairs[usable], is_known)
    rows.update(pairs.drop_duplicates("row").set_index("row")[["result", "bad"]])

    unused = _unused(rows)
    warnings = [warning for read in notes for warning in read.warnings]
    if not rows["result"].isin(_USED).any():
        examples = Message("logged-ids", key=key, ids=stood["id"].head(3)) if rows["id"].eq("").all() else ""
        causes = [Message("outcomes-match-nothing", source=source), *unused, *warnings, examples]
        raise InputError(" ".join(map(str, causes)).strip())
    number = None
    kept = pairs[pairs["result"].isin([*_CHANGES, "unchanged"])]
    if kept["result"].isin(_CHANGES).any():
        tables = {owner: own[["id", "bad"]].astype({"bad": "int8"}) for owner, own in kept.groupby("owner")}
        number = store.outcomes.add(tables, source, key, contents)

    stood = stood.merge(kept[["id", "owner", "bad"]], how="left", on=["id", "owner"])
    stood["bad"] = stood["bad"].fillna(stood["earlier"]).fillna(UNLABELLED)
    counts = _file_counts(rows) | _log_counts(decisions, stood, rows)
    definitions = list(dict.fromkeys(str(read.definition) for read in notes))
    warnings += [finding.message for finding in layout_findings(raw.layout)]
    summary = {
        "models": sorted(pairs["owner"].unique()),
        "file": number,
        "source": source,
        "key": key,
        "verdict": _verdict(counts, number),
        "definition": " ".join(definitions),
        **counts,
        "warnings": list(dict.fromkeys(map(str, [*unused, *warnings, *_cautions(counts, stood, key)]))),
    }
    results = rows[["result", "id"]].set_axis(["join_result", "logged_id"], axis=1)
    return Joined(versioned(summary), with_results(raw.cells, results))


def _log_key(store: Store, logs: list[Log], stated: Joining) -> str:
    """The log's column of ids. All files must go by the same one, or their outcomes could not update each other."""
    earlier = next((file["key"] for log in logs for file in standing_files(store, log.model.owner)), None)
    key = stated.log_key or stated.key
    if earlier and find_name(key, [earlier]):
        return earlier
    if earlier:
        raise InputError(
            f"Earlier outcomes were joined by the log's column {earlier!r}, and not by {key!r}. If these are the same "
            f"ids, name {earlier!r} as the log's column (--log-key). If not, undo the earlier files first."
        )
    if any(log.has_column(key) for log in logs) or all(map(_has_only_forms, logs)):
        return key
    columns = dict.fromkeys(name for log in logs for name in log.columns)
    raise InputError(
        f"The logged applicants have no column {key!r}. Say which of theirs holds the ids (--log-key). "
        f"They have {listing(columns, 15)}."
    )


def _has_only_forms(log: Log) -> bool:
    return REFERENCE in log.columns and bool(log.cells()[REFERENCE].notna().all())


def _identified(given: pd.Series, logged: pd.Series) -> pd.DataFrame:
    """For each row of the file: its `given` id, and the logged `id` that this means or else a `result`."""
    meant = candidates(given[given != ""].unique().tolist(), logged[logged != ""].unique().tolist())
    found = [meant.get(id, []) for id in given.tolist()]
    matches = np.array(list(map(len, found)))
    return pd.DataFrame(
        {
            "given": given,
            "id": [ids[0] if len(ids) == 1 else "" for ids in found],
            "result": np.select([given == "", matches == 0, matches > 1], ["no_id", "not_in_log", "ambiguous_id"], ""),
            "bad": UNLABELLED,
        }
    )


def _stood(store: Store, decisions: pd.DataFrame, in_the_file: pd.Series) -> pd.DataFrame:
    """Each applicant's decision, with any `earlier` outcome. An outcome keeps them with the model that has it."""
    known = pd.concat({owner: known_outcomes(store, owner) for owner in decisions["owner"].unique()}, names=["owner"])
    decisions = decisions.join(known.rename(columns={"bad": "earlier"}), on=["owner", "id"])
    has_outcome = decisions["earlier"].notna()
    parts = [that_stood(own, own["first_known"]) for _, own in decisions[has_outcome].groupby("owner")]
    others = decisions[~decisions["id"].isin(decisions["id"][has_outcome])]
    known_now = pd.Series(time.time(), others.index).where(others["id"].isin(in_the_file))
    return pd.concat([*parts, that_stood(others, known_now)])


def _contents(raw: RawTable, stated: Joining) -> str:
    """The same for the same rows in any order, if they are read in the same way."""
    rows = np.sort(pd.util.hash_pandas_object(raw.cells, index=False).to_numpy())
    return hashlib.sha256(rows.tobytes() + repr((stated.target, stated.bad, stated.good)).encode()).hexdigest()


def _effects(pairs: pd.DataFrame, is_known: bool) -> np.ndarray:
    """What each readable outcome does to the log. A file that `is_known` must not take back what a later one said."""
    bad, earlier = pairs["bad"], pairs["earlier"]
    causes = {
        "conflicting": pairs.groupby(["id", "owner"])["bad"].transform("nunique") > 1,
        "repeated": pairs.duplicated(["id", "owner"]),
        "added": earlier.isna(),
        "unchanged": bad == earlier,
        "superseded": np.full(len(pairs), is_known),
        "good_to_bad": (earlier == GOOD) & (bad == BAD),
        "bad_to_good": (earlier == BAD) & (bad == GOOD),
    }
    return np.select(list(causes.values()), list(causes), "otherwise_changed")


def _unused(rows: pd.DataFrame) -> list[Message]:
    """Say why rows were not used, with some of their ids."""
    by_result = dict(list(rows.groupby("result")["given"]))
    messages = []
    for result, cause in _UNUSED.items():
        if (ids := by_result.get(result)) is not None:
            messages.append(Message("unused-rows", cause=cause, rows=len(ids), ids=ids.unique().tolist()))
    if "not_in_log" in by_result and by_result["not_in_log"].str.fullmatch(r"[0-9][.,][0-9]+[eE]\+[0-9]+").any():
        messages.append(Message("ids-rounded"))
    return messages


def _file_counts(rows: pd.DataFrame) -> dict[str, Any]:
    results = rows["result"].value_counts()
    matched = rows["bad"][rows["result"].isin(_USED)]
    return {
        "rows": len(rows),
        "matched": len(matched),
        "bad": int((matched == BAD).sum()),
        "good": int((matched == GOOD).sum()),
        "indeterminate": int((matched == UNLABELLED).sum()),
        **{result: int(results.get(result, 0)) for result in _USED},
        "unused": {result: int(results.get(result, 0)) for result in _UNUSED},
    }


def _log_counts(decisions: pd.DataFrame, stood: pd.DataFrame, rows: pd.DataFrame) -> dict[str, int]:
    applicants = stood.drop_duplicates("id")
    has_outcome = applicants["bad"] >= 0
    repeats = decisions["id"][decisions["id"].duplicated()]
    return {
        "applicants": len(applicants),
        "with_outcome": int(has_outcome.sum()),
        "granted_without_outcome": int((applicants["route"].isin(GRANTED) & ~has_outcome).sum()),
        "declined_with_outcome": int(((applicants["route"] == DECLINED) & has_outcome).sum()),
        "scored_several_times": int(rows["id"][rows["result"].isin(_USED)].isin(repeats).sum()),
        "decisions_without_id": int((decisions["id"] == "").sum()),
    }


def _verdict(counts: dict[str, Any], number: int | None) -> Message:
    sentences = [Message("outcomes-matched", **counts)]
    if number is None:
        sentences.append(Message("outcomes-known-already"))
    else:
        sentences.append(Message("outcomes-kept", file=number, **counts))
    return paragraph([*sentences, Message("log-has-outcomes", **counts)])


def _cautions(counts: dict[str, Any], stood: pd.DataFrame, key: str) -> list[Message]:
    possible = [
        Message("outcomes-now-good", rows=counts["bad_to_good"]),
        Message("outcomes-otherwise-changed", rows=counts["otherwise_changed"]),
        Message("outcomes-superseded", rows=counts["superseded"]),
        Message("outcomes-scored-again", rows=counts["scored_several_times"]),
        Message("outcomes-out-of-reach", rows=counts["decisions_without_id"], key=key),
    ]
    messages = [message for message in possible if message.params["rows"]]
    return messages + outcome_warnings(stood.drop_duplicates("id"))


def outcome_history(store: Store, owner: str) -> pd.DataFrame:
    """A row for each file of outcomes that a version or a run has, oldest first."""
    return pd.DataFrame(
        {
            "file": file["id"],
            "time": pd.Timestamp(file["created"], unit="s", tz="UTC").floor("s"),
            "source": file["source"],
            "key": file["key"],
            "n": file["rows"],
            "undone_by": file["undone_by"] or "",
        }
        for file in store.outcomes.of(owner)
    )


def undo_outcomes(models: Sequence["Model"], number: int, person: str | None = None) -> dict[str, Any]:
    """Take a file's outcomes out of these models' logs, and withdraw the monitoring packs that rest on them."""
    store = models[0].store
    files = [(model.owner, file) for model in models for file in store.outcomes.of(model.owner)]
    chosen = next((file for _, file in files if file["id"] == number), None)
    if chosen is None:
        owner = models[0].owner
        raise InputError(f"There is no file of outcomes {number} here. `creditbench log {owner}` lists them.")
    if chosen["undone_by"]:
        raise InputError(f"File {number} has been undone already.")
    person = (person or "").strip() or getpass.getuser()
    entries = {owner: file["id"] for owner, file in files if file["created"] == chosen["created"]}
    store.outcomes.undo(entries.values(), person)
    withdrawn = []
    for owner in entries:
        for pack in store.packs.of(owner):
            if not pack["withdrawal"] and pack["log"] and chosen["contents"] in pack["log"]["outcome_files"]:
                withdraw(store, owner, pack["pack"], str(Message("outcomes-of-pack-undone")), person)
                withdrawn.append(pack["pack"])
    sentences = [Message("outcomes-undone", file=number, source=chosen["source"])]
    if withdrawn:
        sentences.append(Message("packs-undone", packs=withdrawn))
    undone = {"models": list(entries), "file": number, "person": person, "withdrawn_packs": withdrawn}
    return versioned(undone | {"verdict": paragraph(sentences), "warnings": []})
