"""A Llama-like model on ONNX Runtime, with neither torch nor transformers."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from creditbench.llm.libraries import loading
from creditbench.llm.runtimes.local.published import PublishedModel
from creditbench.llm.runtimes.local.quantized.checkpoint import Checkpoint
from creditbench.llm.runtimes.local.tree_decoder import TreeDecoder
from creditbench.llm.runtimes.local.vocabulary import read_vocabulary
from creditbench.weights.conversion import convert
from creditbench.weights.files import converted_folder


class OnnxModel(PublishedModel):
    """Raises NeedsTorchError for a model that it cannot serve."""

    def __init__(self, folder: Path, is_rounded: bool) -> None:
        self._checkpoint = Checkpoint(folder)
        self._converted = converted_folder(folder)
        self._is_rounded = is_rounded
        super().__init__(folder, read_vocabulary(folder), self._checkpoint.shape.context_tokens)

    def prepare(self) -> Iterator[tuple[int, int]]:
        return convert(self._checkpoint, self._converted, self._is_rounded)

    @cached_property
    def decoder(self) -> TreeDecoder:
        with loading("onnxruntime"):
            from creditbench.llm.runtimes.local.quantized.model import QuantizedModel
        return TreeDecoder(QuantizedModel(self._checkpoint, self._converted, self._is_rounded))
