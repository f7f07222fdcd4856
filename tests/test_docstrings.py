import doctest
import importlib

import pytest

from tests.books import ROOT

WITH_EXAMPLES = [
    file.relative_to(ROOT / "core")
    for file in sorted((ROOT / "core").rglob("*.py"))
    if ">>> " in file.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("file", WITH_EXAMPLES, ids=str)
@pytest.mark.slow
def test_examples_in_docstrings(file):
    outcome = doctest.testmod(
        importlib.import_module(".".join(["creditbench", *file.with_suffix("").parts]).removesuffix(".__init__"))
    )
    assert outcome.attempted
    assert not outcome.failed
