"""A Llama-like model's shape, read from its config.json."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, PositiveInt, ValidationError

from creditbench.llm.libraries import NeedsTorchError
from creditbench.weights.files import read_json

EMBEDDING = "model.embed_tokens.weight"


class Shape(BaseModel):
    """The entries of config.json that matter. A file may leave out any whose value is transformers' default.

    The multipliers and `logits_scaling` are Granite's; other models leave them neutral.
    """

    hidden_size: PositiveInt = 4096
    mlp_width: PositiveInt = Field(11008, alias="intermediate_size")
    layers: PositiveInt = Field(32, alias="num_hidden_layers")
    heads: PositiveInt = Field(32, alias="num_attention_heads")
    num_key_value_heads: PositiveInt | None = None
    head_dim: PositiveInt | None = None
    context_tokens: PositiveInt = Field(2048, alias="max_position_embeddings")
    hidden_act: str = "silu"
    norm_epsilon: float = Field(1e-6, alias="rms_norm_eps")
    tie_word_embeddings: bool = False
    rope_theta: float = 10_000.0
    rope_scaling: dict[str, Any] | None = None
    rope_parameters: dict[str, Any] | None = None
    no_rope_layers: list[int] | None = None
    no_rope_layer_interval: PositiveInt | None = None
    embedding_multiplier: float = 1.0
    attention_multiplier: float | None = None
    residual_multiplier: float = 1.0
    logits_scaling: float = 1.0
    attention_bias: bool = False
    mlp_bias: bool = False
    sliding_window: int | None = None
    quantization_config: dict[str, Any] | None = None

    @property
    def key_heads(self) -> int:
        """How many heads have keys and values of their own."""
        return self.num_key_value_heads or self.heads

    @property
    def head_size(self) -> int:
        """The channels of one head."""
        return self.head_dim or self.hidden_size // self.heads

    @property
    def query_multiplier(self) -> float:
        """What queries are scaled by before they meet the keys."""
        return self.attention_multiplier or self.head_size**-0.5

    @property
    def output_weight(self) -> str:
        """The name of the weight that turns a state into logits."""
        return EMBEDDING if self.tie_word_embeddings else "lm_head.weight"

    @property
    def rope(self) -> dict[str, Any]:
        """How positions are encoded. Files hold this under one name or another, by their age."""
        stated = self.rope_scaling or self.rope_parameters or {}
        return {"rope_type": stated.get("type", "default"), "rope_theta": self.rope_theta} | stated

    @property
    def layers_with_rope(self) -> tuple[bool, ...]:
        """Despite its name, SmolLM3's list holds 1 for a layer that does use positions."""
        if self.no_rope_layers:
            return tuple(map(bool, self.no_rope_layers))
        interval = self.no_rope_layer_interval
        return tuple(interval is None or layer % interval != 0 for layer in range(1, self.layers + 1))

    @property
    def is_plain(self) -> bool:
        """Whether the forward pass is the one that `graph.py` builds."""
        additions = (self.attention_bias, self.mlp_bias, self.sliding_window, self.quantization_config)
        return self.hidden_act == "silu" and self.rope["rope_type"] == "default" and not any(additions)


# Where each architecture's defaults differ from Llama's.
_DEFAULTS: dict[str, dict[str, Any]] = {
    "granite": {"attention_multiplier": 1.0},
    "llama": {},
    "smollm3": {
        "hidden_size": 2048,
        "num_hidden_layers": 36,
        "num_attention_heads": 16,
        "num_key_value_heads": 4,
        "max_position_embeddings": 32768,
        "tie_word_embeddings": True,
        "rope_theta": 2_000_000.0,
        "no_rope_layer_interval": 4,
    },
}
ARCHITECTURES = tuple(_DEFAULTS)
_NOT_SERVED = f"ONNX Runtime serves plain {', '.join(ARCHITECTURES)} models, and this is none"


def read_shape(folder: Path) -> Shape:
    """Raises NeedsTorchError for a model that `graph.py` cannot build, and ValueError for a damaged config.json."""
    stated = read_json(folder / "config.json")
    if "model_type" not in stated:
        raise ValueError("its folder has no config.json that names a model_type")
    if stated["model_type"] not in ARCHITECTURES:
        raise NeedsTorchError(_NOT_SERVED)
    try:
        shape = Shape.model_validate(_DEFAULTS[stated["model_type"]] | stated)
    except ValidationError as error:
        fault = error.errors()[0]
        raise ValueError(f"its config.json has a bad {fault['loc'][0]}: {fault['msg']}") from error
    if not shape.is_plain:
        raise NeedsTorchError(_NOT_SERVED)
    return shape
