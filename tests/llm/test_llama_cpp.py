"""llama.cpp with the small model's own weights: as a GGUF file, and as a real server behind the openai client."""

import subprocess
import sys
from contextlib import contextmanager

import pytest
from scipy.special import logit

import creditbench
from creditbench import InputError, StoppedError
from creditbench.llm.questions import no_progress
from creditbench.weights.download import fetch_model
from tests.books import LABELS, SMALL_MODEL, loans, portfolio_of
from tests.llm.gguf_file import write_gguf
from tests.ports import free_port, wait_for

pytestmark = pytest.mark.slow
SERVE = """
import sys, xllamacpp
settings = xllamacpp.CommonParams()
settings.model.path, settings.port, settings.n_ctx = sys.argv[1], int(sys.argv[2]), 4096
settings.cpuparams.n_threads = settings.cpuparams_batch.n_threads = 1
server = xllamacpp.Server(settings)
sys.stdin.read()
"""


@pytest.fixture(scope="module")
def folder():
    return fetch_model(SMALL_MODEL.removeprefix("local:"), no_progress)


@pytest.fixture(scope="module")
def file(folder, tmp_path_factory):
    return write_gguf(folder, tmp_path_factory.mktemp("gguf") / "small.gguf")


@contextmanager
def serving(file, port):
    process = subprocess.Popen([sys.executable, "-c", SERVE, str(file), str(port)], stdin=subprocess.PIPE)
    try:
        wait_for(f"http://127.0.0.1:{port}/health")
        yield {"llm": "openai:any", "base_url": f"http://127.0.0.1:{port}/v1", "timeout": 300}
    finally:
        process.kill()
        process.communicate()


def score(**options):
    # So small a model keeps to the reply's format only if it is shown one.
    example = 'An example of a reply: {"default_probability": 0.2, "prediction": 0, "reasoning": "A fair income."}'
    portfolio = portfolio_of(loans(30), guidance=example, dictionary=LABELS)
    return creditbench.run(portfolio, scorers="llm", test_rows=4, **options)


@pytest.mark.exhaustive
def test_a_gguf_file_scores_like_the_published_model_and_explains(file):
    run = score(llm=f"local:{file}")
    expected = score(llm=SMALL_MODEL).predictions()["llm_raw"]
    assert logit(run.predictions()["llm_raw"]).tolist() == pytest.approx(logit(expected).tolist(), abs=0.03)
    assert run.rationale(0)["rationale"].startswith("This applicant is")


def test_a_file_that_is_missing_or_no_gguf_is_named(tmp_path):
    with pytest.raises(InputError, match="There is no file"):
        score(llm=f"local:{tmp_path / 'notes.gguf'}")
    (tmp_path / "notes.gguf").write_text("hello")
    with pytest.raises(StoppedError, match="is no GGUF file"):
        score(llm=f"local:{tmp_path / 'notes.gguf'}")


@pytest.mark.exhaustive
def test_a_real_server_in_both_modes_and_after_its_model_is_swapped(file, folder, tmp_path):
    port = free_port()
    with serving(file, port) as server:
        served = score(mode="likelihood", **server).predictions()["llm"]
        assert score(mode="likelihood", **server).summary()["llm"]["calls"] == 0
        written = score(mode="json", retries=0, prompt="expert", **server).summary()
    local = score(llm=SMALL_MODEL, serialization="json").predictions()["llm"]
    assert logit(served).tolist() == pytest.approx(logit(local).tolist(), abs=0.1)
    assert written["scorers"]["llm"]["n"] == 4 - written["llm"]["failed"] > 0
    with serving(write_gguf(folder, tmp_path / "small.gguf", "Q8_0"), port) as server:
        assert score(mode="likelihood", **server).summary()["llm"]["calls"] == 4
