"""Why an applicant was not approved: from the model's own contributions, never from prose."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from creditbench.binning.bins import Bins
from creditbench.binning.card import PointsCard
from creditbench.lending.policy import Policy, Wording
from creditbench.lending.rules import Rule
from creditbench.messages import Message
from creditbench.models.credit_model import CreditModel
from creditbench.portfolio.dictionary import Column
from creditbench.prompts.serializations import value_text

MOST_REASONS = 4
_PEERS = 30
_NEGLIGIBLE = 1e-9
# A reason must weigh at least this share of the applicant's weightiest.
_MATERIAL = 0.1


@dataclass(frozen=True)
class Reason:
    """A short code for the lender's systems, and the words for the applicant."""

    code: str
    words: str

    def __str__(self) -> str:
        return self.words


def no_single_reason() -> Reason:
    """The reason for an applicant who falls short in no one column."""
    return Reason("R00", str(Message("no-single-reason")))


def rule_reason(policy: Policy, rule: Rule) -> Reason:
    """The reason that a rule gives. Rules are numbered in the policy's order."""
    return Reason(f"K{policy.rules.index(rule) + 1:02}", rule.reason)


def wordings(model: CreditModel, policy: Policy) -> dict[str, Wording]:
    """For each scored column: the lender's own code and text, or else the column's number and label."""
    found = {}
    for number, name in enumerate(model.estimator.needed_columns, 1):
        own = policy.reasons.get(name, Wording())
        usual = Message("reason", label=model.inputs.column(name).label, value="{value}")
        found[name] = Wording(code=own.code or f"R{number:02}", text=own.text or str(usual))
    return found


def wording_table(model: CreditModel, policy: Policy) -> pd.DataFrame:
    """A row for each of the `wordings`."""
    return pd.DataFrame({"column": name, **dict(wording)} for name, wording in wordings(model, policy).items())


def worded(wording: Wording, value: str) -> Reason:
    """Make a reason of the wording, with the applicant's value in its place."""
    return Reason(wording.code, wording.text.replace("{value}", value))


def worded_columns(model: CreditModel, policy: Policy, names: Iterable[str]) -> list[tuple[Column, Wording]]:
    """These scored columns with their wordings. A text counts as one even where only its score is given."""
    named = wordings(model, policy)
    columns = {name: model.inputs.column(name) for name in named}
    columns |= {name: columns[name].replace(kind="text") for name in model.scored_texts}
    return [(columns[name], named[name]) for name in names]


def value_in_a_reason(column: Column, value: Any) -> str:
    """A text is never quoted, because it may be an officer's private note, and its score would tell nothing."""
    if column.kind == "text" and not pd.isna(value):
        return str(Message("text-as-a-reason"))
    return value_text(column, value)


def just_approved(model: CreditModel, policy: Policy) -> pd.DataFrame:
    """The peers whose PDs lie nearest below the cut-off; if none does, the safest."""
    pds = model.at_rate(model.peers.pds, policy.true_default_rate)
    if np.isnan(pds).all():
        return model.peers.X
    safest_first = np.argsort(pds, kind="stable")
    end = (pds < policy.approves_below).sum() or min(_PEERS, (~np.isnan(pds)).sum())
    return model.peers.X.iloc[safest_first[max(end - _PEERS, 0) : end]]


def reasons(
    model: CreditModel, policy: Policy, X: pd.DataFrame, passed_over: pd.DataFrame | None = None
) -> list[list[Reason] | None]:
    """For each row, where it falls furthest short of those who are just approved. None where an LLM call failed.

    `passed_over` marks the values that are no reason, because the applicant would be declined with any other.
    """
    shortfalls = model.shortfalls(X, just_approved(model, policy))
    if passed_over is not None:
        shortfalls = shortfalls.mask(passed_over[shortfalls.columns].to_numpy(), 0.0)
    columns = worded_columns(model, policy, shortfalls)
    found: list[list[Reason] | None] = []
    for sizes, values in zip(shortfalls.to_numpy(), X[list(shortfalls)].to_numpy(object), strict=True):
        found.append(None if np.isnan(sizes).any() else principal_reasons(columns, sizes.tolist(), values))
    return found


def principal_reasons(columns: Sequence[tuple[Column, Wording]], shortfalls: list[float], values: Any) -> list[Reason]:
    """Choose and word one applicant's reasons, from their shortfall and their value in each of the columns.

    The largest shortfall comes first, and of equal ones the first column.
    """
    smallest = smallest_named(max(shortfalls, default=0))
    found = []
    for position in sorted(range(len(shortfalls)), key=shortfalls.__getitem__, reverse=True)[:MOST_REASONS]:
        if shortfalls[position] >= smallest:
            column, wording = columns[position]
            found.append(worded(wording, value_in_a_reason(column, values[position])))
    return found or [no_single_reason()]


def smallest_named(largest: float) -> float:
    """Return the least shortfall that is a reason, beside an applicant's largest."""
    return max(_NEGLIGIBLE, _MATERIAL * largest)


def bin_shortfalls(model: CreditModel, policy: Policy, card: PointsCard) -> pd.DataFrame:
    """Return a card's shortfalls, with a row for each bin's position. All who are in a bin have the same one."""
    if not card.factors:
        return pd.DataFrame()
    positions = range(max(len(factor.bins) for factor in card.factors))
    X = pd.DataFrame({factor.name: _one_value_a_bin(factor.bins).reindex(positions) for factor in card.factors})
    return model.shortfalls(X, just_approved(model, policy))


def _one_value_a_bin(bins: Bins) -> pd.Series:
    """Find a value that falls in each bin, by the bin's position."""
    if bins.edges is None:
        tried = pd.Series([*bins.levels, None, "".join(bins.levels) + "?"], dtype="str")
    else:
        marks = np.array([*bins.edges, *bins.specials, 0.0])
        tried = pd.Series([*marks, *np.nextafter(marks, np.inf), *np.nextafter(marks, -np.inf), np.nan])
    tried.index = bins.positions(tried)
    return tried[~tried.index.duplicated()]
