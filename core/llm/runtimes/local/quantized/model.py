"""A converted model, loaded into ONNX Runtime."""

from functools import cached_property
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from creditbench.llm.runtimes.local.quantized.checkpoint import Checkpoint
from creditbench.llm.runtimes.local.quantized.graph import body_graph, memory_names, vocabulary_graph
from creditbench.llm.runtimes.local.quantized.shape import EMBEDDING
from creditbench.weights.graph import open_session
from creditbench.weights.tensors import Matrix

_SPARE_SLOTS = 512


class QuantizedModel:
    """It takes tokens packed end to end, and keeps their keys and values in numbered slots.

    `folder` holds what `convert` wrote.
    """

    # Tokens to a pass. The kernels are at full speed from about 64; more only adds attention between unrelated ones.
    stretch = 128

    def __init__(self, checkpoint: Checkpoint, folder: Path, is_rounded: bool) -> None:
        self._is_rounded = is_rounded
        self._checkpoint, self._folder, self._shape = checkpoint, folder, checkpoint.shape
        self._body = open_session(body_graph(checkpoint, folder, is_rounded), folder)
        self._memory_names = memory_names(self._shape.layers)
        self._memory = self._empty_memory(0)

    @cached_property
    def _vocabulary(self) -> onnxruntime.InferenceSession:
        return open_session(vocabulary_graph(self._checkpoint, self._folder, self._is_rounded), self._folder)

    def _empty_memory(self, slots: int) -> Matrix:
        return np.empty((len(self._memory_names), slots, self._shape.key_heads * self._shape.head_size), np.float32)

    def keep(self, slots: NDArray[np.intp], start: int) -> None:
        """Move the given slots so that they follow one another from `start`."""
        self._memory[:, start : start + len(slots)] = self._memory[:, slots]

    def forward(self, tokens: list[int], positions: list[int], visible: NDArray[np.bool_], wanted: list[int]) -> Matrix:
        """The final states of the `wanted` tokens.

        `visible` has a row for each token and a column for each slot; the tokens fill the last slots.
        """
        if len(tokens) == 1:
            # A lone row would take another kernel, whose last digit differs. So it gets a twin that nothing sees.
            both_rows = np.pad(visible, [(0, 0), (0, 1)]).repeat(2, axis=0)
            return self.forward(tokens * 2, positions * 2, both_rows, wanted)
        end = visible.shape[1]
        start = end - len(tokens)
        if end > self._memory.shape[1]:
            grown = self._empty_memory(end + _SPARE_SLOTS)
            grown[:, :start] = self._memory[:, :start]
            self._memory = grown
        shape = self._shape
        angles = np.outer(positions, shape.rope["rope_theta"] ** -(np.arange(0, shape.head_size, 2) / shape.head_size))
        inputs = {
            "embeddings": self._checkpoint.rows(EMBEDDING, tokens) * np.float32(shape.embedding_multiplier),
            "cos": np.cos(angles)[None].astype(np.float32),
            "sin": np.sin(angles)[None].astype(np.float32),
            "mask": np.where(visible, np.float32(0), np.float32(-1e30)),
            # Two spare rows keep the last layer from having a lone row, or none at all.
            "wanted": np.array([*wanted, 0, 0], dtype=np.int64),
            **dict(zip(self._memory_names, self._memory[:, :start], strict=True)),
        }
        states, *new_memory = self._body.run(None, inputs)
        self._memory[:, start:end] = new_memory
        return states[: len(wanted)]

    def output_rows(self, tokens: list[int]) -> Matrix:
        """The output layer's weights for these tokens, unrounded."""
        return self._checkpoint.rows(self._shape.output_weight, tokens) * np.float32(1 / self._shape.logits_scaling)

    def logits(self, states: Matrix) -> Matrix:
        """The logits of the whole vocabulary, for each state."""
        return self._vocabulary.run(None, {"states": states})[0]
