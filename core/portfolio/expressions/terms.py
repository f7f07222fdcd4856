"""The few operations that every expression comes down to. Each export needs to translate only these.

A number or a text may be blank, and arithmetic on a blank gives a blank. A truth is never blank: a comparison with a
blank is false. No operation is applied outside its domain, because the builders below make such an operand blank.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

TermKind = Literal["number", "text", "truth"]
COMPARISONS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=", "ne": "<>"}
ARITHMETIC = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/"}
# These read a column of dates, whose name is their `value`. `days` counts from 1 January 1970.
DATE_PARTS = ("days", "year", "month")


@dataclass(frozen=True, slots=True)
class Term:
    """An operation on its `parts`. `value` holds a constant, a column's name, or a fixed setting of the operation."""

    operation: str
    kind: TermKind
    parts: tuple["Term", ...] = ()
    value: Any = None

    def __post_init__(self) -> None:
        # JSON has only lists, and a term must be the same once it has been stored.
        if isinstance(self.value, list):
            object.__setattr__(self, "value", tuple(self.value))

    def walk(self) -> Iterator["Term"]:
        """This term and all below it."""
        pending = [self]
        while pending:
            yield (term := pending.pop())
            pending += term.parts[::-1]

    def columns(self) -> list[str]:
        """The names that it reads, each once."""
        return list(dict.fromkeys(term.value for term in self.walk() if term.operation in ("column", *DATE_PARTS)))


def column(name: str, kind: TermKind = "number") -> Term:
    """A column's value."""
    return Term("column", kind, value=name)


def constant(value: "Term | float | str") -> Term:
    """A number or a text. A term passes through."""
    if isinstance(value, Term):
        return value
    if isinstance(value, str):
        return Term("constant", "text", value=value)
    return Term("constant", "number", value=float(value))


def blank(kind: TermKind = "number") -> Term:
    """No value."""
    return Term("blank", kind)


def number(operation: str, *parts: Term | float) -> Term:
    """`add`, `subtract`, `multiply`, `divide`, `power`, `abs`, `floor`, `sqrt`, `ln`, `exp` or `length`."""
    return Term(operation, "number", tuple(map(constant, parts)))


def truth(operation: str, *parts: Term | float | str, value: Any = None) -> Term:
    """A comparison, `is_blank` or `is_filled`; or with a `value`: `in`, `not_in`, `like` or `not_like`."""
    return Term(operation, "truth", tuple(map(constant, parts)), value)


def among(term: Term, values: Iterable[float | str], wanted: bool = True) -> Term:
    """Whether it is one of these values or, if not `wanted`, some other value."""
    values = tuple(values)
    if not values:
        return NEVER if wanted else truth("is_filled", term)
    return truth("in" if wanted else "not_in", term, value=values)


def all_of(*truths: Term) -> Term:
    """Whether all of these hold. It is true if there are none."""
    return truths[0] if len(truths) == 1 else Term("and", "truth", truths)


def any_of(*truths: Term) -> Term:
    """Whether any of these holds. It is false if there are none."""
    return truths[0] if len(truths) == 1 else Term("or", "truth", truths)


ALWAYS, NEVER = all_of(), any_of()


def case(branches: Iterable[tuple[Term, Term | float | str]], otherwise: Term | float | str) -> Term:
    """The value of the first branch whose truth holds. Its parts are each truth and its value, and then the rest."""
    otherwise = constant(otherwise)
    parts = [constant(part) for branch in branches for part in branch]
    if not parts:
        return otherwise
    rest = otherwise.parts if otherwise.operation == "case" else (otherwise,)
    return Term("case", otherwise.kind, (*parts, *rest))


def branches_of(term: Term) -> list[tuple[Term, Term]]:
    """The truths and values of a `case`, without its last part."""
    return list(zip(term.parts[:-1:2], term.parts[1::2], strict=True))


def first_filled(*parts: Term | float | str) -> Term:
    """SQL's COALESCE."""
    terms = tuple(map(constant, parts))
    return terms[0] if len(terms) == 1 else Term("coalesce", terms[0].kind, terms)


def fold(text: Term) -> Term:
    """A text as it is compared: `folded` in `values/text.py`."""
    while text.operation in ("lower", "upper", "trim"):
        (text,) = text.parts
    return Term("fold", "text", (text,))


def only_if(comparison: str, term: Term, bound: float) -> Term:
    """The number where it compares so with the bound, and else a blank."""
    return case([(truth(comparison, term, bound), term)], blank())


def blank_if(term: Term, listed: Sequence[float] | Sequence[str]) -> Term:
    """A blank in the place of each of these values."""
    if not listed:
        return term
    return case([(among(term, listed), blank(term.kind))], term)


def ratio(top: Term, bottom: Term) -> Term:
    """The quotient, which is blank where the divisor is zero."""
    if bottom.operation != "constant" or not bottom.value:
        bottom = only_if("ne", bottom, 0)
    return number("divide", top, bottom)


def extreme(comparison: Literal["ge", "le"], first: Term, second: Term) -> Term:
    """The greater or the lesser of two numbers. A blank is passed over."""
    return case([(truth(comparison, first, second), first)], first_filled(second, first))
