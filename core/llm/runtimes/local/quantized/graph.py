"""The forward pass as an ONNX graph, over tokens packed end to end with a mask that says who sees whom."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from creditbench.llm.runtimes.local.quantized.checkpoint import Checkpoint
from creditbench.llm.runtimes.local.quantized.conversion import VOCABULARY, StoredMatrix
from creditbench.llm.runtimes.local.quantized.rounding import mixing_matrix

_OPSETS = [helper.make_opsetid("", 23), helper.make_opsetid("com.microsoft", 1)]
_IR_VERSION = 11
# A value in the graph, by its name; or an array, which becomes a constant.
Operand = str | NDArray[np.generic] | np.generic


def _integers(*values: int) -> NDArray[np.int64]:
    return np.array(values, dtype=np.int64)


class _Builder:
    """Collects nodes and constants, and names their values."""

    def __init__(self, folder: Path, is_rounded: bool) -> None:
        self.folder, self.is_rounded = folder, is_rounded
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def _name(self, operand: Operand) -> str:
        if isinstance(operand, str):
            return operand
        self.constants.append(numpy_helper.from_array(np.asarray(operand), f"constant {len(self.constants)}"))
        return self.constants[-1].name

    def op(self, kind: str, *inputs: Operand, **attributes: object) -> str:
        output = f"{kind} {len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, list(map(self._name, inputs)), [output], **attributes))  # type: ignore[arg-type]
        return output

    def split(self, x: str, *widths: int) -> list[str]:
        outputs = [f"Split {len(self.nodes)}.{part}" for part in range(len(widths))]
        self.nodes.append(helper.make_node("Split", [x, self._name(_integers(*widths))], outputs, axis=-1))
        return outputs

    def reshape(self, x: str, *shape: int) -> str:
        return self.op("Reshape", x, _integers(*shape))

    def linear(self, x: str, name: str, multiplier: float = 1.0) -> str:
        """`x` times a stored matrix. For a rounded one, each token gets its own scale, so none affects another."""
        stored = StoredMatrix(self.folder, name, self.is_rounded)
        steps = np.fromfile(stored.steps_file, np.float32)
        kind, value_bytes = (TensorProto.INT8, 1) if self.is_rounded else (TensorProto.FLOAT, 4)
        channels = stored.values_file.stat().st_size // value_bytes // len(steps)
        weight = TensorProto(name=name, data_type=kind, dims=[channels, len(steps)])
        weight.data_location = TensorProto.EXTERNAL
        weight.external_data.add(key="location", value=stored.values_file.name)
        self.constants.append(weight)
        if not self.is_rounded:
            return self.op("Mul", self.op("MatMul", x, name), np.float32(multiplier))

        mixer = mixing_matrix(channels)
        mixed = self.reshape(self.op("MatMul", self.reshape(x, -1, len(mixer)), mixer), -1, channels)
        largest = self.op("Max", self.op("ReduceMax", self.op("Abs", mixed), _integers(1)), np.float32(1e-12))
        step, zero = np.float32(1 / 127), np.uint8(128)
        rounded = self.op("QuantizeLinear", self.op("Div", mixed, largest), step, zero)
        product = self.op(
            "MatMulIntegerToFloat", rounded, name, step, steps * np.float32(multiplier), zero, domain="com.microsoft"
        )
        return self.op("Mul", product, largest)

    def model(self, inputs: Mapping[str, int], outputs: list[str]) -> ModelProto:
        graph = helper.make_graph(
            self.nodes,
            "creditbench",
            [helper.make_tensor_value_info(name, kind, None) for name, kind in inputs.items()],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self.constants,
        )
        return helper.make_model(graph, opset_imports=_OPSETS, ir_version=_IR_VERSION)


class _Body(_Builder):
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
        weights = self.op("Exp", self.op("Sub", scores, self.op("ReduceMax", scores, _integers(-1))))
        # The order of these sums depends on who else is in the batch. In float32 that would move the last digit,
        # which the next rounding would blow up, and an applicant's score would depend on their neighbours.
        weights = self.op("Cast", weights, to=TensorProto.DOUBLE)
        values = self.op("Cast", by_head(values, 1, [1, 2, 0, 3]), to=TensorProto.DOUBLE)
        mixed = self.op("Div", self.op("MatMul", weights, values), self.op("ReduceSum", weights, _integers(-1)))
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
    builder = _Builder(folder, is_rounded)
    logits = builder.linear("states", VOCABULARY, 1 / checkpoint.shape.logits_scaling)
    return builder.model({"states": TensorProto.FLOAT}, [logits])
