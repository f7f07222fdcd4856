"""A policy on its way from one run to a later one."""

from typing import Self

from creditbench.errors import InputError
from creditbench.lending.offers import with_amount_among
from creditbench.lending.policy import Policy
from creditbench.lending.rules import Rule, StatedRule
from creditbench.options import Options
from creditbench.portfolio.expressions.scope import Scope
from creditbench.portfolio.values.text import require_name


class CarriedPolicy(Options):
    """Its rules travel as text, and are read afresh against the later run's columns."""

    run: str
    """Where it comes from."""
    settings: Policy
    rules: tuple[StatedRule, ...]

    @classmethod
    def of(cls, run: str, policy: Policy) -> Self:
        """Take the policy of that run, with its rules as text."""
        return cls(run=run, settings=policy.replace(rules=()), rules=[rule.stated for rule in policy.rules])

    def policy(self, scope: Scope) -> Policy:
        """The whole policy, with the same cut-off. Raises if the columns lack one that it reads."""
        try:
            rules = [Rule.of(rule.action, rule.reason, rule.expression, scope) for rule in self.rules]
            if self.settings.amount_column:
                numbers = [column.name for column in scope.columns if column.kind == "number"]
                require_name(self.settings.amount_column, numbers, "amount column")
            return with_amount_among(self.settings, scope.columns).replace(rules=rules)
        except InputError as error:
            raise InputError(
                f"The policy of the run {self.run} cannot be carried to these loans. {error} Supply what it needs, or "
                "change that policy and start from it again."
            ) from None
