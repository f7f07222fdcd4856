"""Reading a file of later outcomes, which may hold only a few loans, or only the bad ones."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import BeforeValidator

from creditbench.errors import InputError
from creditbench.messages import Message, listing
from creditbench.models.applicants import Conventions, read_applicants
from creditbench.models.inputs import InputRules
from creditbench.options import Options, as_texts
from creditbench.portfolio.derived import with_sources
from creditbench.portfolio.files.layout import RawTable
from creditbench.portfolio.sample.target import (
    BAD,
    GOOD,
    UNLABELLED,
    OutcomeRule,
    Outcomes,
    Target,
    later_outcomes,
    resolve_target,
    target_values,
)
from creditbench.portfolio.values.text import BLANK_MARKERS, find_name, match_key, require_name
from creditbench.portfolio.values.vocabulary import name_suggests

_Texts = Annotated[tuple[str, ...], BeforeValidator(as_texts)]


class Joining(Options):
    """What the analyst states about a file of outcomes. With only `key`, the model's own definition reads it."""

    key: str
    """The file's column of ids."""
    log_key: str | None = None
    """The log's, if it has another name."""
    target: str | None = None
    bad: _Texts = ()
    good: _Texts = ()


@dataclass(frozen=True)
class OutcomeCells:
    """Each array has a value for every row of the file."""

    outcomes: Outcomes
    faults: NDArray[np.str_]
    """`blank_outcome`, `unreadable_outcome` or nothing. A row with neither an outcome nor a fault is indeterminate."""
    definition: Message
    warnings: list[str]


def read_outcomes(inputs: InputRules, raw: RawTable, stated: Joining, conventions: Conventions) -> OutcomeCells:
    """Read each row's outcome. Raises if the file lacks a column for it, or if that would take a guess."""
    trained = inputs.target
    if trained and trained.rule and not (stated.target or stated.bad or stated.good):
        return _by_rule(inputs, trained.rule, raw, conventions, trained.definition)
    text = raw.cells[_outcome_column(trained, raw.cells, stated.target)]
    outcomes, warnings = _by_values(text, trained, stated)
    is_blank = text.isin([value for value in text.unique() if match_key(value) in BLANK_MARKERS]).to_numpy()
    faults = np.select([outcomes != UNLABELLED, is_blank], ["", "blank_outcome"], "unreadable_outcome")
    values = {"bad": list(target_values(text[outcomes == BAD])), "good": list(target_values(text[outcomes == GOOD]))}
    meanings = [Message("outcome-values", values=own, outcome=side) for side, own in values.items() if own]
    if unknown := list(target_values(text[faults == "unreadable_outcome"])):
        warnings.append(str(Message("outcome-values-unknown", values=unknown)))
    return OutcomeCells(outcomes, faults, Message("outcome-column", name=text.name, meanings=meanings), warnings)


def _outcome_column(trained: Target | None, cells: pd.DataFrame, stated: str | None) -> str:
    if stated:
        return require_name(stated, cells, "target column")
    if not trained or not trained.column:
        raise InputError(f"Say which column holds the outcome (--target). The file has {listing(cells, 15)}.")
    if found := find_name(trained.column, cells):
        return found
    raise InputError(
        f"The file lacks the model's outcome column {trained.column!r}. Say which column holds the outcome (--target). "
        f"It has {listing(cells, 15)}."
    )


def _by_values(text: pd.Series, trained: Target | None, stated: Joining) -> tuple[Outcomes, list[str]]:
    name = str(text.name)
    if (stated.bad and stated.good) or ((stated.bad or stated.good) and len(target_values(text)) < 2):
        if both := set(map(match_key, stated.bad)) & set(map(match_key, stated.good)):
            raise InputError(f"The value {listing(both)} cannot be both bad and good.")
        return Target(column=name, bad=stated.bad, good=stated.good).outcomes(text), []
    if stated.bad or stated.good:
        target, findings = resolve_target(text, stated.bad, stated.good, None)
        outcomes = target.outcomes(text)
    else:
        # A 1 under `repaid` is not what a 1 under `default` was.
        if trained and name_suggests(name, "good_outcome") != name_suggests(trained.column or "", "good_outcome"):
            trained = None
        if len(target_values(text)) == 1:
            # One value alone gives no ground for a guess, so it counts only if training knew it.
            return (trained or Target()).outcomes(text), []
        outcomes, findings = later_outcomes(text.to_frame(), pd.DataFrame(), trained, name, ())
    return outcomes, [finding.message for finding in findings if finding.code == "bad-value-assumed"]


def _by_rule(
    inputs: InputRules, rule: OutcomeRule, raw: RawTable, conventions: Conventions, definition: Message
) -> OutcomeCells:
    needed = with_sources(rule.columns, inputs.columns)
    file_names = {column.name: find_name(column.name, raw.cells) for column in needed if not column.term}
    if absent := [name for name, found in file_names.items() if found is None]:
        raise InputError(
            f"The model's definition of bad, `{rule.bad_when}`, needs the column {listing(absent)}, which the file "
            "lacks. Add it, or say which column holds the outcome (--target)."
        )
    cells = pd.DataFrame({name: raw.cells[found] for name, found in file_names.items()})
    unscored = inputs.replace(columns=needed, seen={}, for_rules_only=())
    read = read_applicants(unscored, "outcomes", RawTable(cells, raw.layout), conventions).portfolio
    outcomes = rule.outcomes(read.table)
    is_missing = read.table[list(cells)].isna()
    is_garbled = (is_missing & ~cells.map(match_key).isin(BLANK_MARKERS)).any(axis=1)
    # COALESCE or IS NULL would take an unreadable cell for a blank, and may call that good.
    causes = [is_garbled & (outcomes != BAD), is_missing.any(axis=1) & (outcomes == UNLABELLED)]
    faults = np.select(causes, ["unreadable_outcome", "blank_outcome"], "")
    return OutcomeCells(outcomes, faults, definition, [])
