"""The forward pass as an ONNX graph, over tokens packed end to end with a mask that says who sees whom."""

from pathlib import Path

import numpy as np
from onnx import ModelProto, TensorProto

from creditbench.llm.runtimes.local.quantized.checkpoint import VOCABULARY, Checkpoint
from creditbench.weights.graph import Builder, integers


class _Body(Builder):
    def __init__(self, checkpoint: Checkpoint, folder: Path, is_rounded: bool) -> None:
        super().__init__(folder, is_rounded)
        self.checkpoint, self.shape = checkpoint, checkpoint.shape
        self.new_memory: list[str] = []

    def norm(self, x: str, name: str) -> str:
        weight = self.checkpoint.tensor(f"model.{name}.weight")
        return self.op("RMSNormalization", x, weight, epsilon=self.shape.norm_epsilon)

    def layer(self, x: str, number: int) -> str:
        shape = self.shape
        key_width = shape.key_heads * shape.head_size
        projected = self.linear(self.norm(x, f"layers.{number}.input_layernorm"), f"{number}.attention_in")
        queries, keys, values = self.split(projected, shape.heads * shape.head_size, key_width, key_width)
        if shape.layers_with_rope[number]:
            queries, keys = self.place(queries, shape.heads), self.place(keys, shape.key_heads)
        self.new_memory += [keys, values]
        mask = "mask"
        if number == shape.layers - 1:
            # Beyond its keys and values, the last layer matters only where an answer is read.
            x, queries, mask = (self.op("Gather", each, "wanted") for each in (x, queries, mask))
        keys = self.op("Concat", f"keys {number}", keys, axis=0)
        values = self.op("Concat", f"values {number}", values, axis=0)
        attended = self.attend(queries, keys, values, mask)
        x = self.op("Add", x, self.linear(attended, f"{number}.attention_out", shape.residual_multiplier))

        widened = self.linear(self.norm(x, f"layers.{number}.post_attention_layernorm"), f"{number}.mlp_in")
        gate, up = self.split(widened, shape.mlp_width, shape.mlp_width)
        activated = self.op("Mul", self.op("Mul", gate, self.op("Sigmoid", gate)), up)
        return self.op("Add", x, self.linear(activated, f"{number}.mlp_out", shape.residual_multiplier))

    def place(self, x: str, heads: int) -> str:
        """Turn each head by its token's position."""
        width = heads * self.shape.head_size
        turned = self.op("RotaryEmbedding", self.reshape(x, 1, -1, width), "cos", "sin", num_heads=heads)
        return self.reshape(turned, -1, width)

    def attend(self, queries: str, keys: str, values: str, mask: str) -> str:
        shape = self.shape
        group = shape.heads // shape.key_heads

        def by_head(x: str, heads_a_key: int, order: list[int]) -> str:
            return self.op("Transpose", self.reshape(x, -1, shape.key_heads, heads_a_key, shape.head_size), perm=order)

        scaled = self.op("Mul", queries, np.float32(shape.query_multiplier))
        scores = self.op("MatMul", by_head(scaled, group, [1, 2, 0, 3]), by_head(keys, 1, [1, 2, 3, 0]))
        scores = self.op("Add", scores, mask)
        weights = self.op("Exp", self.op("Sub", scores, self.op("ReduceMax", scores, integers(-1))))
        # The order of these sums depends on who else is in the batch. In float32 that would move the last digit,
        # which the next rounding would blow up, and an applicant's score would depend on their neighbours.
        weights = self.op("Cast", weights, to=TensorProto.DOUBLE)
        values = self.op("Cast", by_head(values, 1, [1, 2, 0, 3]), to=TensorProto.DOUBLE)
        mixed = self.op("Div", self.op("MatMul", weights, values), self.op("ReduceSum", weights, integers(-1)))
        by_token = self.op("Transpose", self.op("Cast", mixed, to=TensorProto.FLOAT), perm=[2, 0, 1, 3])
        return self.reshape(by_token, -1, shape.heads * shape.head_size)


def memory_names(layers: int) -> list[str]:
    """The inputs that take earlier tokens' keys and values, in the order in which the new ones are returned."""
    return [f"{part} {number}" for number in range(layers) for part in ("keys", "values")]


def body_graph(checkpoint: Checkpoint, folder: Path, is_rounded: bool) -> ModelProto:
    """From embeddings to the final states of the `wanted` tokens, followed by all tokens' keys and values."""
    body, x = _Body(checkpoint, folder, is_rounded), "embeddings"
    for number in range(checkpoint.shape.layers):
        x = body.layer(x, number)
    floats = ["embeddings", "cos", "sin", "mask", *memory_names(checkpoint.shape.layers)]
    inputs = dict.fromkeys(floats, TensorProto.FLOAT) | {"wanted": TensorProto.INT64}
    return body.model(inputs, [body.norm(x, "norm"), *body.new_memory])


def vocabulary_graph(checkpoint: Checkpoint, folder: Path, is_rounded: bool) -> ModelProto:
    """From final states to every token's logit."""
    builder = Builder(folder, is_rounded)
    logits = builder.linear("states", VOCABULARY, 1 / checkpoint.shape.logits_scaling)
    return builder.model({"states": TensorProto.FLOAT}, [logits])
