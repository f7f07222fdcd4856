"""From an empty machine to scores: the download, a break in it, the conversion, and the 8-bit runtime."""

import json
import os
import subprocess
import sys

import pandas as pd
import pytest
from scipy.stats import spearmanr

import creditbench
from tests.books import COMMAND, LABELS, SMALL_MODEL, loans, portfolio_of

pytestmark = pytest.mark.slow
BREAK_THE_DOWNLOAD = """
import os, sys
from creditbench.weights.download import fetch_model
fetch_model(sys.argv[1], lambda stage, done, total: done >= 100 and os._exit(9))
"""


def test_a_model_is_downloaded_resumed_converted_and_scores_like_float32(tmp_path):
    empty = os.environ | {"HF_HOME": str(tmp_path / "hub"), "HF_HUB_CACHE": str(tmp_path / "hub")}
    broken = subprocess.run([sys.executable, "-c", BREAK_THE_DOWNLOAD, SMALL_MODEL.removeprefix("local:")], env=empty)
    (part,) = (tmp_path / "hub").rglob("*.part")
    arrived = part.stat().st_size // 10**6
    assert broken.returncode == 9
    assert 100 <= arrived < 200

    loans(90).to_csv(tmp_path / "loans.csv", index=False)
    flags = ["--target", "default", "--bad", "1", "--scorers", "llm", "--llm", SMALL_MODEL, "--dtype", "int8"]
    (tmp_path / "labels.csv").write_bytes(LABELS)
    flags += ["--dictionary", tmp_path / "labels.csv"]
    command = [sys.executable, *COMMAND, "run", tmp_path / "loans.csv", *flags, "--out", tmp_path / "p.csv", "--json"]
    done = subprocess.run(command, env=empty, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    downloads = [line for line in done.stderr.splitlines() if line.startswith("Downloading")]
    assert downloads[0].endswith(f"0.3 GB (MB): {arrived} of 269")
    assert "Converting" in done.stderr
    assert json.loads(done.stdout)["llm"]["models"][0]["dtype"] == "int8"

    exact = creditbench.run(portfolio_of(loans(90), dictionary=LABELS), scorers="llm", llm=SMALL_MODEL).predictions()
    rounded = pd.read_csv(tmp_path / "p.csv")
    # This tiny model tells applicants apart by hundredths of a logit, so it is held to less than the default is.
    assert spearmanr(exact["llm"], rounded["llm"]).statistic > 0.5
    assert (exact["llm_raw"] - rounded["llm_raw"]).abs().max() < 0.1


@pytest.mark.skipif(not os.environ.get("CREDITBENCH_TEST_DEFAULT_MODEL"), reason="opt-in: it downloads 5 GB")
def test_the_default_model_ranks_applicants_without_labels(monkeypatch):
    monkeypatch.delenv("CREDITBENCH_CACHE")
    monkeypatch.delenv("OMP_NUM_THREADS")
    run = creditbench.run(portfolio_of(), scorers="llm")
    assert run.summary()["scorers"]["llm"]["auc_ci"][0] > 0.5
    assert run.predictions()["llm"].mean() == pytest.approx(loans()["default"].mean(), abs=0.05)
    assert run.rationale(0)["mentions"]
