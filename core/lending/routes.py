"""Which of an applicant's logged decisions stood, by what route a loan was granted, and how such loans fared."""

import numpy as np
import pandas as pd

from creditbench.lending.policy import APPROVALS
from creditbench.messages import Message
from creditbench.metrics.estimate import Estimate, difference
from creditbench.metrics.grades import default_test
from creditbench.portfolio.sample.target import BAD, GOOD

BY_THE_MODEL, DECLINE_APPROVED, REFERRAL_APPROVED = "model_approved", "decline_approved", "referral_approved"
UNSETTLED, DECLINED = "referral_unsettled", "declined"
GRANTED = (BY_THE_MODEL, DECLINE_APPROVED, REFERRAL_APPROVED)
_IN_WORDS = {
    BY_THE_MODEL: Message("route-model-approved"),
    DECLINE_APPROVED: Message("route-decline-approved"),
    REFERRAL_APPROVED: Message("route-referral-approved"),
    UNSETTLED: Message("route-referral-unsettled"),
    DECLINED: Message("route-declined"),
}


def routes(decided: pd.Series, final: pd.Series) -> np.ndarray:
    """Give each applicant's route, from the model's decision and the one that stands after any override."""
    is_granted = final.isin(APPROVALS)
    causes = [is_granted & decided.isin(APPROVALS), is_granted & (decided == "decline"), is_granted, final == "refer"]
    return np.select(causes, [*GRANTED, UNSETTLED], DECLINED)


def that_stood(decisions: pd.DataFrame, outcome_known: pd.Series) -> pd.DataFrame:
    """Keep one logged decision for each id, and every one that has no id.

    `outcome_known` has, for each decision, the time at which its applicant first had an outcome, or else NaN.
    """
    precedence = pd.DataFrame(
        {
            "came_before_the_outcome": ~(decisions["time"] > outcome_known),
            "was_for_real": decisions["was_live"] | decisions["overridden"].notna(),
            "granted_the_loan": outcome_known.notna() & decisions["route"].isin(GRANTED),
            "overridden": decisions["overridden"].fillna(0),
            "time": decisions["time"],
            "place": np.arange(len(decisions)),
        }
    )
    ids = decisions["id"].loc[precedence.sort_values(list(precedence)).index]
    stands = (ids == "") | ~ids.duplicated(keep="last")
    return decisions[stands.reindex(decisions.index)]


def fared(loans: pd.DataFrame) -> pd.DataFrame:
    """A row for each route that has a judged loan. `loans` has `route`, `bad`, `pd` and any `weight`."""
    rows = []
    for route, words in _IN_WORDS.items():
        own = loans[loans["route"] == route]
        judged = own[own["bad"] >= 0]
        if len(judged):
            weights = judged["weight"].to_numpy() if "weight" in judged else None
            tested = default_test(judged["bad"].to_numpy(), judged["pd"].to_numpy(), weights)
            rows.append({"route": route, "who": str(words), "logged": len(own), **tested})
    return pd.DataFrame(rows)


def fared_verdict(table: pd.DataFrame) -> list[Message]:
    """Set the loans that people granted against the model's own approvals. `table` is what `fared` returns."""
    by_route = {row["route"]: row for row in table.to_dict("records")}
    sentences = []
    for route in GRANTED:
        if not (row := by_route.get(route)):
            continue
        figures = {name: row[name] for name in ("who", "n", "default_rate", "mean_pd")}
        sentences.append(Message("route-fared", **figures))
        if route != BY_THE_MODEL and BY_THE_MODEL in by_route:
            sentences.append(_against_the_model(row["default_rate"], by_route[BY_THE_MODEL]["default_rate"]))
    if by_route and by_route.keys().isdisjoint([DECLINE_APPROVED, REFERRAL_APPROVED]):
        sentences.append(Message("no-override-judged"))
    return sentences


def _against_the_model(rate: Estimate, models_own: Estimate) -> Message:
    gap = difference(rate, models_own)
    if gap.above(0):
        return Message("fared-worse")
    if gap.below(0):
        return Message("fared-better")
    return Message("fared-alike")


def outcome_warnings(stood: pd.DataFrame) -> list[Message]:
    """Say so if the outcomes, under `bad`, are all bad, or if some are of applicants who were granted no loan."""
    warnings = []
    is_waiting = stood["route"].isin(GRANTED) & (stood["bad"] < 0)
    if (stood["bad"] == BAD).any() and not (stood["bad"] == GOOD).any() and is_waiting.any():
        warnings.append(Message("only-bad-outcomes"))
    judged = stood[stood["bad"] >= 0]
    if len(declined := judged["bad"][judged["route"] == DECLINED]):
        warnings.append(Message("outcome-of-declined", rows=len(declined), bad=int(declined.sum())))
    if len(referred := judged["bad"][judged["route"] == UNSETTLED]):
        warnings.append(Message("outcome-of-referred", rows=len(referred), bad=int(referred.sum())))
    return warnings
