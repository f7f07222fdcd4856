"""A Llama-like model's published files: its shape, and its weights by name."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import ml_dtypes  # noqa: F401 (it teaches NumPy the bfloat16 that most weights are published in)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from creditbench.llm.libraries import TORCH_REMEDY

Matrix = NDArray[np.float32]
ARCHITECTURES = ("granite", "llama", "smollm3")
EMBEDDING = "model.embed_tokens.weight"


@dataclass(frozen=True)
class Shape:
    """What the forward pass needs to know. The four multipliers are Granite's; other models leave them neutral."""

    layers: int
    mlp_width: int
    heads: int
    key_heads: int
    head_size: int
    norm_epsilon: float
    rope_base: float
    layers_with_rope: tuple[bool, ...]
    output_weight: str
    embedding_multiplier: float
    attention_multiplier: float
    residual_multiplier: float
    logit_multiplier: float


def read_shape(folder: Path) -> Shape:
    """Raises ValueError for a model whose forward pass is not the one that `graph.py` builds."""
    from transformers import AutoConfig

    config = AutoConfig.from_pretrained(folder)
    is_supported = (
        config.model_type in ARCHITECTURES
        and config.hidden_act == "silu"
        and config.rope_parameters["rope_type"] == "default"
        and not any(getattr(config, name, None) for name in ("attention_bias", "mlp_bias", "sliding_window"))
        and getattr(config, "quantization_config", None) is None
    )
    if not is_supported:
        served = ", ".join(ARCHITECTURES)
        raise ValueError(
            f"int8 serves plain {served} models, and this is none. It needs float32 on torch. {TORCH_REMEDY}"
        )
    head_size = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    return Shape(
        layers=config.num_hidden_layers,
        mlp_width=config.intermediate_size,
        heads=config.num_attention_heads,
        key_heads=config.num_key_value_heads,
        head_size=head_size,
        norm_epsilon=config.rms_norm_eps,
        rope_base=config.rope_parameters["rope_theta"],
        # Despite its name, SmolLM3's list holds 1 for a layer that does use positions.
        layers_with_rope=tuple(map(bool, getattr(config, "no_rope_layers", [1] * config.num_hidden_layers))),
        output_weight=EMBEDDING if config.tie_word_embeddings else "lm_head.weight",
        embedding_multiplier=getattr(config, "embedding_multiplier", 1.0),
        attention_multiplier=getattr(config, "attention_multiplier", head_size**-0.5),
        residual_multiplier=getattr(config, "residual_multiplier", 1.0),
        logit_multiplier=1 / getattr(config, "logits_scaling", 1.0),
    )


class Checkpoint:
    """Each read opens its file anew, so that gigabytes of read pages do not pile up in the process's memory."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.shape = read_shape(folder)
        index = folder / "model.safetensors.index.json"
        self._files = {}
        if index.exists():
            self._files = json.loads(index.read_bytes())["weight_map"]

    def _path(self, name: str) -> Path:
        return self.folder / self._files.get(name, "model.safetensors")

    def tensor(self, name: str) -> Matrix:
        """A whole weight, in float32."""
        with safe_open(self._path(name), framework="numpy") as file:
            return file.get_tensor(name).astype(np.float32)

    def slices(self, name: str, rows: int) -> Iterator[Matrix]:
        """A whole weight, so many rows at a time, in float32."""
        with safe_open(self._path(name), framework="numpy") as file:
            weight = file.get_slice(name)
            total = weight.get_shape()[0]
            for start in range(0, total, rows):
                yield weight[start : min(start + rows, total)].astype(np.float32)

    def rows(self, name: str, numbers: list[int]) -> Matrix:
        """Some rows of a weight, in float32."""
        with safe_open(self._path(name), framework="numpy") as file:
            weight = file.get_slice(name)
            return np.concatenate([weight[number : number + 1] for number in numbers]).astype(np.float32)
