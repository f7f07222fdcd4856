"""A model as its makers publish it: a folder with a tokenizer and safetensors weights."""

from collections.abc import Iterator, Sequence, Sized
from functools import cached_property
from pathlib import Path
from typing import Protocol

from creditbench.extras import TORCH
from creditbench.llm.libraries import NeedsTorchError, library_for, loading
from creditbench.llm.questions import Question
from creditbench.llm.runtimes.local.files import end_of_reply_ids
from creditbench.llm.runtimes.local.generation import Decoder, generate
from creditbench.llm.runtimes.local.models import Scored, Written
from creditbench.llm.runtimes.local.on_onnx import OnnxBackend
from creditbench.llm.runtimes.local.tokenizer import ChatTokenizer
from creditbench.llm.runtimes.local.tree_decoder import TreeDecoder
from creditbench.llm.runtimes.local.vocabulary import Vocabulary


class Backend(Protocol):
    """A library's way to run a published model. Making one reads no weights, so that counting tokens is quick."""

    vocabulary: Vocabulary
    context_tokens: int

    def prepare(self) -> Iterator[tuple[int, int]]:
        """Do any one-time conversion, yielding the steps done and the steps in all."""

    def load(self) -> Decoder:
        """Bring the weights into memory."""


def choose_backend(folder: Path, device: str, dtype: str) -> Backend:
    """ONNX Runtime, unless the settings or the model need torch, or torch has a GPU to run float32 on."""
    may_use_torch = dtype == "float32" and TORCH.is_installed
    if library_for(dtype, device) == "onnxruntime" and not (may_use_torch and device == "auto" and _has_gpu()):
        try:
            return OnnxBackend(folder, is_rounded=dtype == "int8")
        except NeedsTorchError:
            if not may_use_torch:
                raise
    return torch_backend(folder, device, dtype)


def torch_backend(folder: Path, device: str, dtype: str) -> Backend:
    """The backend for any architecture and device. torch is imported only now."""
    with loading("torch"):
        from creditbench.llm.runtimes.local.on_torch import TorchBackend
    return TorchBackend(folder, device, dtype)


def _has_gpu() -> bool:
    with loading("torch"):
        from creditbench.llm.runtimes.local.on_torch import best_device
    return best_device() != "cpu"


class PublishedModel:
    """A `LocalModel` that runs on ONNX Runtime or on torch."""

    def __init__(self, folder: Path, backend: Backend) -> None:
        self.backend = backend
        self.tokenizer = ChatTokenizer(self.backend.vocabulary)
        self.stop_ids = self.tokenizer.end_ids | end_of_reply_ids(folder)

    @cached_property
    def decoder(self) -> Decoder:
        """Loaded on first use."""
        return self.backend.load()

    def prepare(self) -> Iterator[tuple[int, int]]:
        """Convert the weights, if the backend needs that and it is not done."""
        return self.backend.prepare()

    def load(self) -> None:
        """Bring the weights into memory."""
        _ = self.decoder

    def count_tokens(self, questions: Sequence[Question]) -> tuple[list[int], int]:
        """Each prompt's tokens, and the most that the model takes."""
        return [len(prompt) for prompt in self.tokenizer.encode(questions)], self.backend.context_tokens

    def score(self, questions: Sequence[Question]) -> list[Scored]:
        """The log-odds of each question's first answer against its second. All are read in the same way."""
        answers = [self.tokenizer.answer_ids(question) for question in questions]
        if questions[0].by_fact:
            assert isinstance(self.decoder, TreeDecoder)
            in_pieces = self.tokenizer.encode_by_fact(questions)
            return _scored(self.decoder.log_odds_by_fact(in_pieces, answers), in_pieces)
        prompts = self.tokenizer.encode(questions)
        return _scored(self.decoder.log_odds(prompts, answers), prompts)

    def write(self, questions: Sequence[Question], most: int, penalty: float) -> Iterator[list[Written]]:
        """The model's replies."""
        prompts = self.tokenizer.encode(questions)
        stop_ids = self.stop_ids
        if questions[0].task == "line":
            stop_ids = stop_ids | self.tokenizer.line_end_ids
        for written in generate(self.decoder, prompts, stop_ids, most, penalty):
            yield [
                Written(
                    text=self.tokenizer.decode(tokens),
                    ended=tokens[-1] in stop_ids,
                    prompt_tokens=len(prompt),
                    completion_tokens=len(tokens),
                )
                for prompt, tokens in zip(prompts, written, strict=True)
            ]


def _scored(log_odds: list[float], prompts: Sequence[Sized]) -> list[Scored]:
    return [
        Scored(log_odds=value, prompt_tokens=len(prompt), completion_tokens=1)
        for value, prompt in zip(log_odds, prompts, strict=True)
    ]
