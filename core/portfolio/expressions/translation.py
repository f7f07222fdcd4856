"""From sqlglot's tree to terms. Whatever is not named here is refused, so no expression can reach beyond its row."""

from collections.abc import Mapping, Sequence
from datetime import date

from sqlglot import exp

from creditbench.errors import InputError
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.expressions import terms
from creditbench.portfolio.expressions.functions import ALLOWED, ON_NUMBERS, power_of_a_positive
from creditbench.portfolio.expressions.parsing import operands_of, refusal, results_of
from creditbench.portfolio.expressions.terms import Term, all_of, among, any_of, blank, case, constant, number, truth
from creditbench.portfolio.values.text import folded, match_key, require_name, spellings_of, yes_no_keys

# Each ordering, and its opposite.
_ORDERINGS: dict[type[exp.Expr], tuple[str, str]] = {
    exp.LT: ("lt", "ge"),
    exp.LTE: ("le", "gt"),
    exp.GT: ("gt", "le"),
    exp.GTE: ("ge", "lt"),
}
_CONDITIONS = (*_ORDERINGS, exp.EQ, exp.NEQ, exp.And, exp.Or, exp.Not, exp.In, exp.Between, exp.Is, exp.Like, exp.ILike)
_EPOCH = date(1970, 1, 1)
MOST_TERMS = 5_000


class TooLargeError(Exception):
    """The expression comes down to more terms than `MOST_TERMS`."""


