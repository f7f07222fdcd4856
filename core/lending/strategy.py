"""What each cut-off would do on training rows, and what a policy does on test rows."""

from typing import Any

import numpy as np
import pandas as pd

from creditbench.lending.decisions import Decisions
from creditbench.lending.policy import COUNTER_OFFER, Policy
from creditbench.messages import Message, paragraph
from creditbench.metrics.drawn import DrawnWeights, Mask, weighted_back
from creditbench.metrics.estimate import Estimate, Floats, bad_rate, share, variance_of_mean
from creditbench.metrics.fairness import subgroups
from creditbench.metrics.grades import ON_THE_LIMIT
from creditbench.metrics.weighted import Weighted
from creditbench.portfolio.sample.sample import Sample

_GRID = 100


def judged_loans(decisions: Decisions, sample: Sample, policy: Policy, amounts: Floats | float) -> pd.DataFrame:
    """Loans with known outcomes, by row: the PD, the decision, whether a flag was raised, and the weight.

    If the policy states a gain and a loss, each also has its profit. If it makes offers, each has its grade and its
    offer, and a counter-offer is an approval that is marked as `countered`.
    """
    judged = pd.DataFrame(
        {
            "pd": decisions.pds,
            "decision": np.where(decisions.approved, "approve", decisions.decisions),
            "flagged": decisions.flags.any(),
            "bad": sample.y,
            "weight": 1.0 if sample.weights is None else sample.weights,
        },
        sample.X.index,
    )
    if decisions.offers is not None:
        judged = judged.join(decisions.offers.set_axis(judged.index))
        judged = judged.assign(grade=decisions.grades, countered=decisions.decisions == COUNTER_OFFER)
        amounts = np.fmin(amounts, judged["limit"].to_numpy())
    if policy.gain is not None and policy.loss is not None:
        judged["profit"] = amounts * ((1 - sample.y) * policy.gain - sample.y * policy.loss)
    return judged


def drawn_loans(scored: pd.DataFrame, drawn: Mask | None) -> pd.DataFrame:
    """Those of the judged loans that were drawn, weighted back to them all."""
    weights = weighted_back(scored["bad"].to_numpy(), scored["weight"].to_numpy(), drawn)
    if not isinstance(weights, DrawnWeights):
        return scored
    return scored.assign(weight=weights.values, drawn_share=weights.drawn_share)[drawn]


def weights_of(scored: pd.DataFrame) -> Floats | DrawnWeights:
    """The weights of judged loans. For a part of the loans, take that part of these weights."""
    weights: Floats = scored["weight"].to_numpy()
    if "drawn_share" not in scored:
        return weights
    return DrawnWeights.of(weights, scored["bad"].to_numpy() == 1, scored["drawn_share"].to_numpy())


def strategy_table(scored: pd.DataFrame) -> pd.DataFrame:
    """Approval rate, bad rate among the approved, and any profit for each applicant, at each cut-off.

    It is empty if no loan is left for a cut-off to decide.
    """
    ordered = scored[~scored["flagged"]].sort_values("pd")
    if ordered.empty:
        return pd.DataFrame()
    pds, weights = ordered["pd"].to_numpy(), ordered["weight"].to_numpy()
    cutoffs = np.unique(np.append(Weighted.of(pds, weights).quantiles(np.linspace(0, 1, _GRID + 1)), 1.0).round(4))
    approved = np.searchsorted(pds, cutoffs - ON_THE_LIMIT)

    def total(values: Floats) -> Floats:
        return np.append(0, np.cumsum(values))[approved]

    everyone = scored["weight"].sum()
    table = pd.DataFrame(
        {
            "cutoff": cutoffs,
            "approved": approved,
            "approval_rate": total(weights) / everyone,
            "bad_rate": total(weights * ordered["bad"]) / np.where(approved, total(weights), np.nan),
        }
    )
    if "profit" in ordered:
        table["profit"] = total(weights * ordered["profit"]) / everyone
    return table


