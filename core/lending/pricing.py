"""The rate at which each grade breaks even, and what a policy's offers amount to on judged loans.

A rate is for a year, and a PD is for its own number of `months`. Break-even rates and margins are therefore those of
one year, in which the whole amount is outstanding and a loan that defaults pays no interest.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from creditbench.lending.offers import grades_without_terms
from creditbench.lending.policy import Policy
from creditbench.lending.small_groups import pooled
from creditbench.lending.strategy import weights_of
from creditbench.messages import Message
from creditbench.metrics.estimate import Benchmark, Estimate, Floats, Weights, difference, share, variance_of_mean
from creditbench.metrics.fairness import SMALL_GROUP
from creditbench.metrics.grades import grades_of

_ALL_GRADES = "All"
# Rates are shown to a hundredth of a point, and one that looks equal to its break-even rate is not below it.
_ROUNDING = 0.00005


def yearly_pd(pds: Any, months: int) -> Any:
    """The chance of a default within a year, if each month is as risky as any other.

    >>> round(yearly_pd(0.19, 24), 6)
    0.1
    """
    return 1 - (1 - pds) ** (12 / months)


def unstated_costs(policy: Policy) -> list[Message]:
    """Name those figures that a break-even rate and a margin need, and the policy lacks."""
    figures = [
        (Message("unstated-lgd"), policy.lgd),
        (Message("unstated-cost-of-funds"), policy.cost_of_funds),
        (Message("unstated-running-cost"), policy.running_cost),
    ]
    return [name for name, value in figures if value is None]


def _stated_costs(policy: Policy, in_a_year: Any) -> Any:
    """A year's costs and expected loss as a share of the amount, at these yearly PDs. What is unstated is left out."""
    return (policy.cost_of_funds or 0) + (policy.running_cost or 0) + in_a_year * (policy.lgd or 0)


def break_even_table(policy: Policy, training: pd.DataFrame, months: int) -> pd.DataFrame:
    """Each grade's break-even rate, beside the rate and the limit that the lender has set.

    A grade's PD is the mean of the `training` loans in it that are below the cut-off, or of all in it if none is.
    A grade that has no loan takes its highest PD.
    """
    grades, rows = grades_of(training["pd"].to_numpy(float), policy.grades), []
    for grade, highest in policy.grades.items():
        own = training[grades == grade]
        if (approvable := own["pd"] < policy.approves_below).any():
            own = own[approvable]
        mean_pd = float(np.average(own["pd"], weights=own["weight"])) if len(own) else highest
        in_a_year, break_even = yearly_pd(mean_pd, months), math.nan
        if in_a_year < 1 and not unstated_costs(policy):
            break_even = _stated_costs(policy, in_a_year) / (1 - in_a_year)
        risk = {"grade": grade, "pd_up_to": highest, "n": len(own), "mean_pd": mean_pd, "yearly_pd": in_a_year}
        terms = {"rate": policy.rates.get(grade, math.nan), "limit": policy.limits.get(grade, math.nan)}
        rows.append(risk | {"break_even_rate": break_even} | terms)
    return pd.DataFrame(rows)


def pricing_cautions(policy: Policy, break_even: pd.DataFrame) -> list[Message]:
    """Whatever speaks against the terms. `break_even` is the `break_even_table`."""
    cautions = []
    lowest_pds = dict(zip(policy.grades, [0.0, *policy.grades.values()], strict=False))
    for row in break_even.itertuples():
        if lowest_pds[row.grade] >= policy.declines_from:
            continue
        if row.rate < row.break_even_rate - _ROUNDING:
            cautions.append(Message("below-break-even", grade=row.grade, rate=row.rate, even=row.break_even_rate))
        elif (row.rate + _ROUNDING) * (1 - row.yearly_pd) < _stated_costs(policy, row.yearly_pd):
            cautions.append(Message("below-stated-costs", grade=row.grade, rate=row.rate))
    if open_grades := [grade for grade in grades_without_terms(policy) if lowest_pds[grade] < policy.approves_below]:
        cautions.append(Message("grades-without-terms", grades=open_grades))
    if policy.lgd is not None and policy.loss is not None and not math.isclose(policy.lgd, policy.loss):
        cautions.append(Message("lgd-is-not-loss", lgd=policy.lgd, loss=policy.loss))
    if policy.lgd is not None and not policy.amount_column:
        cautions.append(Message("loss-without-amount"))
    return cautions


