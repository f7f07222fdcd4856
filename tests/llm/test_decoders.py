"""The decoders against transformers' own forward pass, on tiny random models."""

import copy
from unittest.mock import Mock

import numpy as np
import pytest
import torch
import transformers

from creditbench.llm.runtimes.local.generation import generate
from creditbench.llm.runtimes.local.on_torch import PlainDecoder, best_device
from tests.llm.tiny_models import published, quantized

SIZES = {
    "vocab_size": 50,
    "hidden_size": 32,
    "num_hidden_layers": 3,
    "num_attention_heads": 4,
    "initializer_range": 0.2,
}
# What torch runs in these tests. Llama is run on ONNX Runtime.
ON_TORCH = {"qwen3": {"intermediate_size": 48, "num_key_value_heads": 2, "head_dim": 8}, "gpt2": {}, "mamba": {}}


def model_and_decoder(architecture, folder):
    if architecture not in ON_TORCH:
        return published(architecture, folder), quantized(folder, is_rounded=False)
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(architecture, **SIZES, **ON_TORCH[architecture])
    model = transformers.AutoModelForCausalLM.from_config(config).eval().requires_grad_(False)
    return model, PlainDecoder(copy.deepcopy(model).to(best_device()))


def prompts(random, count):
    """A long common start, then few enough choices to give branches, repeats and prompts inside prompts."""
    return [
        list(range(20)) + random.integers(2, size=random.integers(1, 60) if n % 2 else 3).tolist() for n in range(count)
    ]


@pytest.mark.parametrize("architecture", ["llama", *ON_TORCH])
def test_log_odds_equal_a_plain_pass(architecture, tmp_path):
    model, decoder = model_and_decoder(architecture, tmp_path)
    random = np.random.default_rng(1)
    for batch in (prompts(random, 40), prompts(random, 1), [[7]], prompts(random, 9)):
        logits = [model(torch.tensor([prompt])).logits[0, -1] for prompt in batch]
        expected = [float(row[3] - row[4]) for row in logits]
        assert decoder.log_odds(batch, [(3, 4)] * len(batch)) == pytest.approx(expected, abs=1e-4)


def test_a_shared_prefix_is_computed_once_across_requests(tmp_path):
    _, decoder = model_and_decoder("llama", tmp_path)
    decoder.model.forward = forward = Mock(wraps=decoder.model.forward)
    for batch in ([[*range(40), 1, 2], [*range(40), 1, 3], [*range(40), 1, 3]], [[*range(40), 5]]):
        decoder.log_odds(batch, [(3, 4)] * len(batch))
    # The second request has one new token, which the model then runs again beside a twin.
    assert [len(call.args[0]) for call in forward.call_args_list] == [40 + 3, 1, 2]


@pytest.mark.parametrize("architecture", ["llama", "gpt2"])
def test_batched_text_equals_transformers_own(architecture, tmp_path):
    model, decoder = model_and_decoder(architecture, tmp_path)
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
