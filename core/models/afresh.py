"""A stored model's expressions, parsed again. Anyone may have written the terms in a file, so none of them is used."""

from creditbench.errors import InputError
from creditbench.models.inputs import InputRules
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.expressions.scope import Scope
from creditbench.portfolio.expressions.terms import TermKind, blank
from creditbench.portfolio.sample.target import OutcomeRule


def parsed_afresh(rules: InputRules) -> InputRules:
    """Work the terms of the derived columns and of the outcome out from their expressions."""
    columns = [column for column in rules.columns if not (column.term or column.expression)]
    for column in rules.columns:
        if column.term or column.expression:
            columns.append(_derived(column, Scope(columns, rules.spellings), column.name in rules.seen))
    target = rules.target
    if target and target.rule:
        target = target.replace(rule=_outcome(target.rule, Scope(columns, rules.spellings)))
    return rules.replace(columns=columns, target=target)


def _derived(column: Column, scope: Scope, is_needed: bool) -> Column:
    kind: TermKind = "number" if column.kind == "number" else "text"
    try:
        term = scope.as_trained(column.expression, f"the derived column {column.name!r}", column.term)
    except InputError:
        if is_needed:
            raise
        # A model keeps no categories of the columns that it does not need, and an expression may depend on them.
        term = blank(kind)
    if term.kind != kind:
        raise InputError(f"This model is damaged: the expression of {column.name!r} gives no {column.kind}.")
    return column.replace(term=term)


def _outcome(rule: OutcomeRule, scope: Scope) -> OutcomeRule:
    is_bad = scope.as_trained(rule.bad_when, "the definition of bad", rule.is_bad, wanted=True)
    good_when = rule.good_when or rule.bad_when
    is_good = scope.as_trained(good_when, "the definition of good", rule.is_good, wanted=bool(rule.good_when))
    return rule.replace(is_bad=is_bad, is_good=is_good)