def offers_by_grade(policy: Policy, tested: pd.DataFrame, months: int, fewest: int = 1) -> pd.DataFrame:
    """The totals of those judged loans that get an offer: a row for each grade, and a last one for them all.

    `n` and `counter_offers` count rows, and the sums follow the weights. A sum that lacks one of its terms is NaN.
    A grade with under `fewest` offers shares a row with its neighbour.
    """
    offered = tested[tested["decision"] == "approve"]
    if offered.empty:
        return pd.DataFrame()
    in_a_year = yearly_pd(offered["pd"], months)
    margins = offered["rate"] * (1 - in_a_year) - _stated_costs(policy, in_a_year)
    offered = offered.assign(margin=math.nan if unstated_costs(policy) else margins * offered["amount_offered"])
    offered = offered.sort_values("pd")
    positions = offered["grade"].map(list(policy.grades).index).to_numpy(float)
    parts = [(", ".join(own["grade"].unique()), own) for _, own in offered.groupby(pooled(positions, fewest))]
    return pd.DataFrame({"grade": grades} | _totals(own) for grades, own in [*parts, (_ALL_GRADES, offered)])


def _totals(offered: pd.DataFrame) -> dict[str, Any]:
    sums = {name: float(offered[name] @ offered["weight"]) for name in ("amount_offered", "expected_loss", "margin")}
    return {
        "n": len(offered),
        "counter_offers": int(offered["countered"].sum()),
        "mean_pd": float(np.average(offered["pd"], weights=offered["weight"])),
        "mean_rate": float(np.average(offered["rate"], weights=offered["weight"])),
        **sums,
    }


def offers_by_group(policy: Policy, tested: pd.DataFrame, groupings: Mapping[str, pd.Series]) -> pd.DataFrame:
    """The rates and the counter-offers of each group's members who get an offer. Groups are by the portfolio's rows.

    A gap is against the group with the most offers.
    """
    is_offered, weights = (tested["decision"] == "approve").to_numpy(), weights_of(tested)
    rates, countered = tested["rate"].to_numpy(), tested["countered"].to_numpy()
    rows = []
    for column, groups in groupings.items():
        own_groups = groups.iloc[tested.index].cat.remove_unused_categories()
        members = {group: is_offered & (own_groups == group).to_numpy() for group in own_groups.cat.categories}
        counts = {group: int(own.sum()) for group, own in members.items()}
        largest = max(counts, key=counts.__getitem__)
        for group, own in members.items():
            row = {"column": column, "group": group, "n": counts[group], "few_offers": counts[group] < SMALL_GROUP}
            if policy.rates:
                row["mean_rate"] = _mean_rate(rates[own], weights[own])
                gap = difference(row["mean_rate"], _mean_rate(rates[members[largest]], weights[members[largest]]))
                row["rate_gap"] = Estimate.undefined(Benchmark.GROUP) if group == largest else gap
            if policy.limits:
                row["counter_offer_rate"] = share(countered[own], weights[own], "nobody gets an offer")
            rows.append(row)
    return pd.DataFrame(rows)


def _mean_rate(rates: Floats, weights: Weights) -> Estimate:
    if not len(rates):
        return Estimate.undefined("nobody gets an offer")
    mean = float(np.average(rates, weights=weights))
    if not np.ptp(rates):
        # Rates that happen to be all alike say nothing of how far the next applicant's may be.
        return Estimate(mean)
    variance = variance_of_mean(rates, weights) * len(rates) / (len(rates) - 1)
    return Estimate.normal(mean, math.sqrt(variance), lowest=0)
