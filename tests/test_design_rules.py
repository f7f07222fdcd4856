"""Two rules of `docs/architecture.md`, checked on the source: callers ask tags, and no code reads a sentence."""

import ast
import re

import pytest

from creditbench.estimators.base import Scorer
from creditbench.estimators.registry import SCORERS
from tests.books import ROOT

# "random" is also a way to choose a prompt's examples.
NAMES = set(SCORERS) - {"random"}
NAME_CONSTANTS = {"LLM", "WOE_CARD", "SCORECARD"}
CLASSES = {base.__name__ for scorer in SCORERS.values() for base in scorer.__mro__ if issubclass(base, Scorer)}
SENTENCE = re.compile(r"[A-Za-z] [A-Za-z]")
# These compare other texts than Creditbench's messages.
READ_OTHER_TEXTS = (
    "core/llm/runtimes/endpoint/parameters.py",  # a server's complaints
    "core/portfolio/expressions/parsing.py",  # the SQL parser's errors
    "core/store/upgrades/",  # what an earlier release stored without a code
    "core/prompts/serializations.py",  # a value in a prompt
    "app/widgets/llm_form.py",  # a choice in a box
    "app/panels/new_run.py",  # a choice in a box
)


def compared(tree):
    """Every expression that is compared with another, or that a text is tested to start or end with."""
    for node in ast.walk(tree):
        operands = []
        if isinstance(node, ast.Compare):
            operands = [node.left, *node.comparators]
        elif isinstance(node, ast.MatchValue):
            operands = [node.value]
        elif isinstance(node, ast.Call) and getattr(node.func, "attr", "") in ("startswith", "endswith", "isin"):
            operands = node.args
        for operand in operands:
            yield from getattr(operand, "elts", [operand])


def compared_texts(tree):
    """The line and the text of each comparison with a text that is written out, or is a constant of the file."""
    assignments = [node for node in tree.body if isinstance(node, ast.Assign)]
    constants = {ast.unparse(node.targets[0]): node.value for node in assignments}
    for operand in compared(tree):
        value = constants.get(getattr(operand, "id", None), operand)
        for each in getattr(value, "elts", [value]):
            if isinstance(each, ast.Constant) and isinstance(each.value, str):
                yield operand.lineno, each.value


def name_comparisons(tree):
    written_out = [line for line, text in compared_texts(tree) if text in NAMES]
    return written_out + [operand.lineno for operand in compared(tree) if getattr(operand, "id", "") in NAME_CONSTANTS]


def class_tests(tree):
    """An assertion only tells the type checker what the tags have decided, so it does not count."""
    asserted = {node.test for node in ast.walk(tree) if isinstance(node, ast.Assert)}
    lines = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("isinstance", "issubclass"):
            classes = {part.id for part in ast.walk(node.args[1]) if isinstance(part, ast.Name)}
            if classes & CLASSES and node not in asserted:
                lines.append(node.lineno)
    return lines


def sentence_comparisons(tree):
    return [line for line, text in compared_texts(tree) if SENTENCE.search(text)]


@pytest.fixture(scope="module")
def source():
    files = [file for folder in ("core", "app", "pages") for file in (ROOT / folder).rglob("*.py")]
    return {file.relative_to(ROOT).as_posix(): ast.parse(file.read_text(encoding="utf-8")) for file in files}


def places(source, find, excepted=()):
    return [f"{file}:{line}" for file, tree in source.items() if not file.startswith(excepted) for line in find(tree)]


def test_no_code_compares_a_scorers_name(source):
    assert places(source, name_comparisons, excepted=("core/store/upgrades/",)) == []


def test_no_code_asks_a_scorers_class(source):
    assert places(source, class_tests) == []


def test_no_code_reads_a_sentence(source):
    assert places(source, sentence_comparisons, READ_OTHER_TEXTS) == []


@pytest.mark.parametrize(
    ("find", "code"),
    [
        (name_comparisons, "name == 'llm'"),
        (name_comparisons, "name in ('hybrid', other)"),
        (name_comparisons, "name != LLM"),
        (name_comparisons, "CARDS = ('woe',); name in CARDS"),
        (class_tests, "isinstance(scorer, Logistic | int)"),
        (sentence_comparisons, "START = 'No cut-off'; caution.startswith(START)"),
    ],
)
def test_the_rules_find_what_breaks_them(find, code):
    assert find(ast.parse(code)) == [1]