def outcome(scored: pd.DataFrame, refused: pd.DataFrame | None = None) -> dict[str, Any]:
    """The rates and the profit that a policy gives on judged loans. Referred applicants count as not approved.

    Any `refused` applicants count in the rates of approval and of referral, and in nothing that takes an outcome.
    """
    approved, weights = scored["decision"].to_numpy() == "approve", weights_of(scored)
    counts, everyone = {"n": len(scored)}, scored
    if refused is not None:
        counts["refused"], everyone = len(refused), pd.concat([scored, refused])
    decisions = everyone["decision"].to_numpy()
    profit = Estimate.undefined("no gain and loss are stated")
    if "profit" in scored:
        profit = _mean_profit(scored["profit"] * approved, weights)
    return {
        **counts,
        "approval_rate": share(decisions == "approve", weights_of(everyone)),
        "referral_rate": share(decisions == "refer", weights_of(everyone)),
        "bad_rate": bad_rate(scored["bad"].to_numpy()[approved] == 1, weights[approved], "nobody is approved"),
        "profit": profit,
    }


def _mean_profit(profits: pd.Series, weights: Floats | DrawnWeights) -> Estimate:
    loans = np.asarray(weights)
    scaled = profits * loans / loans.mean()
    if not isinstance(weights, DrawnWeights):
        return Estimate.normal(scaled.mean(), scaled.sem())
    return Estimate.normal(scaled.mean(), variance_of_mean(profits.to_numpy(), weights) ** 0.5)


def by_group(scored: pd.DataFrame, groups: pd.Series) -> pd.DataFrame:
    """Errors and approvals for each group of judged loans. `groups` is by the portfolio's rows."""
    declined = (scored["decision"] != "approve").to_numpy()
    outcomes, pds, weights = scored["bad"].to_numpy(), scored["pd"].to_numpy(), weights_of(scored)
    return subgroups(outcomes, pds, groups.iloc[scored.index], declined, weights if np.ptp(weights) else None)


def by_group_with_refused(scored: pd.DataFrame, refused: pd.DataFrame, groups: pd.Series) -> pd.DataFrame:
    """As `by_group`. The refused count in the approval rates, and in nothing that takes an outcome."""
    # Their outcome here only fills the column: without a PD they are left out, and approvals do not read it.
    everyone = pd.concat([scored, refused.assign(bad=0)])
    of_loans = by_group(everyone.assign(pd=scored["pd"]), groups)
    of_all = by_group(everyone, groups)
    of_loans.insert(2, "refused", of_all["n"] - of_loans["n"])
    return of_loans.assign(**of_all[["approval_rate", "parity_gap", "impact_ratio"]])


def policy_verdict(policy: Policy, found: dict[str, Any]) -> Message:
    """Say what the policy does. `found` is the `outcome` of the test rows."""
    if policy.cutoff is None:
        return Message("no-cutoff-chosen")
    rates = {"approval_rate": found["approval_rate"], "bad_rate": found["bad_rate"]}
    verdict = Message("policy", cutoff=policy.cutoff, n=found["n"], **rates)
    if "refused" in found:
        verdict = Message("policy-with-refused", refused=found["refused"], **verdict.params)
    return paragraph([verdict, *referred_range(policy)])


def referred_range(policy: Policy) -> list[Message]:
    """Says which PDs go to a person, if any do."""
    if policy.cutoff is None or not policy.refer_band:
        return []
    return [Message("referred-range", cutoff=policy.cutoff, end=policy.referral_limit)]


def how_it_was_chosen(policy: Policy) -> Message:
    """The cut-off's goal, and any correction of the PDs."""
    by_goal = {
        "fixed": Message("cutoff-stated", cutoff=policy.cutoff),
        "profit": Message("cutoff-for-profit", cutoff=policy.cutoff),
        "approval-rate": Message("cutoff-for-approvals", cutoff=policy.cutoff, value=policy.goal_value),
        "bad-rate": Message("cutoff-for-bad-rate", cutoff=policy.cutoff, value=policy.goal_value),
    }
    sentences = [Message("no-cutoff-chosen") if policy.cutoff is None else by_goal[policy.goal]]
    if policy.true_default_rate:
        sentences.append(Message("pds-corrected", rate=policy.true_default_rate))
    return paragraph(sentences)


def profit_assumptions(policy: Policy) -> Message:
    """What profit is worked out from."""
    if policy.break_even is None:
        return Message("profit-unstated")
    if policy.amount_column is None:
        return Message("profit-of-equal-loans", gain=policy.gain, loss=policy.loss)
    return Message("profit-of-amounts", gain=policy.gain, loss=policy.loss, column=policy.amount_column)
