"""What a run's scorecard takes from an LLM's guesses about the columns, for the analyst to confirm."""

import numpy as np
import pandas as pd

from creditbench.estimators.card.factors import Factor
from creditbench.estimators.registry import FROM_BELIEFS
from creditbench.messages import Message
from creditbench.portfolio.portfolio import Setup
from creditbench.studies.models import StaleModelError
from creditbench.studies.results.cards import scorecard_of
from creditbench.studies.study import Study

DIRECTIONS = {"+": "more is riskier", "-": "more is safer"}
# With this many loans of the scarcer outcome, the labels decide and the guesses hardly matter.
_LOANS_THAT_OUTWEIGH_GUESSES = 100
_NO_VIEW = 0.1


def guess_table(study: Study) -> pd.DataFrame:
    """A row for each factor: `label` and `direction` as they would go into the dictionary, and how sure they are."""
    rows = []
    for factor in scorecard_of(study).factors_:
        sureness = None
        if factor.belief is not None and not factor.enforced:
            sureness = round(abs(factor.belief), 2)
        rows.append(
            {
                "column": factor.name,
                "label": factor.meaning or factor.label,
                "direction": _direction(factor.belief or 0),
                "sureness": sureness,
                "note": _note(factor),
            }
        )
    return pd.DataFrame(rows)


def _direction(belief: float) -> str:
    if abs(belief) < _NO_VIEW:
        return ""
    return "+" if belief > 0 else "-"


def _note(factor: Factor) -> str:
    notes = []
    if factor.meaning:
        notes.append("the meaning is the LLM's draft")
    if factor.enforced:
        notes.append("the direction is yours")
    elif factor.may_be_codes:
        notes.append("the numbers may be codes, so no direction is guessed")
    elif factor.is_out_of_line:
        notes.append("the LLM's direction is out of line with the other columns, and was weakened or turned")
    elif factor.belief is None and np.ptp(factor.prior):
        notes.append(f"categories; the LLM takes “{factor.levels[np.argmax(factor.prior[: factor.size])]}” as riskiest")
    if factor.objection:
        notes.append("the outcomes contradict it")
    return "; ".join(notes)


def confirmed(setup: Setup, table: pd.DataFrame) -> Setup:
    """The setup with the table's labels and directions stated in its dictionary."""
    for row in table[["column", "label", "direction"]].fillna("").itertuples():
        setup = setup.with_entry(row.column, label=row.label.strip(), direction=row.direction or None)
    return setup


def guess_warnings(study: Study) -> list[Message]:
    """Says that the score rests on guesses, while some are unconfirmed and few labels stand against them."""
    if not set(FROM_BELIEFS) & set(study.model_names):
        return []
    outcomes = study.book.outcomes(study.book.train)
    if min((outcomes == 0).sum(), (outcomes == 1).sum()) >= _LOANS_THAT_OUTWEIGH_GUESSES:
        return []
    try:
        factors = scorecard_of(study).factors_
    except StaleModelError:
        # The run's stored results still stand, and whatever uses the model says that it is stale.
        return []
    meanings = sum(bool(factor.meaning) for factor in factors)
    directions = sum(abs(factor.belief or 0) >= _NO_VIEW and not factor.enforced for factor in factors)
    if not meanings and not directions:
        return []
    return [Message("rests-on-guesses", meanings=meanings, directions=directions, run=study.id)]
