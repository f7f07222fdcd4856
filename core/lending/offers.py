"""What each applicant is offered: their grade's rate and limit, an amount within that limit, and its expected loss."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from creditbench.errors import InputError
from creditbench.lending.policy import COUNTER_OFFER, Policy
from creditbench.messages import Message
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.sample.design import Marks
from creditbench.portfolio.values.text import require_name

OFFER_COLUMNS = ["rate", "limit", "amount_offered", "expected_loss"]


def with_amount_among(policy: Policy, columns: Sequence[Column]) -> Policy:
    """The policy, with the amount of its offers under that column's exact name. Raises if no such column suits."""
    if not policy.offered_column:
        return policy
    numbers = {column.name: column for column in columns if column.kind == "number"}
    name = require_name(policy.offered_column, list(numbers), "amount column")
    if numbers[name].role in ("target", "outcome-adjacent"):
        raise InputError(f"Offers cannot be made on the amount in {name!r}, which is known only after lending.")
    return policy.replace(amount_column=name)


def offer_table(policy: Policy, pds: Floats, grades: NDArray[np.str_], asked: Floats) -> pd.DataFrame:
    """The `OFFER_COLUMNS` for each applicant, whatever the decision. What is not stated or not known is NaN.

    The PD and the grade are those of the application as it was made, also where less is offered than was `asked`.
    """
    limits = _of_grade(policy.lending_limits, grades)
    amounts = np.where(asked > 0, asked, np.nan)
    if policy.limits:
        amounts = np.minimum(amounts, limits)
    losses = pds * (np.nan if policy.lgd is None else policy.lgd) * amounts
    figures = [_of_grade(policy.rates, grades), limits, amounts, losses]
    return pd.DataFrame(dict(zip(OFFER_COLUMNS, figures, strict=True)))


def offer_faults(policy: Policy, grades: NDArray[np.str_], asked: Floats) -> list[tuple[Message, Marks]]:
    """Each flag that leaves an offer incomplete, with the applicants whom it concerns."""
    faults = [(flag, grades == grade) for grade, flag in grades_without_terms(policy).items()]
    if policy.offered_column:
        faults.append((Message("no-amount", column=policy.offered_column), ~(asked > 0)))
    return faults


def grades_without_terms(policy: Policy) -> dict[str, Message]:
    """A flag for each grade that lacks a rate or a limit although the policy states some."""
    flags = {}
    for grade in policy.grades:
        if policy.rates and grade not in policy.rates:
            flags[grade] = Message("no-rate", grade=grade)
        elif policy.limits and grade not in policy.lending_limits:
            flags[grade] = Message("no-limit", grade=grade)
    return flags


def offer_in_words(decision: str, offer: Mapping[str, float]) -> list[Message]:
    """One applicant's row of the `offer_table`, in a sentence. A row that holds nothing gives none."""
    every_term = [
        Message("term-amount", value=offer["amount_offered"]),
        Message("term-rate", value=offer["rate"]),
        Message("term-limit", value=offer["limit"]),
        Message("term-expected-loss", value=offer["expected_loss"]),
    ]
    terms = [term for term in every_term if not np.isnan(term.params["value"])]
    if not terms:
        return []
    if decision == COUNTER_OFFER:
        return [Message("terms-of-a-counter-offer", terms=terms)]
    if decision == "refer":
        return [Message("terms-if-approved", terms=terms)]
    return [Message("terms-of-an-offer", terms=terms)]


def _of_grade(by_grade: Mapping[str, float], grades: NDArray[np.str_]) -> Floats:
    values = np.full(len(grades), np.nan)
    for grade, value in by_grade.items():
        values[grades == grade] = value
    return values
