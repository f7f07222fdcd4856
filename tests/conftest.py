import json
import os
import subprocess
import sys

import pytest

from tests.fake_endpoint import FakeEndpoint

# Test processes share the cores, and OpenMP threads that wait on each other would crawl.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Each test has a store of its own, and no real key."""
    monkeypatch.setenv("CREDITBENCH_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("CREDITBENCH_CACHE", str(tmp_path / "cache"))
    for name in ("OPENAI_API_KEY", "CREDITBENCH_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "home"


@pytest.fixture
def endpoint():
    with FakeEndpoint() as server:
        yield server


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs the command in this process, and returns its exit code and output."""
    from creditbench.app.cli.main import main

    def invoke(*arguments):
        monkeypatch.setattr(sys, "argv", ["creditbench", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        return subprocess.CompletedProcess(arguments, ending.value.code or 0, *capsys.readouterr())

    return invoke


@pytest.fixture
def cli_json(cli):
    def invoke(*arguments, code=0):
        done = cli(*arguments, "--json")
        assert done.returncode == code, done.stderr
        return json.loads(done.stdout, parse_constant=pytest.fail)

    return invoke
