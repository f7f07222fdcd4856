"""Logging a scored file, and recognising one that was scored before."""

import hashlib
import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from creditbench.jsonable import jsonable
from creditbench.lending.decisions import REASON_COLUMNS, Decisions
from creditbench.messages import Message, paragraph
from creditbench.models.applicants import ApplicantFile
from creditbench.portfolio.split import Rows
from creditbench.portfolio.values.text import BLANK_MARKERS
from creditbench.store.lending import Lending
from creditbench.workbench.batches import scored_file
from creditbench.workbench.decision_log import batch_entry, standing_overrides

if TYPE_CHECKING:
    from creditbench.workbench.model import Model

_DECIMAL = r"-?[0-9]+[.,][0-9]+"


@dataclass(frozen=True)
class LoggedFile:
    """A scored file, and where the log holds it."""

    batch: int
    table: pd.DataFrame
    scored_before: dict[str, Any] | None = None
    """The entry of the batch that held the same applicants, as `log` lists it."""
    notice: Message | None = None
    """It says when that was, and what was logged now."""

    @property
    def logged_already(self) -> bool:
        """Whether nothing was added to the log."""
        return self.scored_before is not None and self.scored_before["batch"] == self.batch


def log_file(model: "Model", file: ApplicantFile, decisions: Decisions) -> LoggedFile:
    """Keep the decisions with their inputs and their policy, unless the log has these very ones."""
    lending = model.store.lending
    table = scored_file(file, decisions, model.name)
    # Answers can differ after a failed call, and the applicants are still the same.
    added = list(file.added)
    contents = contents_of(file.portfolio.cells.drop(columns=added))

    def add() -> int:
        return lending.log(model.owner, model.scorer, file.portfolio.name, model.policy, table, contents)

    _hash_older_batches(lending, len(table))
    alike = lending.with_contents(contents)
    if not alike:
        return LoggedFile(add(), table)

    own = [batch for batch in alike if (batch["version_id"] or batch["run_id"]) == model.owner]
    own = [batch for batch in own if batch["scorer"] == model.scorer]
    earlier = (own or alike)[0]
    entry = batch_entry(earlier)
    notices = [Message("scored-before", time=entry["time"], batch=entry["batch"], model=entry["model"])]
    overrides = standing_overrides(model.store, [earlier["id"]])
    if not own:
        batch = add()
        notices.append(Message("logged-as-new-decisions", batch=batch))
    elif not model.version and earlier["policy"] != jsonable(model.policy):
        batch = add()
        notices.append(Message("logged-in-its-place", batch=batch))
    else:
        logged = lending.batch(earlier["id"])
        rows_now = _rows_now(logged.drop(columns=added, errors="ignore"), table.drop(columns=added))
        if _adds_nothing(table.iloc[rows_now], logged):
            batch = earlier["id"]
            notices.append(Message("not-logged-again"))
            if (rows_now != np.arange(len(table))).any():
                notices.append(Message("rows-in-another-order", batch=batch))
        else:
            batch = add()
            _carry_over(lending, overrides, batch, table, rows_now)
            notices.append(Message("logged-in-its-place", batch=batch))
    if len(overrides):
        notices.append(Message("earlier-overrides", rows=len(overrides), batch=earlier["id"]))
    return LoggedFile(batch, table, entry, paragraph(notices))


def contents_of(cells: pd.DataFrame) -> str:
    """Hash a file's cells. The order of its rows and columns does not count, nor how it writes a blank or 1.50.

    >>> first = pd.DataFrame({"id": ["a", "b"], "rate": ["1.50", "NA"]})
    >>> contents_of(first) == contents_of(pd.DataFrame({"rate": ["", "1,5"], "id": ["b", "a"]}))
    True
    """
    digest = hashlib.sha256(json.dumps(sorted(cells.columns)).encode())
    digest.update(np.sort(_row_hashes(cells)).astype("<u8").tobytes())
    return digest.hexdigest()


def _row_hashes(cells: pd.DataFrame) -> NDArray[np.uint64]:
    hashes = {}
    for name in sorted(cells.columns):
        codes, distinct = pd.factorize(cells[name].fillna(""))
        texts = pd.Series(distinct, dtype="str").str.strip().str.lower()
        trimmed = texts.str.rstrip("0").str.rstrip(".,").str.replace(",", ".")
        texts = texts.mask(texts.str.fullmatch(_DECIMAL), trimmed).mask(texts.isin(BLANK_MARKERS), "")
        hashes[name] = pd.util.hash_array(texts.to_numpy(object), categorize=False)[codes]
    return pd.util.hash_pandas_object(pd.DataFrame(hashes), index=False).to_numpy()


def _cells_of(scored: pd.DataFrame) -> pd.DataFrame:
    return scored.iloc[:, : scored.columns.get_loc("pd")]


def _hash_older_batches(lending: Lending, rows: int) -> None:
    """An earlier release kept no hash. A batch of one row is left alone, because it may be the form's."""
    if rows > 1:
        for batch in lending.without_contents(rows):
            lending.set_contents(batch, contents_of(_cells_of(lending.batch(batch))))


def _rows_now(logged: pd.DataFrame, table: pd.DataFrame) -> Rows:
    """For each logged row, the position of the same applicant in the new table."""
    then = np.argsort(_row_hashes(_cells_of(logged)), kind="stable")
    now = np.argsort(_row_hashes(_cells_of(table)), kind="stable")
    return now[np.argsort(then)]


def _adds_nothing(table: pd.DataFrame, logged: pd.DataFrame) -> bool:
    """Whether the log has these results, row for row. Leaving the reasons out makes no new decision."""
    reasons = table[REASON_COLUMNS].to_numpy()
    logged_reasons = logged.reindex(columns=REASON_COLUMNS).to_numpy()
    return (
        np.array_equal(table["decision"], logged["decision"])
        and np.allclose(table["pd"], logged["pd"], rtol=0, atol=1e-9, equal_nan=True)
        and bool(((reasons == "") | (reasons == logged_reasons)).all())
    )


def _carry_over(lending: Lending, overrides: pd.DataFrame, batch: int, table: pd.DataFrame, rows_now: Rows) -> None:
    """A person's decision still stands where the model has decided as it did before."""
    for override in overrides.drop(columns="batch").to_dict("records"):
        row = int(rows_now[override.pop("row")])
        if table["decision"].iloc[row] == override["model_decision"]:
            lending.override(batch, row, **override)
