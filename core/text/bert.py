"""The encoder's forward pass as an ONNX graph, for one text."""

import math
from pathlib import Path

import numpy as np
from onnx import ModelProto, TensorProto

from creditbench.text.encoder import WIDTH
from creditbench.weights.graph import Builder, integers
from creditbench.weights.tensors import Tensors

# The revision is fixed, and so is the model's shape.
_LAYERS = 12
_HEADS = 12
_HEAD_SIZE = WIDTH // _HEADS
_NORM_EPSILON = 1e-12
_PROJECTIONS = {
    "attention_in": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "attention_out": ("attention.output.dense",),
    "mlp_in": ("intermediate.dense",),
    "mlp_out": ("output.dense",),
}
WORDS = "embeddings.word_embeddings.weight"


class BertTensors(Tensors):
    """The encoder's published weights."""

    def matrices(self) -> dict[str, list[str]]:
        return {f"{layer}.{name}": _names(layer, name, "weight") for layer in range(_LAYERS) for name in _PROJECTIONS}


def _names(layer: int, projection: str, kind: str) -> list[str]:
    return [f"encoder.layer.{layer}.{part}.{kind}" for part in _PROJECTIONS[projection]]


class _Bert(Builder):
    def __init__(self, tensors: BertTensors, folder: Path, is_rounded: bool) -> None:
        super().__init__(folder, is_rounded)
        self.tensors = tensors

    def norm(self, x: str, name: str) -> str:
        weight, bias = (self.tensors.tensor(f"{name}.LayerNorm.{kind}") for kind in ("weight", "bias"))
        return self.op("LayerNormalization", x, weight, bias, epsilon=_NORM_EPSILON)

    def project(self, x: str, layer: int, name: str) -> str:
        bias = np.concatenate([self.tensors.tensor(each) for each in _names(layer, name, "bias")])
        return self.op("Add", self.linear(x, f"{layer}.{name}"), bias)

    def embed(self, words: str) -> str:
        places = self.tensors.tensor("embeddings.position_embeddings.weight")
        first_sentence = self.tensors.tensor("embeddings.token_type_embeddings.weight")[0]
        used = self.op("Slice", places + first_sentence, integers(0), self.op("Shape", words, end=1))
        return self.norm(self.op("Add", words, used), "embeddings")

    def layer(self, x: str, number: int) -> str:
        attended = self.attend(*self.split(self.project(x, number, "attention_in"), WIDTH, WIDTH, WIDTH))
        x = self.op("Add", x, self.project(attended, number, "attention_out"))
        x = self.norm(x, f"encoder.layer.{number}.attention.output")
        activated = self.op("Gelu", self.project(x, number, "mlp_in"))
        x = self.op("Add", x, self.project(activated, number, "mlp_out"))
        return self.norm(x, f"encoder.layer.{number}.output")

    def attend(self, queries: str, keys: str, values: str) -> str:
        def by_head(x: str, order: list[int]) -> str:
            return self.op("Transpose", self.reshape(x, -1, _HEADS, _HEAD_SIZE), perm=order)

        scores = self.op("MatMul", by_head(queries, [1, 0, 2]), by_head(keys, [1, 2, 0]))
        scores = self.op("Mul", scores, np.float32(1 / math.sqrt(_HEAD_SIZE)))
        # Softmax's last digit differs between AVX2 and AVX-512, and the next rounding would blow that up.
        weights = self.op("Exp", self.op("Sub", scores, self.op("ReduceMax", scores, integers(-1))))
        summed = self.op("MatMul", weights, by_head(values, [1, 0, 2]))
        mixed = self.op("Div", summed, self.op("ReduceSum", weights, integers(-1)))
        return self.reshape(self.op("Transpose", mixed, perm=[1, 0, 2]), -1, WIDTH)


def bert_graph(tensors: BertTensors, folder: Path, is_rounded: bool = True) -> ModelProto:
    """From `words`, which are the rows of `WORDS` for a text's tokens, to the mean of their final states."""
    bert = _Bert(tensors, folder, is_rounded)
    x = bert.embed("words")
    for number in range(_LAYERS):
        x = bert.layer(x, number)
    return bert.model({"words": TensorProto.FLOAT}, [bert.op("ReduceMean", x, integers(0), keepdims=0)])
