"""A model's whole log as one table, and the outcomes that have been joined to it."""

from collections import defaultdict
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from creditbench.lending.ids import plain_id
from creditbench.lending.routes import routes
from creditbench.models.applicants import match_names
from creditbench.models.scored_columns import without_results
from creditbench.portfolio.values.text import find_name
from creditbench.store.store import Store
from creditbench.workbench.decision_log import standing_overrides

if TYPE_CHECKING:
    from creditbench.workbench.model import Model

# The column under which a form logs the applicant's id.
REFERENCE = "application reference"


class Log:
    """All that one model has decided, in files, forms and single calls. Its tables go by batch and row."""

    def __init__(self, model: "Model") -> None:
        self.model = model
        lending = model.store.lending
        self._batches = [batch for batch in lending.counted_batches(model.owner) if batch["scorer"] == model.scorer]
        # A log may hold thousands of forms, so batches with the same columns are worked on together.
        alike: dict[tuple[str, ...], dict[int, pd.DataFrame]] = defaultdict(dict)
        for batch in self._batches:
            table = lending.batch(batch["id"])
            alike[tuple(table)][batch["id"]] = table
        self._tables = [pd.concat(tables, names=["batch", "row"]) for tables in alike.values()]
        self._inputs = [without_results(table, model.credit_model.inputs.asked_names) for table in self._tables]

    @property
    def is_empty(self) -> bool:
        """Whether the model has logged nothing."""
        return not self._batches

    @property
    def columns(self) -> list[str]:
        """The names of the inputs that any batch has."""
        return list(dict.fromkeys(name for inputs in self._inputs for name in inputs))

    def has_column(self, name: str) -> bool:
        """Whether any batch has an input of that name, in any letter case or spacing."""
        return any(find_name(name, inputs) for inputs in self._inputs)

    def decisions(self, key: str | None) -> pd.DataFrame:
        """A row for each decision. Its `id` is from the column `key` or else from a form, and empty without either.

        It also has `owner`, `time`, `was_live`, `pd`, `decision`, `route`, and any override's time as `overridden`.
        """
        parts = []
        for table, inputs in zip(self._tables, self._inputs, strict=True):
            column = (key and find_name(key, inputs)) or find_name(REFERENCE, inputs)
            part = table[["pd", "decision"]].assign(id=inputs[column].fillna("").map(plain_id) if column else "")
            parts.append(part.assign(time=self._times(table)))
        found = pd.concat(parts).sort_index()
        overrides = standing_overrides(self.model.store, [batch["id"] for batch in self._batches])
        latest = overrides.set_index(["batch", "row"]).reindex(found.index)
        return found.assign(
            owner=self.model.owner,
            was_live=self._was_live(found["time"]),
            route=routes(found["decision"], latest["decision"].fillna(found["decision"])),
            overridden=latest["created"].astype(float),
        )

    def cells(self) -> pd.DataFrame:
        """The inputs as text, under the model's names. A cell is NaN where its batch had no such column."""
        parts = []
        for inputs in self._inputs:
            names = match_names(self.model.credit_model.inputs, list(inputs))
            others = inputs.drop(columns=[*names, *names.values()], errors="ignore")
            parts.append(pd.concat([inputs[list(names.values())].set_axis(list(names), axis=1), others], axis=1))
        return pd.concat(parts).sort_index()

    def _times(self, table: pd.DataFrame) -> np.ndarray:
        """In seconds since 1970. The calls of one day are one batch, and each has its own time."""
        created = pd.Series({batch["id"]: batch["created"] for batch in self._batches})
        times = created[table.index.get_level_values("batch")].to_numpy()
        if "decided_at" not in table.columns[table.columns.get_loc("pd") :]:
            return times
        return np.maximum(times, pd.to_datetime(table["decided_at"]).to_numpy("datetime64[s]").astype(float))

    def _was_live(self, times: pd.Series) -> np.ndarray:
        """False only where another version of the name was live, so that this one was being tried out."""
        entries = self.model.store.promotions.of(self.model.owner.partition("@")[0])
        is_own = np.array([True, *(entry["version_id"] in (None, self.model.owner) for entry in entries)])
        return is_own[np.searchsorted([entry["created"] for entry in entries], times, side="right")]


def standing_files(store: Store, owner: str) -> list[dict[str, Any]]:
    """List the files of outcomes that are not undone, oldest first."""
    return [file for file in store.outcomes.of(owner) if not file["undone_by"]]


def known_outcomes(store: Store, owner: str) -> pd.DataFrame:
    """By id: the latest outcome as `bad`, the `contents` of the file that gave it, and when it was `first_known`."""
    tables = [
        store.outcomes.table(file["id"]).assign(contents=file["contents"], first_known=file["created"])
        for file in standing_files(store, owner)
    ]
    if not tables:
        kinds = {"id": "str", "bad": "int8", "contents": "str", "first_known": "float"}
        tables = [pd.DataFrame(columns=list(kinds)).astype(kinds)]
    return pd.concat(tables).groupby("id").agg({"bad": "last", "contents": "last", "first_known": "first"})
