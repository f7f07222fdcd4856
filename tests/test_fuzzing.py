"""Damaged input ends in a result or a clear refusal, and never in a traceback, a hang or a lack of memory."""

import subprocess
import sys

import pytest

from tests.books import ROOT


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
@pytest.mark.parametrize(
    ("parsers", "inputs"),
    [("files,values,dictionaries,models,model_names,model_code", 20), ("expressions,replies", 300)],
)
def test_each_parser_survives_damaged_input(parsers, inputs):
    command = [sys.executable, "-m", "tests.fuzzing", parsers, "0", str(inputs)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stderr[-2000:]
    assert done.stdout == ""
