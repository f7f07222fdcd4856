"""A Llama-like model's shape, read from its config.json."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, PositiveInt, ValidationError

from creditbench.llm.libraries import NeedsTorchError
from creditbench.llm.runtimes.local.files import read_json

EMBEDDING = "model.embed_tokens.weight"


@dataclass(frozen=True)
class Shape:
    """What the forward pass needs to know. The four multipliers are Granite's; other models leave them neutral."""

    layers: int
    mlp_width: int
    heads: int
    key_heads: int
    head_size: int
    context_tokens: int
    norm_epsilon: float
    rope_base: float
    layers_with_rope: tuple[bool, ...]
    output_weight: str
    embedding_multiplier: float
    attention_multiplier: float
    residual_multiplier: float
    logit_multiplier: float


class _Config(BaseModel):
    """The entries of config.json that matter. A file may leave out any whose value is transformers' default."""

    hidden_size: PositiveInt = 4096
    intermediate_size: PositiveInt = 11008
    num_hidden_layers: PositiveInt = 32
    num_attention_heads: PositiveInt = 32
    num_key_value_heads: PositiveInt | None = None
    head_dim: PositiveInt | None = None
    max_position_embeddings: PositiveInt = 2048
    hidden_act: str = "silu"
    rms_norm_eps: float = 1e-6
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
        return tuple(interval is None or layer % interval != 0 for layer in range(1, self.num_hidden_layers + 1))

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
    config = _read_config(folder)
    head_size = config.head_dim or config.hidden_size // config.num_attention_heads
    return Shape(
        layers=config.num_hidden_layers,
        mlp_width=config.intermediate_size,
        heads=config.num_attention_heads,
        key_heads=config.num_key_value_heads or config.num_attention_heads,
        head_size=head_size,
        context_tokens=config.max_position_embeddings,
        norm_epsilon=config.rms_norm_eps,
        rope_base=config.rope["rope_theta"],
        layers_with_rope=config.layers_with_rope,
        output_weight=EMBEDDING if config.tie_word_embeddings else "lm_head.weight",
        embedding_multiplier=config.embedding_multiplier,
        attention_multiplier=config.attention_multiplier or head_size**-0.5,
        residual_multiplier=config.residual_multiplier,
        logit_multiplier=1 / config.logits_scaling,
    )


def _read_config(folder: Path) -> _Config:
    stated = read_json(folder / "config.json")
    if "model_type" not in stated:
        raise ValueError("its folder has no config.json that names a model_type")
    if stated["model_type"] not in ARCHITECTURES:
        raise NeedsTorchError(_NOT_SERVED)
    try:
        config = _Config.model_validate(_DEFAULTS[stated["model_type"]] | stated)
    except ValidationError as error:
        fault = error.errors()[0]
        raise ValueError(f"its config.json has a bad {fault['loc'][0]}: {fault['msg']}") from error
    if not config.is_plain:
        raise NeedsTorchError(_NOT_SERVED)
    return config
