"""A card's program as PMML 4.4: a Scorecard for the points, with derived fields before it and outputs after it."""

import re
from collections.abc import Iterable
from functools import partial, reduce
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from creditbench.errors import InputError
from creditbench.exports.program import Program
from creditbench.exports.texts import NOT_PLAIN
from creditbench.portfolio.expressions.terms import ARITHMETIC, Term, branches_of

_TYPES = {"number": "double", "text": "string", "category": "string", "date": "date"}
_FUNCTIONS = ARITHMETIC | {
    "power": "pow",
    "greatest": "max",
    "lower": "lowercase",
    "upper": "uppercase",
    "trim": "trimBlanks",
    "length": "stringLength",
    "is_blank": "isMissing",
    "is_filled": "isNotMissing",
}
_COMPARISONS = {
    "lt": "lessThan",
    "le": "lessOrEqual",
    "gt": "greaterThan",
    "ge": "greaterOrEqual",
    "eq": "equal",
    "ne": "notEqual",
}
_DATE_PARTS: dict[str, tuple[str, int | str]] = {
    "days": ("dateDaysSinceYear", 1970),
    "year": ("formatDatetime", "%Y"),
    "month": ("formatDatetime", "%m"),
}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def document(program: Program) -> bytes:
    """Write a card's program as a PMML file in UTF-8."""
    assert program.card
    writer = _Writer(program)
    root = Element("PMML", xmlns="http://www.dmg.org/PMML-4_4", version="4.4")
    header = SubElement(root, "Header", description=" ".join(program.legend))
    SubElement(header, "Application", name="Creditbench")
    dictionary, total = SubElement(root, "DataDictionary"), writer.own("total")
    for name, kind in [*((column.name, column.kind) for column in program.inputs), (total, "number")]:
        _field(dictionary, "DataField", name, kind)
    model = SubElement(root, "Scorecard", modelName=program.name, functionName="regression", useReasonCodes="false")
    model.set("initialScore", repr(program.card.base))
    schema = SubElement(model, "MiningSchema")
    for column in program.inputs:
        SubElement(schema, "MiningField", name=column.name)
    SubElement(schema, "MiningField", name=total, usageType="target")
    outputs = SubElement(model, "Output")
    for name, term in [*program.outputs.items(), ("model", Term("constant", "text", value=program.name))]:
        output = _field(outputs, "OutputField", writer.own(name) if name in writer.inputs else name, term.kind)
        output.set("feature", "transformedValue")
        output.append(writer.expression(term))
    derived = SubElement(model, "LocalTransformations")
    for step in program.steps:
        _field(derived, "DerivedField", writer.own(step.name), step.term.kind).append(writer.expression(step.term))
    model.append(_characteristics(program, writer))
    ElementTree.indent(root, " ")
    text = ElementTree.tostring(root, "unicode")
    if found := _NOT_IN_XML.search(text):
        raise InputError(f"A name or a category holds the control character {found[0]!r}, which PMML cannot hold.")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'.encode()


def _field(parent: Element, tag: str, name: str, kind: str) -> Element:
    optype = "categorical" if _TYPES[kind] == "string" else "continuous"
    return SubElement(parent, tag, name=name, optype=optype, dataType=_TYPES[kind])


def _characteristics(program: Program, writer: "_Writer") -> Element:
    assert program.card
    characteristics, steps = Element("Characteristics"), {step.name: step.term for step in program.steps}
    for place, factor in enumerate(program.card.factors, 1):
        own_bin = writer.own(steps[program.outputs[f"points_{place}"].value].parts[0].value)
        characteristic = SubElement(characteristics, "Characteristic", name=factor.name)
        for position, points in enumerate(factor.points):
            attribute = SubElement(characteristic, "Attribute", partialScore=repr(points))
            SubElement(attribute, "Extension", name="bin", value=factor.bins.labels[position])
            SubElement(attribute, "SimplePredicate", field=own_bin, operator="equal", value=str(position))
    if not program.card.factors:
        SubElement(SubElement(SubElement(characteristics, "Characteristic"), "Attribute", partialScore="0"), "True")
    return characteristics


def _apply(function: str, *arguments: Element, **attributes: str) -> Element:
    element = Element("Apply", attributes, function=function)
    element.extend(arguments)
    return element


def like_regex(pattern: str) -> str:
    """A pattern of SQL's LIKE as a regular expression that takes linear time."""
    first, *others = (re.escape(piece).replace("_", ".") for piece in pattern.split("%"))
    # A piece between two wildcards stays at the first place where it fits, since no later one can do better.
    inner = [f"(?>.*?{piece})" for piece in others[:-1]]
    last = [f".*{piece}" for piece in others[-1:]]
    return "".join(["(?s)", first, *inner, *last])


def _constant(value: float | str | bool) -> Element:
    types = {str: "string", bool: "boolean", int: "integer", float: "double"}
    element = Element("Constant", dataType=types[type(value)])
    element.text = str(value).lower() if isinstance(value, bool) else str(value)
    return element


def _blank(kind: str) -> Element:
    return Element("Constant", dataType=_TYPES[kind], missing="true")


