"""A program as one Python module. The analyst's names and texts appear only as `ascii` literals."""

from collections.abc import Callable, Mapping
from typing import Any

from jinja2 import Template

from creditbench.assets import FOLDER
from creditbench.exports.program import Program
from creditbench.exports.texts import PLAIN
from creditbench.lending.offers import OFFER_COLUMNS
from creditbench.portfolio.expressions.evaluation import like_wildcards
from creditbench.portfolio.expressions.terms import ARITHMETIC, Term, branches_of

_OPERATORS = ARITHMETIC | {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "and": "and", "or": "or"}
_TEMPLATES = {
    "read_number": "_number(record[{value}])",
    "read_text": "_text(record[{value}])",
    "days": "_date(record[{value}], 'days')",
    "year": "_date(record[{value}], 'year')",
    "month": "_date(record[{value}], 'month')",
    "ne": "_differ({parts})",
    "is_blank": "(not _is_filled({parts}))",
    "is_filled": "_is_filled({parts})",
    "coalesce": "_first_filled({parts})",
    "greatest": "max({parts})",
    "abs": "abs({parts})",
    "sqrt": "math.sqrt({parts})",
    "ln": "math.log({parts})",
    "exp": "_guarded(math.exp, {parts})",
    "floor": "_guarded(math.floor, {parts})",
    "power": "_guarded(math.pow, {parts})",
    "lower": "_on_text(str.lower, {parts})",
    "upper": "_on_text(str.upper, {parts})",
    "trim": "_on_text(str.strip, {parts}, ' ')",
    "length": "_number(_on_text(len, {parts}))",
}


def module_text(program: Program, more: Mapping[Any, Term] | None = None) -> str:
    """Write the module. Its `score` returns the program's outputs, and any `more` under their own keys."""
    writer, lines = _Writer(), []
    derived = {value.value for name, value in program.values.items() if name not in [c.name for c in program.inputs]}
    for step in program.steps:
        code = writer.code(step.term)
        if step.name in derived and step.term.kind == "number":
            code = f"_finite({code})"
        lines.append(f"{step.name} = {code}" + (f"  # {step.about!a}" if step.about else ""))
    returned = {key: term.value for key, term in {**program.outputs, **(more or {})}.items()}
    # The steps hold a blank number as NaN, and a caller expects None.
    returned |= {key: f"_first_filled({returned[key]}, None)" for key in OFFER_COLUMNS if key in returned}
    results = [f"    {key!a}: {code}," for key, code in returned.items()]
    lines += ["return {", *results, f"    'model': {program.name!a},", "}"]
    template = Template((FOLDER / "exports" / "module.py.jinja").read_text("utf-8"))
    tables = {name: text for text, name in writer.tables.items()}
    legend = [line.encode("unicode_escape").decode() for line in program.legend]
    return template.render(legend=legend, tables=tables, lines=lines)


def loaded(text: str) -> Callable[[Mapping[str, Any]], dict[str, Any]]:
    """The `score` of a module that `module_text` has just written."""
    names: dict[str, Any] = {}
    exec(compile(text, "<exported model>", "exec"), names)
    return names["score"]


class _Writer:
    def __init__(self) -> None:
        self.tables: dict[str, str] = {}

    def code(self, term: Term) -> str:
        operation = term.operation
        if operation == "step":
            return term.value
        if operation == "constant":
            return ascii(term.value)
        if operation == "case":
            tests = (f"{self.code(value)} if {self.code(test)} else " for test, value in branches_of(term))
            return f"({''.join(tests)}{self.code(term.parts[-1])})"
        parts = [self.code(part) for part in term.parts]
        if operation in _OPERATORS:
            # Without parts, `and` is true and `or` is false.
            return f"({f' {_OPERATORS[operation]} '.join(parts) or operation == 'and'})"
        if operation in _TEMPLATES:
            return _TEMPLATES[operation].format(parts=", ".join(parts), value=ascii(term.value))
        return self._with_a_setting(term, parts)

    def _with_a_setting(self, term: Term, parts: list[str]) -> str:
        blank = "BLANK" if term.kind == "number" else "None"
        match term.operation:
            case "blank":
                return blank
            case "eq" if term.parts[0].kind == "number":
                return f"({parts[0]} == {parts[1]})"
            case "eq":
                return f"({parts[0]} == {parts[1]} != None)"
            case "in":
                return f"({parts[0]} in {self._table(f'set({term.value!a})')})"
            case "not_in":
                return f"_not_among({parts[0]}, {self._table(f'set({term.value!a})')})"
            case "like" | "not_like":
                return f"_is_like({parts[0]}, {like_wildcards(term.value)!a}, {term.operation == 'like'})"
            case "replace":
                return f"_replaced({parts[0]}, {self._table(ascii(term.value))})"
            case "is_plain":
                return f"_has_only({parts[0]}, {self._table(f'set({PLAIN!a})')})"
            case "substring":
                start, length = term.value
                return f"_on_text(str.__getitem__, {parts[0]}, slice({int(start) - 1}, {int(start + length) - 1}))"
            case "range":
                return f"bisect_left({self._table(ascii(term.value))}, {parts[0]})"
            case "lookup":
                return f"{self._table(ascii(term.value))}[int({parts[0]})]"
            case "map":
                return f"{self._table(ascii(dict(term.value)))}.get({parts[0]}, {blank})"
        raise NotImplementedError(term.operation)

    def _table(self, text: str) -> str:
        return self.tables.setdefault(text, f"_TABLE_{len(self.tables) + 1}")