class Translator:
    """`levels` holds each category column's values. `absent` gathers the values that were looked for in vain.

    `as_in_release_2` gives the terms that a model of that release was trained on: it compared texts letter for letter,
    and had no power of a negative number but a whole and positive one.
    """

    def __init__(
        self, columns: Mapping[str, Column], levels: Mapping[str, Sequence[str]], as_in_release_2: bool = False
    ) -> None:
        self._columns, self._levels, self._as_in_release_2 = columns, levels, as_in_release_2
        self.absent: dict[tuple[str, str], None] = {}
        self._values_read = 0

    def condition(self, node: exp.Expr, wanted: bool = True) -> Term:
        """Where it is true or, if not `wanted`, where it is false. With a blank it may be neither, as in SQL."""
        # The parser keeps the NOT of IS NOT and NOT LIKE on the node itself.
        if node.args.get("negate"):
            wanted = not wanted
        match node:
            case exp.Paren():
                return self.condition(node.this, wanted)
            case exp.Not():
                return self.condition(node.this, not wanted)
            case exp.And() | exp.Or():
                join = all_of if isinstance(node, exp.And) == wanted else any_of
                return join(*(self.condition(part, wanted) for part in node.flatten()))
            case exp.Is(expression=exp.Null()):
                return truth("is_blank" if wanted else "is_filled", self.value(node.this))
            case exp.Is(expression=exp.Boolean()):
                holds = self.condition(node.this, node.expression.this)
                return truth("eq", case([(holds, 1)], 0), int(wanted))
            case exp.In() if node.expressions:
                return self._equals(node.this, node.expressions, wanted)
            case exp.Between():
                own, low, high = map(self._number, operands_of(node))
                if wanted:
                    return all_of(truth("ge", own, low), truth("le", own, high))
                return any_of(truth("lt", own, low), truth("gt", own, high))
            case exp.Like() | exp.ILike() if node.expression.is_string:
                return self._like(self._text(node.this), node.expression.name, wanted)
            case exp.EQ() | exp.NEQ():
                return self._equals(node.this, [node.expression], wanted == isinstance(node, exp.EQ))
            case exp.LT() | exp.LTE() | exp.GT() | exp.GTE():
                return truth(_ORDERINGS[type(node)][not wanted], *map(self._number, operands_of(node)))
            case _ if isinstance(node, _CONDITIONS):
                raise refusal(node, "is not a form that an expression may take")
        return self._as_yes_or_no(node, wanted)

    def value(self, node: exp.Expr) -> Term:
        """A number or a text. A condition is 1 or 0, and a date is its number of days."""
        # Some forms read an operand twice, so each level of nesting can double the work.
        self._values_read += 1
        if self._values_read > MOST_TERMS:
            raise TooLargeError
        match node:
            case exp.Paren():
                return self.value(node.this)
            case exp.Column() if not node.table:
                return self._column(node)
            case exp.Literal():
                return constant(node.name if node.is_string else self._finite(node))
            case exp.Boolean():
                return constant(node.this)
            case exp.Null():
                return blank()
            case exp.Add() | exp.Sub():
                return number("add" if isinstance(node, exp.Add) else "subtract", *map(self._number, operands_of(node)))
            case exp.Log() if not node.expression:
                raise refusal(node, "is ambiguous: write LN or LOG10")
            case exp.Pow() if self._as_in_release_2:
                return power_of_a_positive(*map(self._number, operands_of(node)))
            case _ if type(node) in ON_NUMBERS:
                return ON_NUMBERS[type(node)](*map(self._number, operands_of(node)))
            case _ if isinstance(node, _CONDITIONS):
                return case([(self.condition(node), 1), (self.condition(node, False), 0)], blank())
            case exp.Alias():
                raise refusal(node.this, f"is followed by {node.alias!r}. Put a name with spaces in double quotes")
        return self._function(node)

    def _function(self, node: exp.Expr) -> Term:
        """The functions that choose a value, or that take dates or text."""
        match node:
            case exp.Coalesce():
                return terms.first_filled(*self._results(node))
            case exp.Nullif():
                own = self.value(node.this)
                return case([(self._equals(node.this, [node.expression], True), blank(own.kind))], own)
            case exp.If():
                value, otherwise = self._results(node)
                return case([(self.condition(node.this), value)], otherwise)
            case exp.Case():
                *values, otherwise = self._results(node)
                if node.this:
                    truths = [self._equals(node.this, [each.this], True) for each in node.args["ifs"]]
                else:
                    truths = [self.condition(each.this) for each in node.args["ifs"]]
                return case(zip(truths, values, strict=True), otherwise)
            case exp.Year() | exp.Month():
                return self._date_part(node.key, node.this)
            case exp.Extract() if node.name.lower() in ("year", "month"):
                return self._date_part(node.name.lower(), node.expression)
            case exp.DateDiff() if node.args.get("unit"):
                raise refusal(node, "has a unit. Write DATEDIFF(later, earlier), which counts days")
            case exp.DateDiff():
                return number("subtract", self._number(node.this), self._number(node.expression))
            case exp.Date() if not node.expressions and not node.args.get("zone"):
                return self._number(node.this)
            case exp.Cast() if node.to.is_type("date", *exp.DataType.REAL_TYPES):
                return self._number(node.this)
            case exp.Lower() | exp.Upper() | exp.Trim() if not node.args.get("expression"):
                return Term(node.key, "text", (self._text(node.this),))
            case exp.Length():
                return number("length", self._text(node.this))
            case exp.Left() | exp.Substring():
                return self._substring(node)
        raise refusal(node, f"is not allowed. The functions are {ALLOWED}")

    def _substring(self, node: exp.Expr) -> Term:
        start = exp.Literal.number(1) if isinstance(node, exp.Left) else node.args.get("start", exp.null())
        length = node.args.get("expression") or node.args.get("length") or exp.Literal.number(10_000)
        if not all(isinstance(each, exp.Literal) and each.is_int and int(each.name) > 0 for each in (start, length)):
            raise refusal(node, "needs whole numbers from 1 for its start and length")
        return Term("substring", "text", (self._text(node.this),), (int(start.name), int(length.name)))

    def _column(self, node: exp.Column) -> Term:
        try:
            column = self._columns[require_name(node.name, self._columns)]
        except InputError as error:
            advice = "A text goes in single quotes, and a name with spaces in double quotes."
            raise InputError(f"{error} {advice}") from None
        if column.kind == "date":
            return Term("days", "number", value=column.name)
        value = terms.column(column.name, "number" if column.kind == "number" else "text")
        return terms.blank_if(value, column.special_codes)

    def _date_part(self, part: str, node: exp.Expr) -> Term:
        if (days := self.value(node)).operation != "days":
            raise refusal(node, "is no column of dates")
        return Term(part, "number", value=days.value)

    def _finite(self, node: exp.Expr) -> float:
        if abs(value := float(node.name)) < float("inf"):
            return value
        raise refusal(node, "is no usable number")

    def _number(self, node: exp.Expr) -> Term:
        term = self.value(node)
        if term.kind == "number":
            return term
        if term.operation != "constant":
            raise refusal(node, "holds text, where a number is needed")
        try:
            if term.value.count("-") == 2:
                return constant((date.fromisoformat(term.value) - _EPOCH).days)
            return constant(self._finite(node))
        except ValueError:
            raise refusal(node, "is neither a number nor a date such as '2024-12-31'") from None

    def _text(self, node: exp.Expr) -> Term:
        if (term := self.value(node)).kind != "text":
            raise refusal(node, "holds numbers, where text is needed")
        return term

    def _results(self, node: exp.Expr) -> list[Term]:
        values = [self.value(result) for result in results_of(node)]
        kind, *others = {term.kind for term in values if term.operation != "blank"} or {values[0].kind}
        if others:
            raise refusal(node, "mixes numbers and text")
        return [blank(kind) if term.operation == "blank" else term for term in values]

    def _equals(self, node: exp.Expr, others: Sequence[exp.Expr], wanted: bool) -> Term:
        if any(isinstance(other, exp.Null) for other in others):
            raise refusal(node, "is compared with NULL, which is never true. Write IS NULL or IS NOT NULL")
        own = self.value(node)
        if own.operation == "constant" and len(others) == 1 and self.value(others[0]).operation != "constant":
            return self._equals(others[0], [node], wanted)
        if own.kind == "number":
            values = [self._number(other) for other in others]
        else:
            values = [each for other in others for each in self._spellings(own, other)]
            own = self._comparable(own)
        if all(term.operation == "constant" for term in values):
            return among(own, [term.value for term in values], wanted)
        join, comparison = (any_of, "eq") if wanted else (all_of, "ne")
        return join(*(truth(comparison, own, term) for term in values))

    def _spellings(self, own: Term, node: exp.Expr) -> list[Term]:
        """A category is found in any letter case, by its code, or as another word for yes or no."""
        typed = self.value(node)
        if typed.operation != "constant":
            return [self._comparable(self._text(node))]
        text = typed.value if typed.kind == "text" else f"{typed.value:.15g}"
        if node.is_int and node.name.isdigit() and not self._as_in_release_2:
            # The code 01 is not the code 1.
            text = node.name
        keys, found = [match_key(text)], []
        if own.operation == "column" and own.value in self._levels:
            keys = self._keys(own.value, text)
            found = [level for level in self._levels[own.value] if match_key(level) in keys]
            if not found:
                self.absent[own.value, text] = None
        if self._as_in_release_2:
            return [constant(level) for level in found or [text]]
        return [constant(spelling) for key in keys for spelling in spellings_of(key)]

    def _keys(self, name: str, text: str) -> list[str]:
        meanings = {match_key(code): meaning for code, meaning in self._columns[name].codes.items()}
        key = match_key(meanings.get(match_key(text), text))
        synonyms = yes_no_keys(map(match_key, self._levels[name]))
        return sorted(word for word, meaning in synonyms.items() if meaning == synonyms.get(key)) or [key]

    def _comparable(self, text: Term) -> Term:
        return text if self._as_in_release_2 else terms.fold(text)

    def _like(self, text: Term, pattern: str, wanted: bool) -> Term:
        operation, join = ("like", any_of) if wanted else ("not_like", all_of)
        if self._as_in_release_2:
            return truth(operation, Term("lower", "text", (text,)), value=pattern.lower())
        patterns = [folded(pattern)]
        if patterns[0].removesuffix(".")[-1:].isalpha():
            patterns = spellings_of(match_key(pattern))
        return join(*(truth(operation, terms.fold(text), value=each) for each in patterns))

    def _as_yes_or_no(self, node: exp.Expr, wanted: bool) -> Term:
        term = self.value(node)
        if term.kind == "number":
            return truth("ne" if wanted else "eq", term, 0)
        if term.operation == "column" and yes_no_keys(map(match_key, self._levels.get(term.value, ()))):
            return self._equals(node, [exp.true()], wanted)
        if term.operation == "constant":
            raise refusal(node, "is a value and no condition. Write x = 'a' OR x = 'b', or x IN ('a', 'b')")
        raise refusal(node, "is no condition. Compare it with something")
