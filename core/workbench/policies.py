"""Changing a model's policy, as the command line, Python and the app state the changes."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from creditbench.errors import InputError
from creditbench.lending.policy import Policy, Wording
from creditbench.lending.rules import Action, Rule
from creditbench.messages import Message
from creditbench.metrics.grades import GRADES
from creditbench.options import Flat, as_texts, given, take
from creditbench.portfolio.sample.design import by_name
from creditbench.portfolio.values.text import require_name
from creditbench.studies.heritage import rule_scope
from creditbench.workbench.cutoffs import loans, with_cutoff
from creditbench.workbench.model import Model

_RULE_OPTIONS: dict[str, Action] = {"decline_when": "decline", "refer_when": "refer"}
_WORDING_OPTIONS = {"reason": "text", "reason_code": "code"}


def proposed_policy(model: Model, changes: Flat) -> Policy:
    """The model's policy with these changes, and no other.

    Its cut-off moves only if they name one, a goal, or a gain and a loss.
    """
    fields, policy = dict(changes), model.policy
    fields["cutoff"] = given(changes).get("cutoff", policy.cutoff)
    if "grades" in fields:
        fields["grades"] = _scale(fields["grades"])
    fields["rules"] = _rules(model, policy.rules, take(fields, _RULE_OPTIONS))
    fields["reasons"] = _wordings(model, policy.reasons, take(fields, _WORDING_OPTIONS))
    goal = _goal_asked_for(policy, given(changes))
    if goal not in (None, policy.goal):
        fields = {"goal_value": None} | fields
    policy = policy.replace(**fields | {"goal": goal or policy.goal})
    if goal not in (None, "fixed"):
        policy = with_cutoff(model, policy)
    elif goal and policy.cutoff is None:
        raise InputError("A fixed cut-off needs its PD (--cutoff).")
    return _with_referral_limit(policy, changes)


def _goal_asked_for(policy: Policy, named: Flat) -> object:
    """What the request asks the cut-off to be set by. None if it does not ask for a cut-off."""
    goal = named.get("goal")
    if "cutoff" in named:
        if goal not in (None, "fixed") or "goal_value" in named:
            raise InputError("Name either a cut-off or a goal, and not both.")
        return "fixed"
    if "goal_value" in named:
        goal = goal or policy.goal
        if goal in ("fixed", "profit"):
            raise InputError("A goal's value needs the goal approval-rate or bad-rate (--goal).")
    follows_profit = policy.cutoff is None or policy.goal == "profit"
    if goal is None and follows_profit and "gain" in named and "loss" in named:
        return "profit"
    return goal


def _with_referral_limit(policy: Policy, changes: Flat) -> Policy:
    """A refer band keeps what was stated of it: its width, or else its end."""
    if "refer_band" in changes:
        if changes.get("refer_up_to") is not None:
            raise InputError("Name either the refer band's width or its end, and not both.")
        return policy.replace(refer_up_to=None)
    if policy.refer_up_to is None or policy.cutoff is None:
        return policy.replace(refer_band=0) if "refer_up_to" in changes else policy
    if policy.refer_up_to < policy.cutoff:
        raise InputError(
            f"PDs below the cut-off of {policy.cutoff:.1%} are approved, so referrals must end above it, and not at "
            f"{policy.refer_up_to:.1%}. Name another end (--refer-up-to)."
        )
    return policy.replace(refer_band=round(policy.refer_up_to - policy.cutoff, 10))


def adopt_policy(model: Model, changes: Flat) -> Policy:
    """Store the `proposed_policy`, if it can be applied."""
    policy = proposed_policy(model, changes)
    if model.study.loans.schema.target:
        loans(model, policy, "test")
    model.save_policy(policy)
    return policy


def rule_warnings(model: Model, policy: Policy) -> list[Message]:
    """About a stored rule that is refused, or one that reads a protected column or names a category no loan has."""
    scope = rule_scope(model.study.loans)
    warnings = []
    protected = {column.name for column in model.study.loans.schema.protected}
    for rule in policy.rules:
        if rule.afresh(scope).fault:
            warnings.append(rule.when_unknown)
        for name in protected.intersection(rule.holds.columns()):
            warnings.append(Message("rule-on-protected", reason=rule.reason, column=name))
    return warnings + scope.warnings


def _pairs(value: object) -> dict[str, str]:
    """From a mapping or from texts of the form NAME=VALUE. The word `none` gives no pairs."""
    if [text.lower() for text in as_texts(value)] == ["none"]:
        return {}
    try:
        return by_name(value)
    except ValueError as error:
        raise InputError(str(error)) from None


def _scale(value: Any) -> Mapping[str, Any]:
    """From a mapping, or from texts such as `A=5%, B=0,15, C=1`. The word `none` gives the usual grades."""
    if isinstance(value, Mapping):
        return value
    text = ",".join(as_texts(value)).strip(" ,;")
    if text.lower() == "none":
        return GRADES
    scale = {}
    # Only a comma before a name parts two grades. Any other is a decimal mark.
    for grade in re.split(r"[,;](?=[^,;=]*=)", text):
        name, sign, highest = map(str.strip, grade.partition("="))
        if not sign:
            raise InputError(f"{name!r} is no grade. Write each with its highest PD, as in A=5%, B=15%, C=100%.")
        if name in scale:
            raise InputError(f"The grade {name!r} is named twice.")
        scale[name] = highest
    return scale


def _rules(model: Model, rules: Sequence[Rule], stated: Flat) -> list[Rule]:
    """The rules that are stated for an action take the place of all its earlier ones."""
    # A stored rule that is refused must not stand in the way of removing another.
    held = {(rule.action, rule.reason, rule.expression): rule for rule in rules}
    found: list[Rule] = []
    for option, action in _RULE_OPTIONS.items():
        if option in stated:
            for reason, expression in _pairs(stated[option]).items():
                rule = held.get((action, reason, expression))
                found.append(rule or Rule.of(action, reason, expression, rule_scope(model.study.loans)))
        else:
            found += [rule for rule in rules if rule.action == action]
    return found


def _wordings(model: Model, wordings: Mapping[str, Wording], stated: Flat) -> dict[str, Wording]:
    found = dict(wordings)
    for option, value in stated.items():
        field, pairs = _WORDING_OPTIONS[option], _pairs(value)
        if not pairs:
            found = {name: wording.replace(**{field: ""}) for name, wording in found.items()}
        for written, text in pairs.items():
            name = require_name(written, model.credit_model.estimator.needed_columns, "scored column")
            found[name] = found.get(name, Wording()).replace(**{field: text})
    return {name: wording for name, wording in found.items() if wording != Wording()}
