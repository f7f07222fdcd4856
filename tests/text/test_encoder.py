"""What is worked out and what is remembered, and an encoder that cannot be had."""

import numpy as np
import pytest

from creditbench.errors import InputError, StoppedError
from creditbench.llm.questions import no_progress
from creditbench.text.encoder import NAME, REVISION, WIDTH, TextEncoder
from creditbench.text.loading import FOLDER_VARIABLE, loaded_network
from creditbench.text.vectors import VectorCache
from creditbench.workbench.doctor import _text_encoder


@pytest.fixture
def not_loaded(monkeypatch):
    monkeypatch.setattr("creditbench.text.loading._loaded", [])
    monkeypatch.delenv(FOLDER_VARIABLE, raising=False)


def test_each_distinct_text_is_worked_out_once(fake_encoder):
    first = TextEncoder().encode(["baker", "driver", "baker"])
    second = TextEncoder().encode(["driver", "nurse", "baker"])
    assert fake_encoder.seen == ["baker", "driver", "nurse"]
    assert np.array_equal(first, fake_encoder.vectors(["baker", "driver", "baker"]))
    assert np.array_equal(second[[2, 0]], first[:2])
    assert TextEncoder().encode([]).shape == (0, WIDTH)


def test_memory_drops_the_vector_that_has_gone_unused_for_longest():
    cache, vector = VectorCache(most=2), np.ones(3, np.float32)
    cache.add({b"a": vector, b"b": vector})
    cache.find([b"a"])
    cache.add({b"c": vector})
    assert cache.find([b"a", b"b", b"c"]).keys() == {b"a", b"c"}


def test_another_revision_is_refused_even_for_a_cached_text(fake_encoder):
    TextEncoder().encode(["baker"])
    with pytest.raises(InputError, match=f"@older.*{REVISION}"):
        TextEncoder(f"{NAME}@older").encode(["baker"])


@pytest.mark.parametrize(("weights", "fault"), [(None, "is missing"), (b"other weights", "of another model")])
def test_a_folder_stands_in_only_with_the_very_same_files(not_loaded, tmp_path, monkeypatch, weights, fault):
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    if weights:
        (tmp_path / "model.safetensors").write_bytes(weights)
    with pytest.raises(StoppedError, match=fault):
        loaded_network(no_progress)
    assert not _text_encoder().ok


def test_offline_the_error_gives_the_size_and_the_way_round(not_loaded, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(StoppedError, match=f"0.5 GB.*could not be downloaded.*{FOLDER_VARIABLE}"):
        loaded_network(no_progress)
    assert _text_encoder().ok
