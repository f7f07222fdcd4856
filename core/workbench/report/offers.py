"""The report's parts on offers. A policy that makes none has none of them."""

from creditbench.lending.report import Note, Table
from creditbench.messages import Message
from creditbench.portfolio.rare_values import FEWEST_SHARING
from creditbench.workbench.report.subject import Parts, Subject


def totals(subject: Subject) -> Parts:
    """What the offers amount to on the test rows, in a sentence or two."""
    if pricing := subject.pricing:
        has_a_few = len(pricing.by_grade) and pricing.by_grade["n"].iloc[-1] < FEWEST_SHARING
        yield Message("offers-withheld", fewest=FEWEST_SHARING) if has_a_few else pricing.verdict


def terms(subject: Subject) -> Parts:
    """Each grade's terms beside its break-even rate, and its totals on the test rows."""
    if not (pricing := subject.pricing):
        return
    yield Note.of("Offers", "heading")
    yield Table.of("Rates and limits, and break-even rates on the training rows", pricing.break_even, whole=True)
    yield pricing.assumptions
    yield from pricing.cautions
    yield from totals(subject)
    if len(by_grade := pricing.by_grade):
        shown = by_grade[by_grade["n"] >= FEWEST_SHARING]
        yield Table.of("Expected loss and margin by grade, on the test rows", shown, whole=True)


def by_group(subject: Subject) -> Parts:
    """The rates and the counter-offers that each protected group gets."""
    if not (pricing := subject.pricing) or pricing.by_group.empty:
        return
    shown = pricing.by_group[pricing.by_group["n"] >= FEWEST_SHARING]
    yield Table.of("What each group is offered, on the test rows", shown, whole=True)
    if withheld := len(pricing.by_group) - len(shown):
        yield Message("offered-groups-withheld", groups=withheld, fewest=FEWEST_SHARING)
