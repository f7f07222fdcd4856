"""The lender's own rules, which decline or refer an applicant whatever the PD."""

from collections.abc import Sequence
from typing import Literal

import pandas as pd

from creditbench.errors import InputError
from creditbench.messages import Message
from creditbench.options import Options
from creditbench.portfolio.expressions.evaluation import Texts, evaluate
from creditbench.portfolio.expressions.scope import Scope
from creditbench.portfolio.expressions.terms import NEVER, Term
from creditbench.portfolio.sample.design import Marks

Action = Literal["decline", "refer"]


class StatedRule(Options):
    """A rule as the lender wrote it."""

    action: Action
    reason: str
    """What the applicant is told."""
    expression: str


class Rule(StatedRule):
    """Where a blank or an unreadable value leaves it neither true nor false, the applicant is referred."""

    holds: Term
    fails: Term
    fault: str = ""
    """Why its expression is refused, if a stored rule's is. It can then be checked for nobody."""

    @classmethod
    def of(cls, action: Action, reason: str, expression: str, scope: Scope) -> "Rule":
        """Parse a rule. Raises if the expression is faulty, or needs what nobody knows at application."""
        purpose = f"the rule {reason!r}"
        holds = scope.named_condition(reason, expression, purpose)
        fails = scope.condition(expression, purpose, wanted=False)
        for column in scope.columns:
            if column.name in holds.columns() and column.role in ("target", "outcome-adjacent"):
                raise InputError(f"The rule {reason!r} uses {column.name!r}, which is known only after lending.")
        return cls(action=action, reason=reason, expression=expression, holds=holds, fails=fails)

    def afresh(self, scope: Scope) -> "Rule":
        """Parse the rule again from its expression, since anyone may have written a stored rule's terms."""
        try:
            return Rule.of(self.action, self.reason, self.expression, scope)
        except InputError as error:
            return self.replace(holds=NEVER, fails=NEVER, fault=str(error))

    @property
    def stated(self) -> dict[str, str]:
        """The fields that the lender wrote."""
        return self.model_dump(include=set(StatedRule.model_fields))

    @property
    def when_it_holds(self) -> Message:
        """The flag of an applicant for whom it holds."""
        return Message("rule-applies", action=self.action, reason=self.reason)

    @property
    def when_unknown(self) -> Message:
        """The flag of an applicant for whom it is neither true nor false."""
        if self.fault:
            return Message("rule-refused", reason=self.reason, fault=self.fault)
        return Message("rule-unchecked", reason=self.reason)

    @property
    def when_unreadable(self) -> Message:
        """The flag of an applicant for whom it does not hold, but who has an unreadable value in its columns."""
        return Message("rule-unreadable", reason=self.reason)

    def check(self, X: pd.DataFrame) -> tuple[Marks, Marks]:
        """The rows for which it holds, and those for which it cannot be checked."""
        texts: Texts = {}
        holds, fails = (evaluate(term, X, texts).to_numpy() for term in (self.holds, self.fails))
        return holds, ~holds & ~fails


def rule_table(rules: Sequence[Rule]) -> pd.DataFrame:
    """A row for each rule, as the lender wrote it."""
    return pd.DataFrame([rule.stated for rule in rules], columns=list(StatedRule.model_fields), dtype="str")