def _unless_blank(operands: list[Element], instead: Element, applied: Element) -> Element:
    for operand in operands:
        if operand.tag != "Constant" or operand.get("missing"):
            applied = _apply("if", _apply("isMissing", operand), instead, applied)
    return applied


def _test(operands: list[Element], test: Element) -> Element:
    """PMML's comparison with a blank is blank, and ours is false."""
    return _unless_blank(operands, _constant(False), test)


def _of_filled(term: Term, operands: list[Element]) -> Element:
    """Most of PMML's functions refuse a blank."""
    applied = _apply(_FUNCTIONS.get(term.operation, term.operation), *operands)
    return _unless_blank(operands, _blank(term.kind), applied)


class _Writer:
    def __init__(self, program: Program) -> None:
        self.inputs = {column.name: column for column in program.inputs}
        self._prefix = "creditbench_"
        while any(name.startswith(self._prefix) for name in self.inputs):
            self._prefix += "_"

    def own(self, name: str) -> str:
        """A name that no input column has."""
        return self._prefix + name

    def expression(self, term: Term) -> Element:
        parts = [self.expression(part) for part in term.parts if term.operation != "case"]
        if term.kind == "truth":
            return self._truth(term, parts)
        match term.operation:
            case "step":
                return Element("FieldRef", field=self.own(term.value))
            case "constant":
                return _constant(term.value)
            case "read_text" if _TYPES[self.inputs[term.value].kind] == "string":
                return Element("FieldRef", field=term.value)
            case "read_number":
                return Element("FieldRef", field=term.value)
            # A typed field holds no unreadable text: the evaluator refuses it.
            case "blank" | "read_text":
                return _blank(term.kind)
            case "days" | "year" | "month":
                day = Element("FieldRef", field=term.value)
                function, setting = _DATE_PARTS[term.operation]
                return _unless_blank([day], _blank("number"), _apply(function, day, _constant(setting)))
            case "case":
                found = self.expression(term.parts[-1])
                for test, value in reversed(branches_of(term)):
                    found = _apply("if", self.expression(test), self.expression(value), found)
                return found
            case "coalesce":
                found = parts[-1]
                for part in reversed(parts[:-1]):
                    found = _apply("if", _apply("isMissing", part), found, part)
                return found
            case "add":
                return reduce(partial(_apply, "+"), parts)
            case "floor":
                # PMML's own gives an integer, which overflows at 2.1 billion.
                return _apply("-", parts[0], _apply("modulo", parts[0], _constant(1.0)))
            case "length":
                # A division of two integers would be rounded.
                return _apply("*", _constant(1.0), _of_filled(term, parts))
            case "replace":
                found = parts[0]
                for old, new in term.value:
                    found = _apply("replace", found, _constant(re.escape(old)), _constant(new.replace("$", r"\$")))
                return _unless_blank(parts, _blank("text"), found)
            case "substring":
                return _of_filled(term, [*parts, *(_constant(int(setting)) for setting in term.value)])
            case "subtract" | "multiply" | "divide" | "greatest":
                return _apply(_FUNCTIONS[term.operation], *parts)
            case "range":
                return _ranges(parts[0].attrib["field"], term.value)
            case "lookup":
                return _table(parts[0].attrib["field"], list(enumerate(term.value)), term.kind)
            case "map":
                return _table(parts[0].attrib["field"], term.value, term.kind)
        return _of_filled(term, parts)

    def _truth(self, term: Term, parts: list[Element]) -> Element:
        match term.operation:
            case "and" | "or":
                return _apply(term.operation, *parts) if parts else _constant(term.operation == "and")
            case "in" | "not_in":
                found = _apply("isIn" if term.operation == "in" else "isNotIn", *parts, *map(_constant, term.value))
                return _test(parts, found)
            case "is_plain":
                return _test(parts, _apply("not", _apply("matches", *parts, _constant(NOT_PLAIN))))
            case "like" | "not_like":
                matches = _apply("matches", *parts, _constant(f"\\A{like_regex(term.value)}\\z"))
                return _test(parts, matches if term.operation == "like" else _apply("not", matches))
            case operation if operation in _COMPARISONS:
                return _test(parts, _apply(_COMPARISONS[operation], *parts))
        return _apply(_FUNCTIONS[term.operation], *parts)


def _ranges(field: str, edges: tuple[float, ...]) -> Element:
    element = Element("Discretize", field=field, dataType="double", defaultValue=str(len(edges)))
    for position, edge in enumerate(edges):
        interval = SubElement(SubElement(element, "DiscretizeBin", binValue=str(position)), "Interval")
        interval.attrib = {"closure": "openClosed", "rightMargin": repr(edge)}
        if position:
            interval.set("leftMargin", repr(edges[position - 1]))
    return element


def _table(field: str, pairs: Iterable[tuple[object, object]], kind: str) -> Element:
    element = Element("MapValues", outputColumn="output", dataType=_TYPES[kind])
    SubElement(element, "FieldColumnPair", field=field, column="input")
    table = SubElement(element, "InlineTable")
    for key, item in pairs:
        row = SubElement(table, "row")
        SubElement(row, "input").text, SubElement(row, "output").text = str(key), str(item)
    return element
