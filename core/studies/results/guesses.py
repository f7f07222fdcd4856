"""An LLM's guesses about the columns, behind a scorecard or in its own prompt, for the analyst to confirm."""

import pandas as pd

from creditbench.estimators.card.factors import PriorFactor
from creditbench.estimators.meanings import Drafts, drafted_labels
from creditbench.estimators.registry import tags_of
from creditbench.messages import Message
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.portfolio import PortfolioSettings
from creditbench.studies.drafts import stored_drafts
from creditbench.studies.models import StaleModelError
from creditbench.studies.results.cards import scorecard_of
from creditbench.studies.study import StoredStudy

DIRECTIONS = {"+": "more is riskier", "-": "more is safer"}
# With this many loans of the scarcer outcome, the labels decide and the guesses hardly matter.
_LOANS_THAT_OUTWEIGH_GUESSES = 100
_NO_VIEW = 0.1
_COLUMNS = ["column", "label", "direction", "sureness", "note"]
_DRAFTED = "the meaning is the LLM's draft"
_STATED = "the direction is yours"
_NOT_DRAFTED = "the LLM gave no usable meaning, so this is the name"


def has_scorecard(scorers: list[str]) -> bool:
    """Whether one of the scorers starts from an LLM's beliefs."""
    return any(tags_of(name).starts_from_beliefs for name in scorers)


def guess_table(study: StoredStudy) -> pd.DataFrame:
    """A row for each factor: `label` and `direction` as they would go into the dictionary, and how sure they are."""
    if (drafts := stored_drafts(study)) and not has_scorecard(study.model_names):
        return _draft_table(study.described_columns, drafts)
    rows = []
    for factor in scorecard_of(study).priors_:
        sureness = None
        if factor.belief is not None and not factor.enforced:
            sureness = round(abs(factor.belief), 2)
        label = factor.meaning or factor.label
        rows.append((factor.name, label, _direction(factor.belief or 0), sureness, _note(factor)))
    return pd.DataFrame(rows, columns=_COLUMNS)


def _draft_table(columns: list[Column], drafts: Drafts) -> pd.DataFrame:
    """A prompt guesses no direction, so those in the table are the dictionary's."""
    labels = drafted_labels(columns, drafts)
    rows = []
    for column in columns:
        notes = []
        if column.name in labels:
            notes.append(_DRAFTED)
        elif drafts.get(column.name) == "":
            notes.append(_NOT_DRAFTED)
        if column.direction:
            notes.append(_STATED)
        label = labels.get(column.name, column.label)
        rows.append((column.name, label, column.direction or "", None, "; ".join(notes)))
    return pd.DataFrame(rows, columns=_COLUMNS)


def _direction(belief: float) -> str:
    if abs(belief) < _NO_VIEW:
        return ""
    return "+" if belief > 0 else "-"


def _note(factor: PriorFactor) -> str:
    notes = []
    if factor.meaning:
        notes.append(_DRAFTED)
    if factor.enforced:
        notes.append(_STATED)
    elif factor.may_be_codes:
        notes.append("the numbers may be codes, so no direction is guessed")
    elif factor.is_out_of_line:
        notes.append("the LLM's direction is out of line with the other columns, and was weakened or turned")
    elif factor.belief is None and factor.riskiest_level is not None:
        notes.append(f"categories; the LLM takes “{factor.riskiest_level}” as riskiest")
    if factor.objection:
        notes.append("the outcomes contradict it")
    return "; ".join(notes)


def confirmed(setup: PortfolioSettings, table: pd.DataFrame) -> PortfolioSettings:
    """The setup with the table's labels and directions stated in its dictionary."""
    for row in table[["column", "label", "direction"]].fillna("").itertuples():
        setup = setup.with_entry(row.column, label=row.label.strip(), direction=row.direction or None)
    return setup


def guess_warnings(study: StoredStudy) -> list[Message]:
    """Says that the score rests on guesses, while some are unconfirmed and few labels stand against them."""
    if not has_scorecard(study.model_names):
        return []
    outcomes = study.loans.outcomes(study.loans.train)
    if min((outcomes == 0).sum(), (outcomes == 1).sum()) >= _LOANS_THAT_OUTWEIGH_GUESSES:
        return []
    try:
        factors = scorecard_of(study).priors_
    except StaleModelError:
        # The run's stored results still stand, and whatever uses the model says that it is stale.
        return []
    meanings = sum(bool(factor.meaning) for factor in factors)
    directions = sum(abs(factor.belief or 0) >= _NO_VIEW and not factor.enforced for factor in factors)
    if not meanings and not directions:
        return []
    return [Message("rests-on-guesses", meanings=meanings, directions=directions, run=study.id)]


def draft_warnings(study: StoredStudy) -> list[Message]:
    """For any kind of study: the unconfirmed drafts in its prompts, and the raw names that got none."""
    warnings = []
    for llm in study.settings.models:
        drafts = stored_drafts(study, llm)
        if labels := drafted_labels(study.loans.schema.features, drafts):
            column, draft = next(iter(labels.items()))
            warnings.append(Message("rests-on-drafts", drafts=len(labels), column=column, draft=draft, run=study.id))
        if undrafted := [name for name, draft in drafts.items() if not draft]:
            warnings.append(Message("names-not-drafted", columns=undrafted))
    return warnings
