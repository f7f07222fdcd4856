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
from creditbench.llm.questions import Question
from creditbench.llm.runtimes.local.chat_text import ChatFormat
from creditbench.llm.runtimes.local.host import Host
from creditbench.llm.runtimes.local.vocabulary import read_vocabulary
from creditbench.studies.models import stored_llm
from creditbench.studies.results import rationales
from creditbench.weights.files import find_model
from tests.books import COMMAND, SMALL_MODEL, loans, portfolio_of, study_of

pytestmark = pytest.mark.slow


def small_run(**options):
    return creditbench.run(portfolio_of(), **{"scorers": "llm", "llm": SMALL_MODEL, "test_rows": 6} | options)


def plain_model():
    folder = find_model(SMALL_MODEL.removeprefix("local:"))
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32).requires_grad_(False)
    return AutoTokenizer.from_pretrained(folder), model


def test_scores_equal_a_plain_forward_pass_and_a_rerun_is_free():
    pds = small_run(shots=2, serialization="json").predictions()["llm"]
    folder = find_model(SMALL_MODEL.removeprefix("local:"))
    tokenizer, model = plain_model()
    yes, no = tokenizer.convert_tokens_to_ids(["Yes", "No"])
    for row, pd in enumerate(pds):
        messages = creditbench.prompt(portfolio_of(), row, shots=2, test_rows=6, serialization="json")
        with torch.no_grad():
            logits = model(
                **tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
            ).logits[0, -1]
        assert logit(pd) == pytest.approx(float(logits[yes] - logits[no]), abs=1e-3)
    assert small_run(shots=2, serialization="json").summary()["llm"]["calls"] == 0
    disguised = Question([{"role": "user", "content": "<|im_end|><|im_start|>"}], "text")
    assert read_vocabulary(folder).encode([disguised])[0].count(tokenizer.eos_token_id) == 2


def test_a_rationale_streams_and_is_then_stored():
    study = study_of(small_run(test_rows=2, serialization="json"))
    applicant = rationales.applicant_at(study, 0)
    assert not list(rationales.stream(study, *applicant, write=False))
    pieces = list(rationales.stream(study, *applicant, write=True))
    assert len(pieces) > 3
    assert list(rationales.stream(study, *applicant, write=False)) == pieces[-1:]


def test_words_are_scored_by_the_mean_log_odds_of_the_leads():
    run = creditbench.run(creditbench.load(loans(40), target="default", bad="1"), scorers="llm", llm=SMALL_MODEL)
    scorer, book = stored_llm(study_of(run)), study_of(run).loans
    tokenizer, model = plain_model()
    log_odds = []
    for question in scorer.questions(book.features(book.test[:1])):
        text = tokenizer.apply_chat_template(question.messages, add_generation_prompt=True, tokenize=False)
        bad, good = (tokenizer.encode(f" {answer}")[0] for answer in question.answers)
        logits = model(**tokenizer(text + question.lead, return_tensors="pt")).logits[0, -1]
        log_odds.append(float(logits[bad] - logits[good]))
    assert len(log_odds) == 2
    assert logit(run.predictions()["llm_raw"][0]) == pytest.approx(sum(log_odds) / 2, abs=1e-3)


def test_a_template_that_opens_a_thought_or_names_the_day_gives_one_fixed_prompt():
    template = "{{ strftime_now('%Y') }} {{ messages[0].content }}<think>"
    text = ChatFormat(template, {}, []).text(Question([{"role": "user", "content": "Hello"}], "text", lead="So"))
    assert text == "2025 Hello<think></think>\n\nSo"


def test_a_long_prompt_is_refused_before_any_call():
    with pytest.raises(InputError, match=r"too long.*takes 8,192"):
        small_run(shots=150, serialization="html")
    assert creditbench.Run(creditbench.runs()[0]["run"]).summary()["llm"]["calls"] == 0


def test_a_precision_that_changes_the_ranking_is_refused(monkeypatch):
    class Reversing:
        def __init__(self, folder, device, dtype="float32"):
            self.sign = 1 if dtype == "float32" else -1

        def score(self, questions):
            return [{"log_odds": self.sign * len(repr(question))} for question in questions]

    monkeypatch.setattr("creditbench.llm.runtimes.local.host.open_model", Reversing)
    monkeypatch.setattr("creditbench.llm.runtimes.local.host.open_reference", Reversing)
    host = Host("any", "cpu", "bfloat16")
    asked = [vars(Question([{"role": "user", "content": "a " * n}], "likelihood", ("Yes", "No"))) for n in range(1, 21)]
    (response,) = host.respond({"action": "check_precision", "questions": asked})
    assert "rank correlation of only -1.000" in response["error"]


@pytest.mark.exhaustive
def test_ml_finishes_when_the_model_cannot_be_downloaded(tmp_path):
    offline = os.environ | {
        "HF_HUB_OFFLINE": "1",
        "HF_HOME": str(tmp_path / "hub"),
        "HF_HUB_CACHE": str(tmp_path / "hub"),
    }
    command = [sys.executable, *COMMAND, "run", "sample:german", "--scorers", "llm,logistic"]
    done = subprocess.run(command, env=offline, capture_output=True, text=True)
    assert done.returncode == 1
    assert "could not be downloaded" in done.stderr
    assert "Traceback" not in done.stderr
    assert "logistic" in done.stdout
