"""Opt-in: the openai client against a real llama.cpp server. See CONTRIBUTING.md."""

import os
import shutil
import subprocess

import pytest
from scipy.stats import spearmanr

import creditbench
from tests.books import portfolio_of
from tests.ports import free_port, wait_for

GGUF = os.environ.get("CREDITBENCH_TEST_GGUF")
pytestmark = pytest.mark.skipif(
    not (GGUF and shutil.which("llama-server")), reason="needs llama-server, and CREDITBENCH_TEST_GGUF"
)


@pytest.fixture(scope="module")
def server():
    port = free_port()
    process = subprocess.Popen(["llama-server", "-m", GGUF, "--host", "127.0.0.1", "--port", str(port), "-c", "8192"])
    try:
        wait_for(f"http://127.0.0.1:{port}/health")
        yield {"llm": "openai:smollm2", "base_url": f"http://127.0.0.1:{port}/v1", "concurrency": 2, "timeout": 300}
    finally:
        process.kill()


def test_likelihood_mode_ranks_like_the_local_back_end(server):
    served = creditbench.run(portfolio_of(), scorers="llm", test_rows=16, mode="likelihood", **server).predictions()
    local = creditbench.run(portfolio_of(), scorers="llm", test_rows=16).predictions()
    assert spearmanr(served["llm"], local["llm"]).statistic > 0.9


def test_json_mode_accounts_for_every_applicant(server):
    summary = creditbench.run(portfolio_of(), scorers="llm", test_rows=8, mode="json", retries=0, **server).summary()
    assert summary["scorers"]["llm"]["n"] == 8 - summary["llm"]["failed"] > 0
