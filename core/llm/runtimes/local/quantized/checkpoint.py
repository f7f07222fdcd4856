"""A Llama-like model's published files: its shape, and the matrices to convert."""

from pathlib import Path

from creditbench.llm.runtimes.local.quantized.shape import read_shape
from creditbench.weights.tensors import Tensors

# Projections of one input are stacked into one matrix, so that the input is rounded once.
_PROJECTIONS = {
    "attention_in": ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    "attention_out": ("self_attn.o_proj",),
    "mlp_in": ("mlp.gate_proj", "mlp.up_proj"),
    "mlp_out": ("mlp.down_proj",),
}
VOCABULARY = "vocabulary"


class Checkpoint(Tensors):
    """Its weights, with the shape that its config.json gives."""

    def __init__(self, folder: Path) -> None:
        self.shape = read_shape(folder)
        super().__init__(folder)

    def matrices(self) -> dict[str, list[str]]:
        sources = {VOCABULARY: [self.shape.output_weight]}
        for layer in range(self.shape.layers):
            for name, parts in _PROJECTIONS.items():
                sources[f"{layer}.{name}"] = [f"model.layers.{layer}.{part}.weight" for part in parts]
        return sources
