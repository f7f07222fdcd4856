"""Ways to write one applicant: the papers' seven, and `words`. In each, a value cannot break out of its place."""

import html
import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd

from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.values.numbers import format_number
from creditbench.portfolio.values.text import tidy

NOT_PROVIDED = "not provided"
MOST_CHARACTERS_SHOWN = 600
"""How much of a free text an LLM is shown."""
_LONGEST_WORD = 20
_HARMLESS = str.maketrans({"[": "(", "]": ")", "<": "< "})
_SIMPLE = re.compile(r"(?:[\w/<>=+%$€£()'&-]|\.(?=\d))++")
_MOST_BARE_WORDS = 4
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}


class Fact(NamedTuple):
    """One value of an applicant, with its label."""

    label: str
    value: str
    is_number: bool = False
    standing: str | None = None
    """The value in words, where those were learned from training rows."""
    hint: str = ""
    """What an informed prompt says of the value, in the form `words`."""
    is_text: bool = False
    """The value is somebody's own words, so every form puts it in quotes."""


def plain(text: str) -> str:
    """On one line, and unable to spell a chat model's control token."""
    return tidy(text).replace("<|", "< |")


def shown_text(text: str, most: int = MOST_CHARACTERS_SHOWN) -> str:
    """The start of a free text, which can spell no hint and no model's control token.

    >>> shown_text("Pays [always] <in cash> on time", most=26)
    'Pays (always) < in cash>…'
    """
    text = tidy(text.translate(_HARMLESS))
    if len(text) <= most:
        return text
    start = text[:most]
    # Only a short last word is dropped, because some scripts have no spaces.
    if start.rfind(" ") >= most - _LONGEST_WORD:
        start = start.rsplit(" ", 1)[0]
    return start + "…"


def code_text(code: float) -> str:
    """A special code, worded so that nobody takes it for an amount."""
    return f"no value (code {format_number(code)})"


def value_text(column: Column, value: Any) -> str:
    """A value with its unit, as prompts and reasons show it."""
    if pd.isna(value):
        return " or ".join(marker or NOT_PROVIDED for marker in column.markers) or NOT_PROVIDED
    if column.kind != "number":
        return str(value)
    if value in column.special_codes:
        return code_text(value)
    gap = "" if column.unit == "%" else " "
    return f"{format_number(value)}{gap}{column.unit}".rstrip()


def _quoted(fact: Fact) -> str:
    """A short, simple value stands bare; free text, and anything that could be read as syntax, is quoted."""
    parts = fact.value.split()
    is_simple = len(parts) <= _MOST_BARE_WORDS and all(map(_SIMPLE.fullmatch, parts))
    if is_simple and not fact.is_text and not re.search("<[A-Za-z/]", fact.value):
        return fact.value
    return json.dumps(fact.value, ensure_ascii=False)


def _cell(fact: Fact) -> str:
    """A table's own marks set a value apart, so only free text is quoted there."""
    return _quoted(fact) if fact.is_text else fact.value


def _label(fact: Fact) -> str:
    if re.search(r'[,:"]|\. ', fact.label):
        return json.dumps(fact.label, ensure_ascii=False)
    return fact.label


def as_json(facts: list[Fact]) -> str:
    """One JSON object."""

    def value(fact: Fact) -> Any:
        if fact.is_number and re.fullmatch(r"-?[\d.]+", fact.value):
            return json.loads(fact.value)
        return fact.value

    return json.dumps({fact.label: value(fact) for fact in facts}, ensure_ascii=False)


def as_list(facts: list[Fact]) -> str:
    """A line for each fact."""
    return "\n".join(f"- {_label(fact)}: {_quoted(fact)}" for fact in facts)


def as_text(facts: list[Fact]) -> str:
    """A sentence for each fact."""
    return " ".join(f"The {_label(fact)} is {_quoted(fact)}." for fact in facts)


def as_great(facts: list[Fact]) -> str:
    """Clauses such as `income is 900`, as in GReaT."""
    return ", ".join(f"{_label(fact)} is {_quoted(fact)}" for fact in facts)


def as_lift(facts: list[Fact]) -> str:
    """One sentence about the applicant, as in LIFT."""

    def phrase(fact: Fact) -> str:
        if fact.value == NOT_PROVIDED:
            return f"{_label(fact)} {NOT_PROVIDED}"
        if fact.is_number:
            return f"{_label(fact)} of {_quoted(fact)}"
        return f"{_quoted(fact)} for {_label(fact)}"

    *first, last = map(phrase, facts)
    return f"Someone asks for a loan, with {', '.join(first)}{' and ' if first else ''}{last}."


def as_html(facts: list[Fact]) -> str:
    """An HTML table with one row."""
    head = "".join(f"<th>{html.escape(fact.label, quote=False)}</th>" for fact in facts)
    body = "".join(f"<td>{html.escape(_cell(fact), quote=False)}</td>" for fact in facts)
    return f"<table><thead><tr>{head}</tr></thead><tbody><tr>{body}</tr></tbody></table>"


def as_latex(facts: list[Fact]) -> str:
    """A LaTeX table with one row."""

    def row(cells: list[str]) -> str:
        escaped = (re.sub(r"[\\~^&%$#_{}]", lambda m: _LATEX.get(m[0], f"\\{m[0]}"), cell) for cell in cells)
        return " & ".join(escaped) + r" \\"

    labels, values = row([fact.label for fact in facts]), row([_cell(fact) for fact in facts])
    return "\n".join([rf"\begin{{tabular}}{{{'l' * len(facts)}}}", labels, r"\hline", values, r"\end{tabular}"])


def as_words(facts: list[Fact]) -> str:
    """A line for each fact, with as little punctuation as is safe. Only a hint can stand bare in square brackets."""
    lines = []
    for fact in facts:
        line = f"{_label(fact)}: {_quoted(fact._replace(value=fact.standing or fact.value))}"
        if fact.hint:
            line += f" [{fact.hint}]"
        lines.append(line)
    return "\n".join(lines)


SERIALIZATIONS: dict[str, Callable[[list[Fact]], str]] = {
    "json": as_json,
    "list": as_list,
    "text": as_text,
    "great": as_great,
    "lift": as_lift,
    "html": as_html,
    "latex": as_latex,
    "words": as_words,
}
