"""A machine on which something is missing or broken."""

import json

import pytest

import creditbench
from creditbench.llm.questions import Question, no_progress
from creditbench.llm.runtimes.local.host import open_model, open_reference
from creditbench.store.store import Store
from creditbench.weights.download import fetch_model
from tests.books import SMALL_MODEL, portfolio_of


def without(monkeypatch, *libraries):
    monkeypatch.setattr("creditbench.extras.find_spec", lambda name: None if name in libraries else name)


@pytest.mark.slow
def test_the_doctor_finds_a_damaged_store_and_a_runtime_that_does_not_load(cli, endpoint, tmp_path, monkeypatch):
    Store().database.file.write_bytes(b"not a database" * 100)
    (tmp_path / "onnxruntime.py").write_text("raise ImportError('DLL load failed')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    without(monkeypatch, "torch", "xllamacpp")
    done = cli("doctor", "--json", *endpoint.flags)
    checks = {check["name"]: check for check in json.loads(done.stdout)["checks"]}
    assert done.returncode == 1
    assert {"memory", "disk"} <= checks.keys()
    assert [checks[name]["ok"] for name in ("store", "runtime", "ml", "torch", "endpoint")] == [
        False,
        False,
        True,
        True,
        True,
    ]
    assert "DLL load failed" in checks["runtime"]["message"]
    assert "Visual C++" in checks["runtime"]["message"]
    assert [checks[name]["ok"] for name in ("gguf", "stats")] == [True, True]
    assert 'pip install ".[gguf]"' in checks["gguf"]["message"]
    assert "pip install" not in checks["stats"]["message"]


def test_without_a_local_runtime_ml_finishes_and_nothing_is_downloaded(monkeypatch):
    without(monkeypatch, "onnxruntime", "torch")
    monkeypatch.setattr("creditbench.llm.runtimes.local.runtime.fetch_model", pytest.fail)
    with pytest.raises(creditbench.StoppedError, match="ML scorers and endpoints work without it"):
        creditbench.run(portfolio_of(), scorers="logistic,llm", llm="local:nobody/not-downloaded")
    assert creditbench.Run(creditbench.runs()[0]["run"]).summary()["scorers"]["logistic"]["auc"] > 0.7


@pytest.mark.slow
def test_float32_gives_the_same_scores_on_onnx_runtime_as_on_torch():
    folder = fetch_model(SMALL_MODEL.removeprefix("local:"), no_progress)
    asked = [f"The applicant has {count} late payments. Will they default?" for count in (0, 3, 12)]
    questions = [Question([{"role": "user", "content": text}], "likelihood", ("Yes", "No")) for text in asked]
    by_torch = open_reference(folder, "cpu").score(questions)
    model = open_model(folder, "cpu", "float32")
    assert list(model.prepare())
    assert [each["log_odds"] for each in model.score(questions)] == pytest.approx(
        [each["log_odds"] for each in by_torch], abs=1e-3
    )
