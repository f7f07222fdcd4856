"""Writing a model's weights to disk for ONNX Runtime, once. A broken conversion goes on where it stopped."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from creditbench.llm.runtimes.local.quantized.checkpoint import Checkpoint, Matrix
from creditbench.llm.runtimes.local.quantized.rounding import round_weight

# Projections of one input are stacked into one matrix, so that the input is rounded once.
_PROJECTIONS = {
    "attention_in": ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    "attention_out": ("self_attn.o_proj",),
    "mlp_in": ("mlp.gate_proj", "mlp.up_proj"),
    "mlp_out": ("mlp.down_proj",),
}
VOCABULARY = "vocabulary"
# Few enough to stay in the processor's cache.
_ROWS_AT_A_TIME = 128


@dataclass(frozen=True)
class StoredMatrix:
    """One matrix: a file of bare values, which ONNX Runtime reads itself, and a file of steps."""

    folder: Path
    name: str
    is_rounded: bool
    """To 8 bits. If not, its values are float32 and its steps are 1."""

    @property
    def values_file(self) -> Path:
        """Holds the weights, with a column for each output."""
        return self.folder / f"{self.name}.{'int8' if self.is_rounded else 'float32'}"

    @property
    def steps_file(self) -> Path:
        """Holds each output's scale."""
        return self.folder / f"{self.name}.{'steps' if self.is_rounded else 'ones'}"

    def exists(self) -> bool:
        """Whether it has been converted whole."""
        return self.values_file.exists() and self.steps_file.exists()


def _sources(checkpoint: Checkpoint) -> dict[str, list[str]]:
    """For each stored matrix, the names of the published weights that it stacks."""
    sources = {VOCABULARY: [checkpoint.shape.output_weight]}
    for layer in range(checkpoint.shape.layers):
        for name, parts in _PROJECTIONS.items():
            sources[f"{layer}.{name}"] = [f"model.layers.{layer}.{part}.weight" for part in parts]
    return sources


def convert(checkpoint: Checkpoint, folder: Path, is_rounded: bool = True) -> Iterator[tuple[int, int]]:
    """Write whatever is missing from `folder`, yielding the matrices done and the matrices in all."""
    folder.mkdir(parents=True, exist_ok=True)
    sources = _sources(checkpoint)
    # Each slice is too small for BLAS's own threads, so the slices are shared out instead.
    with FileLock(folder / "lock"), threadpool_limits(1), ThreadPoolExecutor(os.cpu_count()) as pool:
        for done, (name, parts) in enumerate(sources.items()):
            stored = StoredMatrix(folder, name, is_rounded)
            if stored.exists():
                continue
            yield done, len(sources)
            slices = (rows for part in parts for rows in checkpoint.slices(part, _ROWS_AT_A_TIME))
            values, steps = zip(*pool.map(round_weight if is_rounded else _unrounded, slices), strict=True)
            _write_whole(stored.values_file, np.ascontiguousarray(np.concatenate(values, axis=1)))
            _write_whole(stored.steps_file, np.concatenate(steps))


def _unrounded(weight: Matrix) -> tuple[Matrix, Matrix]:
    return weight.T, np.ones(len(weight), np.float32)


def _write_whole(path: Path, values: NDArray[np.generic]) -> None:
    """The file gets its name only when all of it is on the disk."""
    unfinished = path.with_name("unfinished")
    with unfinished.open("wb") as file:
        file.write(values.data)
        file.flush()
        os.fsync(file.fileno())
    unfinished.replace(path)
