"""`principal_reasons` as steps, for a card that runs in another system.

A bin always falls short of those just approved by the same amount. So all bins are ranked once, here, and a target
only has to pick an applicant's highest ranks.
"""

import numpy as np

from creditbench.binning.card import CardFactor, PointsCard
from creditbench.exports.program import Steps, lookup
from creditbench.exports.scoring import Values, bin_of
from creditbench.lending import reasons
from creditbench.lending.policy import Policy
from creditbench.lending.reasons import MOST_REASONS, Reason
from creditbench.models.credit_model import CreditModel
from creditbench.portfolio.expressions.terms import Term, case, constant, number, truth


class CardReasons:
    """`table` lists every reason that can be given, after an empty one."""

    def __init__(self, steps: Steps, model: CreditModel, policy: Policy, card: PointsCard) -> None:
        self._steps = steps
        self._policy = policy
        self._card = card
        self._ranked = _ranked_bins(model, policy, card)
        names = [factor.name for factor in card.factors]
        columns = dict(zip(names, reasons.worded_columns(model, policy, names), strict=True))
        self.table = [Reason("", "")]
        for _, factor, position in self._ranked:
            column, wording = columns[factor.name]
            label = factor.bins.labels[position]
            if position == factor.bins.blank:
                label = reasons.value_in_a_reason(column, None)
            elif column.kind == "text":
                label = reasons.value_in_a_reason(column, label)
            self.table.append(reasons.worded(wording, label))
        self.table += [reasons.no_single_reason(), *(reasons.rule_reason(policy, rule) for rule in policy.rules)]

    def positions(self, values: Values, passed_over: Values, pd: Term, declining_rule: Term) -> list[Term]:
        """Each of an applicant's reasons, as its position in `table`. `declining_rule` counts from 1, or is 0.

        `passed_over` has a truth for each column, as in `reasons.reasons`.
        """
        steps, no_single_reason = self._steps, len(self._ranked) + 1
        weightiest = self._weightiest(values, passed_over)
        sizes = [size for size, _, _ in self._ranked]
        least = [1, *(np.searchsorted(sizes, [reasons.smallest_named(size) for size in sizes]) + 1)]
        lowest_named = steps.named("rank", lookup(weightiest[0], least))
        own = []
        for place, rank in enumerate(weightiest):
            is_owed_none = truth("lt", pd, self._policy.approves_below)
            tests = [(is_owed_none, constant(0)), (truth("ge", rank, lowest_named), rank)]
            own.append(steps.named("reason", case(tests, 0 if place else no_single_reason)))
        if not self._policy.rules:
            return own
        after_a_rule = [number("add", declining_rule, no_single_reason), *own]
        is_declined = truth("gt", declining_rule, 0)
        return [steps.named("reason", case([(is_declined, b)], a)) for a, b in zip(own, after_a_rule, strict=False)]

    def _weightiest(self, values: Values, passed_over: Values) -> list[Term]:
        """The applicant's highest ranks, in order. Where there are no more, they are 0."""
        steps, ranks = self._steps, []
        rank_of = {(factor.name, position): rank for rank, (_, factor, position) in enumerate(self._ranked, 1)}
        for factor in self._card.factors:
            by_bin = [rank_of.get((factor.name, position), 0) for position in range(len(factor.bins))]
            own_bin = bin_of(steps, factor.bins, values[factor.name], factor.name)
            rank = case([(passed_over[factor.name], 0)], lookup(own_bin, by_bin))
            ranks.append(steps.named("rank", rank, factor.name))
        found = [steps.named("rank", steps.folded("greatest", ranks))]
        while len(found) < MOST_REASONS:
            lower = [case([(truth("lt", rank, found[-1]), rank)], 0) for rank in ranks]
            found.append(steps.named("rank", steps.folded("greatest", lower)))
        return found


def _ranked_bins(model: CreditModel, policy: Policy, card: PointsCard) -> list[tuple[float, CardFactor, int]]:
    """Each bin that can be a reason, with its shortfall. The weightiest is last, and of equals the first column."""
    shortfalls = reasons.bin_shortfalls(model, policy, card)
    found = [
        (float(size), -shortfalls.columns.get_loc(factor.name), position, factor)
        for factor in card.factors
        for position, size in enumerate(shortfalls[factor.name][: len(factor.bins)])
        if size >= reasons.smallest_named(0)
    ]
    return [(size, factor, position) for size, _, position, factor in sorted(found, key=lambda each: each[:3])]
