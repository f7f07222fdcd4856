"""A model's published weights, by name."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path

import ml_dtypes  # noqa: F401 (it teaches NumPy the bfloat16 that most weights are published in)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from creditbench.weights.files import read_json

Matrix = NDArray[np.float32]


class Tensors(ABC):
    """Each read opens its file anew, so that gigabytes of read pages do not pile up in the process's memory."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._files = read_json(folder / "model.safetensors.index.json").get("weight_map", {})

    @abstractmethod
    def matrices(self) -> dict[str, list[str]]:
        """For each matrix that is converted, the names of the published weights that it stacks."""

    def _path(self, name: str) -> Path:
        return self.folder / self._files.get(name, "model.safetensors")

    def tensor(self, name: str) -> Matrix:
        """A whole weight, in float32."""
        with safe_open(self._path(name), framework="numpy") as file:
            return file.get_tensor(name).astype(np.float32)

    def slices(self, name: str, rows: int) -> Iterator[Matrix]:
        """A whole weight, so many rows at a time, in float32."""
        with safe_open(self._path(name), framework="numpy") as file:
            weight = file.get_slice(name)
            total = weight.get_shape()[0]
            for start in range(0, total, rows):
                yield weight[start : min(start + rows, total)].astype(np.float32)

    def rows(self, name: str, numbers: list[int]) -> Matrix:
        """Some rows of a weight, in float32."""
        with safe_open(self._path(name), framework="numpy") as file:
            weight = file.get_slice(name)
            return np.concatenate([weight[number : number + 1] for number in numbers]).astype(np.float32)
