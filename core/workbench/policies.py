"""Applying a change to a model's policy, and checking its rules."""

from collections.abc import Mapping, Sequence

import pandas as pd

from creditbench.errors import InputError
from creditbench.lending.cutoff_points import cutoff_at
from creditbench.lending.offers import with_amount_among
from creditbench.lending.policy import Policy, Wording
from creditbench.lending.policy_change import PolicyChange
from creditbench.lending.rules import Action, Rule, rule_table
from creditbench.messages import Message
from creditbench.portfolio.split_portfolio import SplitPortfolio
from creditbench.portfolio.values.text import require_name
from creditbench.studies.heritage import rule_scope
from creditbench.workbench.cutoffs import loans, with_cutoff
from creditbench.workbench.model import Model


def proposed_policy(model: Model, change: PolicyChange) -> Policy:
    """The model's policy with this change, and no other.

    Its cut-off moves only if the change names one, a goal, or a gain and a loss.
    """
    if change.cutoff_points is not None:
        change = change.model_copy(update={"cutoff": cutoff_at(model.credit_model, change.cutoff_points)})
    policy = model.policy
    goal = change.goal_asked_for(policy)
    if goal not in (None, policy.goal):
        policy = policy.replace(goal=goal, goal_value=None)
    policy = policy.replace(
        rules=_rules(policy.rules, change, model.study.loans),
        reasons=_wordings(policy.reasons, change, model.credit_model.estimator.needed_columns),
        **change.terms,
    )
    policy = with_amount_among(policy, model.study.loans.schema.columns)
    if goal not in (None, "fixed"):
        policy = with_cutoff(model, policy)
    elif goal and policy.cutoff is None:
        raise InputError("A fixed cut-off needs its PD (--cutoff) or its points (--cutoff-points).")
    return _with_referral_limit(policy, change)


def _with_referral_limit(policy: Policy, change: PolicyChange) -> Policy:
    """A refer band keeps what was stated of it: its width, or else its end."""
    if "refer_band" in change.terms:
        if change.refer_up_to is not None:
            raise InputError("Name either the refer band's width or its end, and not both.")
        return policy.replace(refer_up_to=None)
    if policy.refer_up_to is None or policy.cutoff is None:
        return policy.replace(refer_band=0) if "refer_up_to" in change.terms else policy
    if policy.refer_up_to < policy.cutoff:
        raise InputError(
            f"PDs below the cut-off of {policy.cutoff:.1%} are approved, so referrals must end above it, and not at "
            f"{policy.refer_up_to:.1%}. Name another end (--refer-up-to)."
        )
    return policy.replace(refer_band=round(policy.refer_up_to - policy.cutoff, 10))


def adopt_policy(model: Model, change: PolicyChange) -> Policy:
    """Store the `proposed_policy`, if it can be applied."""
    policy = proposed_policy(model, change)
    if model.study.loans.schema.target:
        loans(model, policy, "test")
    model.save_policy(policy)
    return policy


def rule_warnings(model: Model, policy: Policy) -> list[Message]:
    """Warn of a stored rule that is refused, or one that reads a protected column or names a category no loan has."""
    scope = rule_scope(model.study.loans)
    warnings = []
    protected = {column.name for column in model.study.loans.schema.protected}
    for rule in policy.rules:
        if rule.afresh(scope).fault:
            warnings.append(rule.when_unknown)
        for name in protected.intersection(rule.holds.columns()):
            warnings.append(Message("rule-on-protected", reason=rule.reason, column=name))
    return warnings + scope.warnings


def rule_counts(loans: SplitPortfolio, policy: Policy) -> pd.DataFrame:
    """Count the training rows that each rule has `caught` or a blank leaves `unchecked`. A slip catches none or all."""
    rows = loans.portfolio.table.iloc[loans.train if len(loans.train) else loans.reference]
    counts = []
    for rule in policy.rules:
        holds, is_unknown = rule.check(rows)
        counts.append((int(holds.sum()), int(is_unknown.sum()), len(rows)))
    return rule_table(policy.rules).join(pd.DataFrame(counts, columns=["caught", "unchecked", "training_rows"]))


def _rules(rules: Sequence[Rule], change: PolicyChange, portfolio: SplitPortfolio) -> list[Rule]:
    """The rules that are stated for an action take the place of all its earlier ones."""
    # A stored rule that is refused must not stand in the way of removing another.
    held = {(rule.action, rule.reason, rule.expression): rule for rule in rules}
    stated: dict[Action, dict[str, str] | None] = {"decline": change.decline_when, "refer": change.refer_when}
    found: list[Rule] = []
    for action, expressions in stated.items():
        if expressions is None:
            found += [rule for rule in rules if rule.action == action]
            continue
        for reason, expression in expressions.items():
            rule = held.get((action, reason, expression))
            found.append(rule or Rule.of(action, reason, expression, rule_scope(portfolio)))
    return found


def _wordings(wordings: Mapping[str, Wording], change: PolicyChange, columns: list[str]) -> dict[str, Wording]:
    found = dict(wordings)
    for field, texts in {"text": change.reason, "code": change.reason_code}.items():
        if texts is None:
            continue
        if not texts:
            found = {name: wording.replace(**{field: ""}) for name, wording in found.items()}
        for written, text in texts.items():
            name = require_name(written, columns, "scored column")
            found[name] = found.get(name, Wording()).replace(**{field: text})
    return {name: wording for name, wording in found.items() if wording != Wording()}
