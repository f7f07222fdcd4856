import ast
import string

import numpy as np
import pytest

from creditbench.messages import Message, paragraph, wordings
from tests.books import ROOT


def messages_in_the_source():
    for file in (path for folder in ("core", "app", "pages") for path in (ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Message":
                yield node.args[0].value, {keyword.arg for keyword in node.keywords}


def test_every_message_has_a_wording_that_takes_its_parameters():
    used = list(messages_in_the_source())
    assert {code for code, _ in used} == set(wordings())
    for code, names in used:
        fields = {field for _, field, _, _ in string.Formatter().parse(wordings()[code]) if field}
        # None stands for parameters that are passed as a dictionary.
        assert names - {None} <= fields, code
        assert None in names or names == fields, code


@pytest.mark.parametrize(
    ("message", "words"),
    [
        (Message("undated-rows", rows=1), "1 row without a date"),
        (Message("undated-rows", rows=0), "0 rows without a date"),
        (Message("undated-rows", rows=np.int64(1201)), "1,201 rows without a date"),
        (Message("bad-and-good", rows=1), "1 row meets the definitions of both bad and good. It counts as bad."),
        (Message("bad-and-good", rows=2), "2 rows meet the definitions of both bad and good. They count as bad."),
        (Message("beats-others", others=["a"]), "than a."),
        (Message("beats-others", others=["a", "b", "c"]), "than a, b and c."),
        (Message("constant", column="{rows} {0.__class__}"), "'{rows} {0.__class__}' is constant"),
        (paragraph([Message("ranks-better", better="the LLM", worse="x")] * 2), "than x. The LLM ranks"),
    ],
)
def test_wording(message, words):
    assert words in str(message)
