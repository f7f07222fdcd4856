"""Expressions that SQL would accept, but that cannot mean what they say. Each is refused with its right form."""

import re
from collections.abc import Collection, Mapping
from typing import Literal

from sqlglot import exp

from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.expressions.parsing import DIALECT, operands_of, parse, refusal, results_of
from creditbench.portfolio.values.text import find_name

Type = Literal["number", "date", "text", "truth"]

_ORDERINGS = (exp.LT, exp.LTE, exp.GT, exp.GTE)
_COMPARISONS = (*_ORDERINGS, exp.EQ, exp.NEQ, exp.Between, exp.In, exp.Like, exp.ILike)
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Neg)
_ON_TEXT = (exp.Lower, exp.Upper, exp.Trim, exp.Left, exp.Substring)
_ISO_DATE = re.compile(r"\d{4}-\d{2}-\d{2}")
_BARE_DATE = re.compile(r"(?:19|20)\d\d-\d\d?-\d\d?|\d\d?-\d\d?-(?:19|20)\d\d")
_A_DATE = "Write a date in single quotes, year first, such as '2024-12-31'"


class Slips:
    """Checks the types in an expression that the translator has accepted."""

    def __init__(self, columns: Mapping[str, Column]) -> None:
        self._columns = columns
        self._derived: dict[str, Type | None] = {}

    def check(self, text: str, is_a_condition: bool) -> None:
        """Raises at the first slip."""
        tree = parse(text, self._columns)
        if is_a_condition:
            self._check_condition(tree)
        for node in tree.walk():
            for part in _conditions_in(node):
                self._check_condition(part)
            if isinstance(node, _COMPARISONS):
                self._check_comparison(node)
            elif isinstance(node, _ARITHMETIC):
                self._check_arithmetic(node)
            elif isinstance(node, exp.DateDiff | exp.Date):
                self._check_dates(node)
            elif {"date", "number"} <= set(map(self._type, results_of(node))):
                raise refusal(node, f"mixes a date and a number. {_A_DATE}")

    def _check_condition(self, node: exp.Expr) -> None:
        node = node.unnest()
        if isinstance(node, exp.Literal | exp.Neg) and not node.find(exp.Column):
            raise refusal(node, "is a value and no condition. Write x = 1 OR x = 2, or x IN (1, 2)")
        if isinstance(node, _ARITHMETIC) or self._type(node) == "date":
            raise refusal(node, "is no condition. Compare it with something")

    def _check_comparison(self, node: exp.Expr) -> None:
        own, *others = operands = operands_of(node)
        is_ordered = isinstance(node, (*_ORDERINGS, exp.Between))
        if any(isinstance(part.unnest() if is_ordered else part, _COMPARISONS) for part in operands):
            raise refusal(node, f"chains two comparisons. Write {_unchained(node)}")
        if not node.find(exp.Column) and any(part.is_string for part in operands):
            raise refusal(node, "uses no column. Single quotes make a text: put a name in double quotes")
        types = set(map(self._type, operands))
        if {"date", "number"} <= types or ("date" in types and any(map(_is_a_quoted_number, operands))):
            raise refusal(node, f"compares a date with a number. {_A_DATE}, or compare YEAR(…) or DATEDIFF(…)")
        if isinstance(node, exp.Between) and _are_reversed(*others):
            low, high = (part.sql(DIALECT) for part in others[::-1])
            raise refusal(node, f"is never true. Write {own.sql(DIALECT)} BETWEEN {low} AND {high}")

    def _check_arithmetic(self, node: exp.Expr) -> None:
        if _is_a_bare_date(node):
            raise refusal(node, f"is arithmetic and no date. {_A_DATE}")
        types = [self._type(part) for part in operands_of(node)]
        is_a_sum_of_dates = isinstance(node, exp.Add) and types == ["date", "date"]
        if is_a_sum_of_dates or (isinstance(node, exp.Sub) and types == ["number", "date"]):
            raise refusal(node, "has no meaning for a date. Subtract two dates, or use YEAR(…)")

    def _check_dates(self, node: exp.Expr) -> None:
        for part in operands_of(node):
            if self._type(part) == "number":
                raise refusal(part, f"is a number, where a date is needed. {_A_DATE}")

    def _type(self, node: exp.Expr) -> Type | None:
        """None for NULL."""
        node = node.unnest()
        match node:
            case exp.Column():
                return self._column_type(node.name)
            case exp.Literal() if node.is_string:
                return "date" if _ISO_DATE.fullmatch(node.name) else "text"
            case exp.Null():
                return None
            case exp.Date():
                return "date"
            case exp.Cast() if node.to.is_type("date"):
                return "date"
            case exp.Add() | exp.Sub():
                types = [self._type(part) for part in operands_of(node)]
                return "date" if types.count("date") == 1 else "number"
            case exp.Predicate() | exp.Connector() | exp.Not():
                return "truth"
            case _ if results := results_of(node):
                return next(filter(None, map(self._type, results)), None)
        return "text" if isinstance(node, _ON_TEXT) else "number"

    def _column_type(self, written: str) -> Type:
        column = self._columns[find_name(written, self._columns) or written]
        if column.kind != "number":
            return "date" if column.kind == "date" else "text"
        if not column.sources:
            return "number"
        # A derived column holds a date as its number of days, so only its expression tells them apart.
        if column.name not in self._derived:
            self._derived[column.name] = self._type(parse(column.expression, self._columns))
        return "date" if self._derived[column.name] == "date" else "number"


def starts_with_a_value(text: str, names: Collection[str]) -> bool:
    """Whether a condition opens with a bare value, as what follows the sign in `order=0 AND term > 12` does."""
    tree = parse(text, names)
    while isinstance(tree, exp.Connector):
        tree = tree.this
    return not isinstance(tree.unnest(), exp.Predicate | exp.Connector | exp.Not)


def _conditions_in(node: exp.Expr) -> list[exp.Expr]:
    if isinstance(node, exp.Connector | exp.Not):
        return operands_of(node)
    is_a_test = isinstance(node, exp.If) and not (isinstance(node.parent, exp.Case) and node.parent.this)
    return [node.this] if is_a_test else []


def _unchained(node: exp.Expr) -> str:
    first, last = node.this.unnest(), node.copy()
    if not isinstance(first, exp.Binary):
        return "each of them in full, and join them with AND"
    last.set("this", first.expression.copy())
    return f"{first.sql(DIALECT)} AND {last.sql(DIALECT)}"


def _is_a_bare_date(node: exp.Expr) -> bool:
    """Whether it is one, or ends in one as `opened - 2024-01-01` does."""
    inner = node.this
    if not isinstance(node, exp.Sub | exp.Div) or type(inner) is not type(node):
        return False
    first = inner.this.expression if isinstance(inner.this, exp.Sub) else inner.this
    parts = [first, inner.expression, node.expression]
    are_numbers = all(isinstance(part, exp.Literal) for part in parts)
    return are_numbers and bool(_BARE_DATE.fullmatch("-".join(part.name for part in parts)))


def _is_a_quoted_number(node: exp.Expr) -> bool:
    return node.is_string and node.name.count("-") != 2


def _are_reversed(low: exp.Expr, high: exp.Expr) -> bool:
    if low.is_number and high.is_number:
        return bool(low.to_py() > high.to_py())
    return all(part.is_string and _ISO_DATE.fullmatch(part.name) for part in (low, high)) and low.name > high.name
