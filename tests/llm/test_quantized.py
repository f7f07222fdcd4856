"""The 8-bit runtime against transformers' own forward pass, on tiny random models."""

from itertools import islice

import numpy as np
import pytest
import torch
import transformers

from creditbench.llm.runtimes.local.quantized.checkpoint import Checkpoint
from creditbench.llm.runtimes.local.quantized.shape import ARCHITECTURES
from creditbench.llm.settings import DEFAULT_MODEL, LLMSettings
from creditbench.weights.conversion import convert
from creditbench.weights.rounding import mixing_matrix, round_weight
from tests.llm.tiny_models import published, quantized


def prompts(count):
    random = np.random.default_rng(1)
    return [list(range(20)) + random.integers(50, size=random.integers(2, 40)).tolist() for _ in range(count)]


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_scores_and_text_follow_the_unquantized_model(architecture, tmp_path):
    model, decoder, batch = published(architecture, tmp_path), quantized(tmp_path), prompts(30)
    exact = np.array([model(torch.tensor([prompt])).logits[0, -1].numpy() for prompt in batch])
    difference = exact[:, 3] - exact[:, 4]
    assert np.std(decoder.log_odds(batch, [(3, 4)] * 30) - difference) < 0.1 * difference.std()
    steps = decoder.continuations(batch[:2])
    assert np.abs(next(steps) - exact[:2]).mean() < 0.1 * exact.std()
    following = model(torch.tensor([[*batch[1], 9]])).logits[0, -1].numpy()
    assert np.abs(steps.send([8, 9])[1] - following).mean() < 0.1 * exact.std()


def test_an_applicant_scores_alone_exactly_as_in_a_batch(tmp_path):
    published("granite", tmp_path)
    decoder, batch = quantized(tmp_path), prompts(20)
    together = decoder.log_odds(batch, [(3, 4)] * 20)
    assert [decoder.log_odds([prompt], [(3, 4)])[0] for prompt in batch] == pytest.approx(together, abs=1e-6)


def test_mixing_keeps_the_product_and_rounding_stays_within_seven_bits():
    random = np.random.default_rng(0)
    weight, x = random.normal(size=(16, 192)).astype("float32"), random.normal(size=(5, 192))
    integers, steps = round_weight(weight)
    mixed = (x.reshape(-1, 64) @ mixing_matrix(192)).reshape(5, -1)
    assert np.abs(integers).max() == 63
    assert np.std(mixed @ integers * steps - x @ weight.T) < 0.02 * np.std(x @ weight.T)


def test_a_broken_conversion_goes_on_where_it_stopped(tmp_path):
    published("llama", tmp_path)
    broken = convert(Checkpoint(tmp_path), tmp_path / "int8")
    assert list(islice(broken, 6))[-1] == (5, 17)
    broken.close()
    assert [done for done, _ in convert(Checkpoint(tmp_path), tmp_path / "int8")] == list(range(5, 17))
    assert not list(convert(Checkpoint(tmp_path), tmp_path / "int8"))


def test_another_architecture_is_refused_by_name(tmp_path):
    transformers.AutoConfig.for_model("gpt2").save_pretrained(tmp_path)
    with pytest.raises(ValueError, match="needs float32 on torch"):
        Checkpoint(tmp_path)


def test_only_the_default_model_is_quantized_unasked():
    assert LLMSettings(model=DEFAULT_MODEL).precision == "int8"
    assert LLMSettings(model=DEFAULT_MODEL, dtype="float32").precision == "float32"
    assert LLMSettings(model=DEFAULT_MODEL, device="cuda").precision == "float32"
    assert LLMSettings(model="local:HuggingFaceTB/SmolLM2-360M-Instruct").precision == "float32"
