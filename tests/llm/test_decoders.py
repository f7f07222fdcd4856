"""The decoders against transformers' own forward pass, on tiny random models."""

import copy

import numpy as np
import pytest
import torch
import transformers

from creditbench.llm.runtimes.local.full_precision.decoders import best_device
from creditbench.llm.runtimes.local.full_precision.packed_model import PackedModel, can_pack
from creditbench.llm.runtimes.local.full_precision.plain_decoder import PlainDecoder
from creditbench.llm.runtimes.local.generation import generate
from creditbench.llm.runtimes.local.tree_decoder import TreeDecoder

SIZES = {
    "vocab_size": 50,
    "hidden_size": 32,
    "num_hidden_layers": 3,
    "num_attention_heads": 4,
    "initializer_range": 0.2,
}
LLAMA_LIKE = {"intermediate_size": 48, "num_key_value_heads": 2, "head_dim": 8}
EXTRAS = {
    "llama": LLAMA_LIKE,
    "qwen2": LLAMA_LIKE,
    "qwen3": LLAMA_LIKE,
    "mistral": LLAMA_LIKE | {"sliding_window": None},
    "gpt2": {},
    "mamba": {},
}


def model_and_decoder(architecture):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(architecture, **SIZES, **EXTRAS[architecture])
    model = transformers.AutoModelForCausalLM.from_config(config).eval().requires_grad_(False)
    assert can_pack(model) == (architecture not in ("gpt2", "mamba"))
    copied = copy.deepcopy(model).to(best_device())
    return model, TreeDecoder(PackedModel(copied)) if can_pack(model) else PlainDecoder(copied)


def prompts(random, count):
    """A long common start, then few enough choices to give branches, repeats and prompts inside prompts."""
    return [
        list(range(20)) + random.integers(2, size=random.integers(1, 60) if n % 2 else 3).tolist() for n in range(count)
    ]


@pytest.mark.parametrize("architecture", EXTRAS)
def test_log_odds_equal_a_plain_pass(architecture):
    model, decoder = model_and_decoder(architecture)
    random = np.random.default_rng(1)
    for batch in (prompts(random, 40), prompts(random, 1), [[7]], prompts(random, 9)):
        logits = [model(torch.tensor([prompt])).logits[0, -1] for prompt in batch]
        expected = [float(row[3] - row[4]) for row in logits]
        assert decoder.log_odds(batch, [(3, 4)] * len(batch)) == pytest.approx(expected, abs=1e-4)


def test_a_shared_prefix_is_computed_once_across_requests():
    _, decoder = model_and_decoder("llama")
    for batch in ([[*range(40), 1, 2], [*range(40), 1, 3], [*range(40), 1, 3]], [[*range(40), 5]]):
        decoder.log_odds(batch, [(3, 4)] * len(batch))
    assert decoder.tokens_computed == 40 + 3 + 1


@pytest.mark.parametrize("architecture", ["llama", "gpt2"])
def test_batched_text_equals_transformers_own(architecture):
    model, decoder = model_and_decoder(architecture)
    batch = prompts(np.random.default_rng(2), 4)
    steps = decoder.continuations(batch)
    logits = next(steps)
    for _ in range(6):
        expected = torch.stack([model(torch.tensor([prompt])).logits[0, -1] for prompt in batch])
        torch.testing.assert_close(torch.from_numpy(logits), expected, atol=1e-4, rtol=0)
        chosen = expected.argmax(dim=1).tolist()
        batch = [[*prompt, token] for prompt, token in zip(batch, chosen, strict=True)]
        logits = steps.send(chosen)
    *_, written = generate(decoder, batch, set(), 5)
    assert [len(tokens) for tokens in written] == [5] * 4
