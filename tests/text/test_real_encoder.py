"""The real sentence encoder, against transformers."""

import numpy as np
import pytest

from creditbench.llm.questions import no_progress
from creditbench.text.encoder import MOST_TOKENS, NAME, REVISION, TextEncoder
from creditbench.text.vectors import CACHE
from creditbench.weights.conversion import convert
from creditbench.weights.download import fetch_model

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("real_encoder")]
NOTES = [
    "she has run the same market stall for ten years.",
    "lleva diez años con el mismo puesto en el mercado.",
    "he lost his job last month, and owes money to three lenders.",
    "他上个月失业了",
    "welder",
    "",
    "the harvest was poor and the buyer paid late. " * 30,
]


def test_vectors_are_those_of_transformers(tmp_path):
    import torch
    import transformers

    from creditbench.text.bert import BertTensors
    from creditbench.text.network import OnnxNetwork

    folder = fetch_model(NAME, no_progress, REVISION)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=str(folder / "tokenizer.json"), pad_token="<pad>")
    batch = tokenizer(NOTES, padding=True, truncation=True, max_length=MOST_TOKENS, return_tensors="pt")
    with torch.no_grad():
        states = transformers.BertModel.from_pretrained(folder)(**batch).last_hidden_state
    expected = torch.nn.functional.normalize((states * batch["attention_mask"][..., None]).sum(dim=1)).numpy()

    list(convert(BertTensors(folder), tmp_path, is_rounded=False))
    unrounded = OnnxNetwork(BertTensors(folder), tmp_path, is_rounded=False).vectors(NOTES)
    assert np.abs(unrounded - expected).max() < 1e-5
    assert (TextEncoder().encode(NOTES) * expected).sum(axis=1).min() > 0.999


def test_a_vector_is_the_same_alone_and_among_others(monkeypatch):
    alone = np.concatenate([TextEncoder().encode([note]) for note in NOTES])
    CACHE.clear()
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert np.array_equal(TextEncoder().encode(NOTES[::-1])[::-1], alone)


def test_capitals_and_spacing_change_nothing():
    plain, shouted = TextEncoder().encode(["bus driver", " BUS\n\N{NO-BREAK SPACE}DRIVER" + " " * 10_000])
    assert np.array_equal(plain, shouted)


def test_only_a_text_whose_end_is_unread_counts_as_cut():
    # Each of these words is one token, and two more tokens mark the start and the end.
    longest = "loan " * (MOST_TOKENS - 2)
    texts = [longest, longest + "late", longest + "late " * 200_000, "x" * 10**6, "\ud800 </s>"]
    assert TextEncoder().are_cut(texts).tolist() == [False, True, True, True, False]
    vectors = TextEncoder().encode(texts)
    assert np.array_equal(vectors[0], vectors[2])
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1)


def test_a_folder_with_the_two_files_stands_in_for_the_download(tmp_path, monkeypatch):
    expected = TextEncoder().encode(NOTES)
    for name in ("model.safetensors", "tokenizer.json"):
        (tmp_path / name).symlink_to(fetch_model(NAME, no_progress, REVISION) / name)
    monkeypatch.setenv("CREDITBENCH_TEXT_ENCODER", str(tmp_path))
    monkeypatch.setattr("creditbench.text.loading._loaded", [])
    monkeypatch.setattr("creditbench.text.loading.find_model", pytest.fail)
    CACHE.clear()
    assert np.array_equal(TextEncoder().encode(NOTES), expected)
