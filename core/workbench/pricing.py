"""A policy's rates and limits on its run's rows, for the command line, the app and the report alike."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from creditbench.lending import pricing
from creditbench.lending.policy import Policy
from creditbench.messages import Message, paragraph
from creditbench.studies.results.records import records
from creditbench.workbench.cutoffs import applicants_groups, can_choose, loans
from creditbench.workbench.model import Model

_A_YEAR = 12


@dataclass(frozen=True)
class Pricing:
    """`break_even` rests on training rows. The other tables rest on test rows, and are empty without offers."""

    break_even: pd.DataFrame
    by_grade: pd.DataFrame
    by_group: pd.DataFrame
    assumptions: Message
    cautions: list[Message]

    @classmethod
    def of(cls, model: Model, policy: Policy, fewest: int = 1) -> "Pricing":
        """Try a policy that `makes_offers` on the rows of the model's run. `fewest` is as in `offers_by_grade`."""
        months, horizon = _horizon(model, policy)
        training = pd.DataFrame({"pd": [], "weight": []})
        if can_choose(model):
            training = loans(model, policy, "train")
        break_even = pricing.break_even_table(policy, training, months)
        by_grade, by_group = pd.DataFrame(), pd.DataFrame()
        if model.study.loans.schema.target:
            tested = loans(model, policy, "test")
            by_grade = pricing.offers_by_grade(policy, tested, months, fewest)
            if len(by_grade) and (policy.rates or policy.limits):
                by_group = pricing.offers_by_group(policy, tested, applicants_groups(model.study.loans))
        assumptions = paragraph([_costs(policy), horizon, Message("pricing-formulas")])
        return cls(break_even, by_grade, by_group, assumptions, pricing.pricing_cautions(policy, break_even))

    @property
    def verdict(self) -> Message:
        """What the last row of `by_grade` says."""
        if self.by_grade.empty:
            return Message("no-offers-to-total")
        total = self.by_grade.iloc[-1]
        sums = [
            Message("offers-amount", value=total["amount_offered"]),
            Message("offers-expected-loss", value=total["expected_loss"]),
            Message("offers-margin", value=total["margin"]),
        ]
        counts = Message("offers-made", n=total["n"], countered=total["counter_offers"])
        return paragraph([counts, *(each for each in sums if not np.isnan(each.params["value"]))])

    def as_plain(self) -> dict[str, Any]:
        """Its sentences and its tables, as `cutoff` prints them."""
        tables = {"break_even": self.break_even, "by_grade": self.by_grade, "by_group": self.by_group}
        sentences = {"verdict": self.verdict, "assumptions": self.assumptions}
        return sentences | {name: records(table) for name, table in tables.items()}


def _horizon(model: Model, policy: Policy) -> tuple[int, Message]:
    """The months that a PD is taken to cover, and a sentence on where that number comes from."""
    if policy.pd_months:
        return policy.pd_months, Message("horizon-stated", months=policy.pd_months)
    if window := model.study.settings.split.window_months:
        return window, Message("horizon-of-the-window", months=window)
    return _A_YEAR, Message("horizon-assumed")


def _costs(policy: Policy) -> Message:
    if unstated := pricing.unstated_costs(policy):
        return Message("costs-unstated", missing=unstated)
    return Message("costs-stated", lgd=policy.lgd, funds=policy.cost_of_funds, running=policy.running_cost)
