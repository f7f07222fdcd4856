"""Reading each fact once, against one plain pass of transformers for each applicant, with the same mask."""

import numpy as np
import pytest
import torch
from scipy.special import logit
from transformers import AutoModelForCausalLM, AutoTokenizer

import creditbench
from creditbench.estimators import LLMScorer
from creditbench.llm.questions import Question, no_progress
from creditbench.llm.runtimes.local import fact_reading
from creditbench.llm.runtimes.local.fact_reading import FactPrompt
from creditbench.llm.runtimes.local.host import open_model
from creditbench.llm.tokens import unshared_tokens
from creditbench.studies.models import stored_llm
from creditbench.weights.download import fetch_model
from tests.books import SMALL_MODEL, loans, portfolio_of, study_of
from tests.llm.tiny_models import published, quantized


def plain_logits(model, opening, facts, lead):
    """The whole prompt in one pass, with the mask and the positions spelled out token by token."""
    lead_start = len(opening) + max(24, *(len(fact) for fact in facts))
    placed = [("opening", token, position) for position, token in enumerate(opening)]
    for number, fact in enumerate(facts):
        placed += [(number, token, len(opening) + offset) for offset, token in enumerate(fact)]
    placed += [("lead", token, lead_start + offset) for offset, token in enumerate(lead)]
    parts, tokens, positions = zip(*placed, strict=True)
    mask = torch.full((len(tokens), len(tokens)), -torch.inf)
    for row, part in enumerate(parts):
        for column in range(row + 1):
            if parts[column] in ("opening", part) or row == len(tokens) - 1:
                mask[row, column] = 0
    return model(torch.tensor([tokens]), mask[None, None], torch.tensor([positions])).logits[0, -1]


def applicants(count, seed=0):
    """Six columns of four values, one of them longer than the room for facts, under two openings and two leads."""
    random = np.random.default_rng(seed)
    values = [
        [(column, *random.integers(50, size=random.integers(1, 8)).tolist()) for _ in range(4)] for column in range(6)
    ]
    values[0][0] = tuple(random.integers(50, size=30).tolist())
    openings, leads = [tuple(range(20)), tuple(range(12))], [(7, 8, 9), (7, 5)]
    return [
        FactPrompt(
            openings[number >= count - 3],
            tuple(column[random.integers(4)] for column in values),
            leads[random.integers(2)],
        )
        for number in range(count)
    ]


def scores(decoder, prompts):
    return decoder.log_odds_by_fact(prompts, [(3, 4)] * len(prompts))


@pytest.mark.parametrize("most_kept", [2500, 70])
def test_scores_equal_a_plain_pass_even_when_facts_must_be_forgotten(tmp_path, monkeypatch, most_kept):
    monkeypatch.setattr(fact_reading, "_MOST_KEPT_TOKENS", most_kept)
    model, prompts = published("granite", tmp_path), applicants(20)
    logits = [plain_logits(model, prompt.opening, prompt.facts, prompt.lead) for prompt in prompts]
    expected = [float(row[3] - row[4]) for row in logits]
    assert scores(quantized(tmp_path, is_rounded=False), prompts) == pytest.approx(expected, abs=1e-4)


def test_a_score_does_not_depend_on_who_or_what_came_before(tmp_path, monkeypatch):
    published("granite", tmp_path)
    prompts = applicants(150)
    together = scores(quantized(tmp_path), prompts)
    monkeypatch.setattr(fact_reading, "_MOST_KEPT_TOKENS", 70)
    decoder = quantized(tmp_path)
    for number in np.random.default_rng(1).permutation(150)[:30]:
        if number % 3 == 0:
            decoder.log_odds([[*range(20), 1]], [(3, 4)])
        assert scores(decoder, [prompts[number]]) == [together[number]]


def test_an_applicant_whose_facts_are_known_costs_one_token(tmp_path, monkeypatch):
    published("granite", tmp_path)
    decoder, prompts = quantized(tmp_path), applicants(100)[:90]
    scores(decoder, prompts)
    computed, forward = [], decoder.model.forward
    monkeypatch.setattr(
        decoder.model, "forward", lambda tokens, *rest: computed.extend(tokens) or forward(tokens, *rest)
    )
    scores(decoder, prompts[::-1])
    assert len(computed) == 90


def test_the_estimate_counts_each_fact_once():
    def question(record):
        return Question([{"role": "user", "content": record}], "likelihood", ("bad", "good"), by_fact=True)

    records = [f"{first * 35}\n{second * 35}" for first in "ab" for second in "cd"]
    # Four facts of ten tokens each, and one token for each of four applicants.
    assert unshared_tokens([question(record) for record in records]) == 44


@pytest.mark.parametrize(
    ("options", "by_fact"),
    [
        ({}, True),
        ({"prompt": {"serialization": "list"}}, False),
        ({"llm": SMALL_MODEL}, False),
        ({"llm": "local:model.gguf"}, False),
        ({"llm": "openai:any", "prompt": {"serialization": "words"}}, False),
    ],
)
def test_only_words_on_a_runtime_that_can_are_read_by_fact(options, by_fact):
    X = loans(20)[["income"]]
    scorer = LLMScorer(dictionary={"income": {"label": "income"}}, **options).fit(X, [0, 1] * 10)
    assert {question.by_fact for question in scorer.questions(X)} == {by_fact}


def test_a_run_says_when_its_runtime_read_the_whole_prompt(endpoint):
    run = creditbench.run(portfolio_of(loans(60)), scorers="llm", serialization="words", **endpoint.options)
    assert run.summary()["scorers"]["llm"]["reading"] == "whole"


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_real_model_gives_the_scores_of_a_plain_pass_in_torch():
    folder = fetch_model(SMALL_MODEL.removeprefix("local:"), no_progress)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32).requires_grad_(False)
    run = creditbench.run(portfolio_of(loans(60)), scorers="llm", llm=SMALL_MODEL, dtype="int8", prompt="shap")
    assert run.summary()["scorers"]["llm"]["reading"] == "by-fact"
    book = study_of(run).loans
    questions = stored_llm(study_of(run)).questions(book.features(book.test))
    expected = []
    for question in questions:
        record = question.messages[-1]["content"]
        text = tokenizer.apply_chat_template(question.messages, add_generation_prompt=True, tokenize=False)
        opening, _, closing = text.rpartition(record)
        facts = [tokenizer.encode(line + "\n") for line in record.splitlines()]
        logits = plain_logits(model, tokenizer.encode(opening), facts, tokenizer.encode(closing + question.lead))
        bad, good = (tokenizer.encode(f" {answer}")[0] for answer in question.answers)
        expected.append(float(logits[bad] - logits[good]))

    unrounded = open_model(folder, "cpu", "float32")
    list(unrounded.prepare())
    assert [result["log_odds"] for result in unrounded.score(questions)] == pytest.approx(expected, abs=1e-3)
    # So small a model loses much by rounding, so the run's own scores are only close.
    assert logit(run.predictions()["llm_raw"]).tolist() == pytest.approx(
        np.reshape(expected, (-1, 2)).mean(axis=1), abs=1
    )
