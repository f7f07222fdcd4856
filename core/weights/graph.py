"""Building an ONNX graph on converted weights, and loading it into ONNX Runtime."""

import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from creditbench.weights.conversion import StoredMatrix
from creditbench.weights.rounding import mixing_matrix

_OPSETS = [helper.make_opsetid("", 23), helper.make_opsetid("com.microsoft", 1)]
_IR_VERSION = 11
# A value in the graph, by its name; or an array, which becomes a constant.
Operand = str | NDArray[np.generic] | np.generic


def integers(*values: int) -> NDArray[np.int64]:
    """A constant such as a shape, or a list of axes."""
    return np.array(values, dtype=np.int64)


class Builder:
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
        self.nodes.append(helper.make_node("Split", [x, self._name(integers(*widths))], outputs, axis=-1))
        return outputs

    def reshape(self, x: str, *shape: int) -> str:
        return self.op("Reshape", x, integers(*shape))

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
        largest = self.op("Max", self.op("ReduceMax", self.op("Abs", mixed), integers(1)), np.float32(1e-12))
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


def allowed_threads() -> int:
    """The user's limit on threads, or 0 if there is none."""
    return int(os.environ.get("OMP_NUM_THREADS", 0))


def open_session(graph: ModelProto, folder: Path, threads: int | None = None) -> onnxruntime.InferenceSession:
    """The graph, ready to run with the converted weights in `folder`."""
    # Builds that report through Windows' own tracing do not heed ORT_DISABLE_TELEMETRY.
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(folder))
    # Idle threads sleep instead of spinning, so that the app and the ML scorers keep their share of the cores.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.intra_op_num_threads = threads or allowed_threads()
    # Every batch has other sizes, so a remembered layout of buffers would never be used again.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(graph.SerializeToString(), options, providers=["CPUExecutionProvider"])
