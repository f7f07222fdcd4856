"""One applicant with one value changed."""

import numpy as np
import pandas as pd

from creditbench.errors import StoppedError
from creditbench.estimators.encoding import common_levels
from creditbench.explain.replacement import with_values
from creditbench.lending.decisions import decide
from creditbench.lending.offers import offer_in_words
from creditbench.lending.policy import APPROVALS, COUNTER_OFFER, Policy
from creditbench.messages import Message, paragraph
from creditbench.models.applicants import Applicants
from creditbench.models.credit_model import CreditModel
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.values.vocabulary import name_suggests
from creditbench.prompts.serializations import value_text

_STEPS, _LLM_STEPS = 200, 8
_MOST_LEVELS = 20


def pd_curve(model: CreditModel, policy: Policy, applicant: pd.DataFrame, seen: pd.Series) -> pd.DataFrame:
    """The PD, the decision and any offer at other values of one column.

    They are taken from `seen`, its training values. For the amount, the policy's limits are tried too.
    """
    seen = seen.dropna()
    steps = _LLM_STEPS if model.estimator.tags.asks_about_applicants else _STEPS
    if seen.empty:
        return pd.DataFrame({"value": [], "pd": [], "decision": []})
    if model.inputs.column(seen.name).kind == "number":
        values = np.unique(np.quantile(seen, np.linspace(0.005, 0.995, steps), method="nearest")).tolist()
        if seen.name == policy.offered_column:
            values = sorted({*values, *(limit for limit in policy.lending_limits.values() if limit <= seen.max())})
    else:
        values = common_levels(seen, min(steps, _MOST_LEVELS))
    copies = with_values(applicant.iloc[[0] * len(values)].reset_index(drop=True), seen.name, values)
    decided = decide(model, policy, Applicants.of(model.inputs, copies), with_reasons=False)
    curve = pd.DataFrame({"value": values, "pd": decided.pds, "decision": decided.decisions})
    return pd.concat([curve, decided.offers], axis=1)


def levers(model: CreditModel, policy: Policy) -> tuple[str | None, str | None]:
    """The applicant's columns that hold the amount and the term."""
    amount = policy.amount_column
    if amount not in model.inputs.asked_names:
        amount = _column_about(model.inputs.asked, "amount")
    return amount, _column_about(model.inputs.asked, "term")


def counter_offers(
    model: CreditModel, policy: Policy, applicant: pd.DataFrame, training: pd.DataFrame
) -> dict[str, pd.Series | None]:
    """For the amount and the term, the nearest value that would be approved, with its PD; or None.

    The amount is one that would be lent in full. A value that is blank has no nearest one, and is left out.
    """
    amount, term = levers(model, policy)
    if policy.limits and decide(model, policy, Applicants.of(model.inputs, applicant), with_reasons=False).approved[0]:
        # They are approved up to a limit already, and need no other term.
        term = None
    offers: dict[str, pd.Series | None] = {}
    for name in filter(None, [amount, term]):
        if pd.isna(current := model.inputs.quantities(applicant)[name].iloc[0]):
            continue
        curve = pd_curve(model, policy, applicant, training[name])
        if curve["pd"].isna().any():
            raise StoppedError("The LLM did not answer every question, so no offer can be named. Try again.")
        approved = curve[curve["decision"].isin(APPROVALS) & (curve["value"] != current)]
        if name == amount:
            # A larger loan is no remedy for someone who was not approved, whatever the model says.
            approved = approved[(approved["value"] < current) & (approved["decision"] != COUNTER_OFFER)]
        distance = (approved["value"] - current).abs().dropna()
        offers[name] = None
        if len(distance):
            offers[name] = approved.loc[distance.idxmin()]
    return offers


def offer_messages(model: CreditModel, policy: Policy, offers: dict[str, pd.Series | None]) -> list[Message]:
    """Word each of the `counter_offers`."""
    amount, _ = levers(model, policy)
    messages = []
    for name, offer in offers.items():
        column = model.inputs.column(name)
        if offer is None and name == amount:
            messages.append(Message("no-smaller-offer", label=column.label))
        elif offer is None:
            messages.append(Message("no-offer", label=column.label))
        else:
            change = {"label": column.label, "value": value_text(column, offer["value"]), "pd": offer["pd"]}
            is_countered = offer["decision"] == COUNTER_OFFER
            message = Message("counter-offer-at", **change) if is_countered else Message("offer", **change)
            if policy.makes_offers:
                message = paragraph([message, *offer_in_words(offer["decision"], offer)])
            messages.append(message)
    return messages


def _column_about(columns: list[Column], topic: str) -> str | None:
    """The number column whose name or label says `amount` or `term`."""
    numbers = [column for column in columns if column.kind == "number"]
    found = [c for c in numbers if name_suggests(c.name, topic) or name_suggests(c.label, topic)]
    return next((c.name for c in found if topic == "term" or not name_suggests(c.name, "term")), None)
