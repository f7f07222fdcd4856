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

from creditbench.weights.rounding import round_weight
from creditbench.weights.tensors import Matrix, Tensors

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


def convert(tensors: Tensors, folder: Path, is_rounded: bool = True) -> Iterator[tuple[int, int]]:
    """Write whatever is missing from `folder`, yielding the matrices done and the matrices in all."""
    folder.mkdir(parents=True, exist_ok=True)
    sources = tensors.matrices()
    # Each slice is too small for BLAS's own threads, so the slices are shared out instead.
    with FileLock(folder / "lock"), threadpool_limits(1), ThreadPoolExecutor(os.cpu_count()) as pool:
        for done, (name, parts) in enumerate(sources.items()):
            stored = StoredMatrix(folder, name, is_rounded)
            if stored.exists():
                continue
            yield done, len(sources)
            slices = (rows for part in parts for rows in tensors.slices(part, _ROWS_AT_A_TIME))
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
