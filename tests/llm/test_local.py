"""The real small model, which is downloaded on first use."""

import os
import subprocess
import sys

import pytest
import torch
from scipy.special import logit
from transformers import AutoModelForCausalLM, AutoTokenizer

import creditbench
from creditbench import InputError
from creditbench.lending.assessment import rationale
from creditbench.llm.questions import Question
from creditbench.llm.runtimes.local.download import find_model
from creditbench.llm.runtimes.local.host import Host
from creditbench.llm.runtimes.local.tokenizer import ChatTokenizer
from tests.books import COMMAND, SMALL_MODEL, portfolio_of, study_of


def small_run(**options):
    return creditbench.run(portfolio_of(), **{"scorers": "llm", "llm": SMALL_MODEL, "test_rows": 6} | options)


def test_scores_equal_a_plain_forward_pass_and_a_rerun_is_free():
    pds = small_run(shots=2).predictions()["llm"]
    folder = find_model(SMALL_MODEL.removeprefix("local:"))
    tokenizer, model = (
        AutoTokenizer.from_pretrained(folder),
        AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32),
    )
    yes, no = tokenizer.convert_tokens_to_ids(["Yes", "No"])
    for row, pd in enumerate(pds):
        messages = creditbench.prompt(portfolio_of(), row, shots=2, test_rows=6)
        with torch.no_grad():
            logits = model(
                **tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
            ).logits[0, -1]
        assert logit(pd) == pytest.approx(float(logits[yes] - logits[no]), abs=1e-3)
    assert small_run(shots=2).summary()["llm"]["calls"] == 0
    disguised = Question([{"role": "user", "content": "<|im_end|><|im_start|>"}], "text")
    assert ChatTokenizer(str(folder)).encode([disguised])[0].count(tokenizer.eos_token_id) == 2


def test_a_rationale_streams_and_is_then_stored():
    study = study_of(small_run(test_rows=2))
    applicant = study.book.features(study.book.test[:1])
    assert not list(rationale(study, applicant, write=False))
    pieces = list(rationale(study, applicant, write=True))
    assert len(pieces) > 3 and list(rationale(study, applicant, write=False)) == pieces[-1:]


def test_a_long_prompt_is_refused_before_any_call():
    with pytest.raises(InputError, match=r"too long.*takes 8,192"):
        small_run(shots=150, serialization="html")
    assert creditbench.Run(creditbench.runs()[0]["run"]).summary()["llm"]["calls"] == 0


def test_a_precision_that_changes_the_ranking_is_refused(monkeypatch):
    class Reversing:
        def __init__(self, folder, device, dtype):
            self.sign = 1 if dtype == "float32" else -1

        def log_odds(self, prompts, answers):
            return [self.sign * len(prompt) for prompt in prompts]

    monkeypatch.setattr("creditbench.llm.runtimes.local.host.load_decoder", Reversing)
    small_run(test_rows=1)
    host = Host(str(find_model(SMALL_MODEL.removeprefix("local:"))), "cpu", "bfloat16")
    asked = [vars(Question([{"role": "user", "content": "a " * n}], "likelihood", ("Yes", "No"))) for n in range(1, 21)]
    (response,) = host.respond({"action": "check_precision", "questions": asked})
    assert "rank correlation of only -1.000" in response["error"]


def test_ml_finishes_when_the_model_cannot_be_downloaded(tmp_path):
    offline = os.environ | {
        "HF_HUB_OFFLINE": "1",
        "HF_HOME": str(tmp_path / "hub"),
        "HF_HUB_CACHE": str(tmp_path / "hub"),
    }
    command = [sys.executable, *COMMAND, "run", "sample:german", "--scorers", "llm,logistic"]
    done = subprocess.run(command, env=offline, capture_output=True, text=True)
    assert done.returncode == 1 and "could not be downloaded" in done.stderr and "Traceback" not in done.stderr
    assert "logistic" in done.stdout
