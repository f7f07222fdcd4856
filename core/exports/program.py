"""The whole path from an applicant's raw values to the decision, as named steps.

A step is a term of `portfolio/expressions/terms.py`, or one of the few more that are built here. Each target
translates these operations, and knows nothing of models or policies. A step that reads an input column needs no
other step.
"""

import math
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from creditbench.binning.card import PointsCard
from creditbench.errors import InputError
from creditbench.messages import Message
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.expressions.terms import Term, TermKind, blank, case, constant, truth

# Every target limits the size of one expression.
_MOST_OPERANDS = 20


@dataclass(frozen=True)
class Step:
    """A number or a text. Its `name` is plain ASCII, and `about` is the analyst's column or rule that it concerns."""

    name: str
    term: Term
    about: str = ""

    @property
    def needs(self) -> set[str]:
        """The names of the steps that it reads."""
        return {part.value for part in self.term.walk() if part.operation == "step"}


@dataclass
class Steps:
    """Gathers steps in an order in which they can be worked out. An equal step is made only once."""

    steps: list[Step] = field(default_factory=list)
    _known: dict[Term, Term] = field(default_factory=dict)
    _names: set[str] = field(default_factory=set)

    def named(self, kind_of_step: str, term: Term, about: str = "") -> Term:
        """A reference to a step that holds the term. Every term of a program passes through here, and is checked."""
        if term.kind == "truth":
            # A step holds a number or a text, so a truth is kept as 1 or 0.
            return truth("eq", self.named(kind_of_step, case([(term, 1)], 0), about), 1)
        if not all(_is_sound(part, self._names) for part in term.walk()):
            raise InputError("This model is damaged: its workings hold something that is no number, text or step.")
        if term.operation == "step":
            return term
        reference = Term("step", term.kind, value=f"{kind_of_step}_{len(self.steps) + 1}")
        if self._known.setdefault(term, reference) is reference:
            self.steps.append(Step(reference.value, term, about))
            self._names.add(reference.value)
        return self._known[term]

    def folded(self, operation: str, terms: Sequence[Term], empty: Term | float = 0) -> Term:
        """`add`, `greatest` or `coalesce` of any number of terms."""
        while len(terms) > _MOST_OPERANDS:
            chunks = [terms[start : start + _MOST_OPERANDS] for start in range(0, len(terms), _MOST_OPERANDS)]
            terms = [self.named("part", self.folded(operation, chunk)) for chunk in chunks]
        if len(terms) < 2:
            return next(iter(terms), constant(empty))
        return Term(operation, terms[0].kind, tuple(terms))

    def needed_for(self, results: Iterable[Term]) -> list[Step]:
        """The steps that these references depend on, in order."""
        wanted, kept = {result.value for result in results}, []
        for step in reversed(self.steps):
            if step.name in wanted:
                wanted |= step.needs
                kept.append(step)
        return kept[::-1]


@dataclass(frozen=True)
class Doubts:
    """References to the steps from which all of an applicant's flags follow. A test is 1 where it holds, and else 0."""

    is_misread: Term
    """A test of whether the app's reader might make something else of a value."""
    value_flags: list[tuple[Term, Message]]
    """A test for each flag about a value, in the order in which a batch gives them."""
    passed_over: dict[str, Term]
    """For each column, a test of whether it is no reason, because any other value would be declined too."""
    rule_flags: list[Term]
    """Each rule's flag in words, or a blank."""
    declining_rule: Term
    """The number of the first rule that declines, or 0."""

    @property
    def terms(self) -> list[Term]:
        """All of the references."""
        tests = [test for test, _ in self.value_flags]
        return [self.is_misread, *tests, *self.passed_over.values(), *self.rule_flags, self.declining_rule]


@dataclass(frozen=True)
class Program:
    """A model and its policy as steps. `outputs`, `values` and `bins` hold references to those steps."""

    name: str
    inputs: list[Column]
    steps: list[Step]
    outputs: dict[str, Term]
    card: PointsCard | None
    """If the model is nothing but a card. The outputs then have points and reasons."""
    values: dict[str, Term]
    """Each column's value once it is read or derived."""
    bins: dict[str, Term]
    """For each of a card's factors, the position of the applicant's bin. Only `Model.decide` asks for them."""
    doubts: Doubts | None = None
    notices: Sequence[Message] = ()
    """About any text whose score it takes."""

    @property
    def legend(self) -> list[str]:
        """What someone who installs it must know, a line for each thing."""
        lines = [
            f"Creditbench model {self.name}.",
            "Give numbers and dates typed, categories as the training file wrote them, and blanks as null.",
            "pd is the probability of the bad outcome. decision is approve, refer or decline. flag says why a person "
            "must look, or which rule applies.",
        ]
        lines += map(str, self.notices)
        if "amount_offered" in self.outputs:
            lines.append(
                "Lend amount_offered, at the yearly rate. decision is counter-offer where more than the limit was "
                "asked for. expected_loss is pd * loss given default * amount_offered. A decline has none of these."
            )
        lines += [f"In {column.name!r}, 13.5 means 13.5%." for column in self.inputs if column.written_unit == "%"]
        for number, factor in enumerate(self.card.factors if self.card else (), 1):
            lines.append(f"points_{number} is for {factor.name!r}.")
        return lines


def read(kind: TermKind, name: str) -> Term:
    """An input column as a number or as a text. It is blank if it cannot be read so."""
    return Term(f"read_{kind}", kind, value=name)


def range_of(value: Term, edges: Sequence[float]) -> Term:
    """How many of the rising edges a number, which is not blank, lies above."""
    if not edges:
        return constant(0)
    return Term("range", "number", (value,), tuple(map(float, edges)))


def lookup(position: Term, items: Sequence[float] | Sequence[str]) -> Term:
    """The item at a position, which counts from 0 and is never blank."""
    values = tuple(constant(item).value for item in items)
    if len(values) == 1:
        return constant(values[0])
    return Term("lookup", constant(values[0]).kind, (position,), values)


def mapped(text: Term, items: Mapping[str, float] | Mapping[str, str], kind: TermKind) -> Term:
    """The item for exactly this text, and else a blank."""
    if not items:
        return blank(kind)
    return Term("map", kind, (text,), tuple((key, constant(item).value) for key, item in items.items()))


def _is_sound(term: Term, steps: Container[str]) -> bool:
    """Whether it refers only to these steps, and holds only plain numbers and texts, each in its place.

    A target quotes each text, and writes a step's name and a number as they stand. So no text may pass for either.
    """
    match term.operation:
        case "step":
            return isinstance(term.value, str) and term.value in steps
        case "constant":
            return isinstance(term.value, str) if term.kind == "text" else _is_number(term.value)
        case "substring" | "range":
            return isinstance(term.value, tuple) and all(map(_is_number, term.value))
    return term.operation.isidentifier() and (term.value is None or _is_literal(term.value))


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)


def _is_literal(value: object) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_literal, value))
    return isinstance(value, str) or _is_number(value)
