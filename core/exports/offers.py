"""`lending/offers.py` as steps."""

from creditbench.exports.program import Steps, mapped
from creditbench.lending.offers import OFFER_COLUMNS, grades_without_terms
from creditbench.lending.policy import COUNTER_OFFER, Policy
from creditbench.messages import Message
from creditbench.portfolio.expressions.terms import Term, blank, case, first_filled, number, only_if, truth


def with_offer(steps: Steps, policy: Policy, results: dict[str, Term], asked: Term) -> dict[str, Term]:
    """Add the offer's columns, with the decision and the flag that it leads to. `flag` is a `first_filled` of flags."""
    grade, decided = steps.named("grade", results["grade"]), steps.named("decision", results["decision"])
    rate = steps.named("rate", mapped(grade, policy.rates, "number"))
    limit = steps.named("limit", mapped(grade, policy.lending_limits, "number"))
    amount = steps.named("asked", only_if("gt", asked, 0))
    fault = _first_fault(steps, policy, grade, amount)
    is_over_the_limit, is_declined = truth("gt", amount, limit), truth("eq", decided, "decline")
    if policy.limits:
        amount = steps.named("amount", case([(is_over_the_limit, limit), (truth("is_filled", limit), amount)], blank()))
    loss = blank()
    if policy.lgd is not None:
        loss = number("multiply", number("multiply", results["pd"], policy.lgd), amount)
    decisions: list[tuple[Term, Term | str]] = [
        (truth("ne", decided, "approve"), decided),
        (truth("is_filled", fault), "refer"),
        (is_over_the_limit, COUNTER_OFFER),
    ]
    changed = {
        "decision": case(decisions, "approve"),
        "flag": first_filled(*results["flag"].parts, steps.named("flag", case([(is_declined, blank("text"))], fault))),
    }
    figures = zip(OFFER_COLUMNS, (rate, limit, amount, loss), strict=True)
    return results | changed | {name: case([(is_declined, blank())], figure) for name, figure in figures}


def _first_fault(steps: Steps, policy: Policy, grade: Term, amount: Term) -> Term:
    """A step for the first of `offer_faults` in words, which is blank if there is none."""
    faults = [mapped(grade, {name: str(flag) for name, flag in grades_without_terms(policy).items()}, "text")]
    if policy.offered_column:
        no_amount = str(Message("no-amount", column=policy.offered_column))
        faults.append(case([(truth("is_blank", amount), no_amount)], blank("text")))
    return steps.named("flag", first_filled(*(steps.named("flag", fault) for fault in faults)))
