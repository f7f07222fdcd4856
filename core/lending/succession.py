"""What differs between one version of a model and the next."""

from collections.abc import Collection

from creditbench.errors import InputError
from creditbench.lending.policy import Policy
from creditbench.lending.rules import Rule
from creditbench.lending.version import VersionDocument
from creditbench.messages import Message, listing


def differences(last: VersionDocument, new: VersionDocument) -> list[Message]:
    """List what differs in the model, and in all of the policy that bears on a decision, a reason or an offer."""
    before, after = _facts(last), _facts(new)
    found = [
        Message("differs", what=what, old=old, new=after[what]) for what, old in before.items() if old != after[what]
    ]
    if last.policy.reasons != new.policy.reasons:
        found.append(Message("wordings-differ"))
    if gone := [name for name in last.benchmark if name not in new.benchmark]:
        found.append(Message("columns-dropped", columns=gone))
    if added := [name for name in new.benchmark if name not in last.benchmark]:
        found.append(Message("columns-added", columns=added))
    return found + _rule_differences(last.policy, new.policy)


def dropped_rules(last: Policy, new: Policy) -> list[Rule]:
    """The last policy's rules that have no successor. A knock-out rule that now only refers is one of them."""
    return [rule for rule in last.rules if _counterpart(rule, new) is None]


def check_rules_kept(model: str, last: Policy, new: Policy, may_drop: Collection[str]) -> None:
    """Raise unless `may_drop` has the reasons of exactly those rules of the version `model` that the new one lacks."""
    dropped = dropped_rules(last, new)
    if unasked := [rule for rule in dropped if rule.reason not in may_drop]:
        rules = [Message("stated-rule", **rule.stated) for rule in unasked]
        raise InputError(str(Message("rules-would-be-dropped", model=model, rules=rules)))
    if stray := [reason for reason in may_drop if reason not in [rule.reason for rule in dropped]]:
        raise InputError(f"{listing(stray)} is not among the rules that {model} has and this policy lacks.")


def _facts(version: VersionDocument) -> dict[str, str]:
    policy = version.policy
    return {
        "scorer": version.scorer,
        "run": version.origin.run,
        "text encoder": version.inputs.encoder or "none",
        "cut-off": _percent(policy.cutoff),
        "referral limit": _percent(policy.referral_limit),
        "true default rate": _percent(policy.true_default_rate),
        "master scale": ", ".join(f"{grade}={highest:g}" for grade, highest in policy.grades.items()),
        "loss given default": _percent(policy.lgd),
        "cost of funds": _percent(policy.cost_of_funds),
        "running cost": _percent(policy.running_cost),
        "PD's horizon in months": str(policy.pd_months or "not stated"),
        "list of rates": _by_grade(policy, {grade: _percent(rate) for grade, rate in policy.rates.items()}),
        "list of limits": _by_grade(policy, {grade: f"{limit:.15g}" for grade, limit in policy.limits.items()}),
        "column of the amount that offers are made on": policy.offered_column or "none",
    }


def _by_grade(policy: Policy, written: dict[str, str]) -> str:
    return ", ".join(f"{grade}={written[grade]}" for grade in policy.grades if grade in written) or "none"


def _percent(share: float | None) -> str:
    return "none" if share is None else f"{100 * share:g}%"


def _rule_differences(last: Policy, new: Policy) -> list[Message]:
    found = [Message("rule-dropped", **rule.stated) for rule in dropped_rules(last, new)]
    for rule in new.rules:
        if (earlier := _counterpart(rule, last)) is None:
            found.append(Message("rule-added", **rule.stated))
        elif earlier.stated != rule.stated:
            old, now = (Message("stated-rule", **each.stated) for each in (earlier, rule))
            found.append(Message("rule-changed", old=old, new=now))
    return found


def _counterpart(rule: Rule, policy: Policy) -> Rule | None:
    """The policy's rule of the same action that has the same reason, or else the same expression."""
    alike = [other for other in policy.rules if other.action == rule.action]
    same_reason = [other for other in alike if other.reason == rule.reason]
    same_expression = [other for other in alike if other.expression == rule.expression]
    return next(iter(same_reason + same_expression), None)
