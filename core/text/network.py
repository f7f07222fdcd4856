"""The encoder in memory: its tokenizer, and its graph in ONNX Runtime."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
from tokenizers import Encoding, Tokenizer

from creditbench.text.bert import WORDS, BertTensors, bert_graph
from creditbench.text.encoder import MOST_TOKENS
from creditbench.text.vectors import Vector
from creditbench.weights.graph import allowed_threads, open_session
from creditbench.weights.tensors import Matrix

# No token has more than 16 characters, so a huge text can be cut here before the tokenizer spends time on it.
_MOST_CHARACTERS = 32 * MOST_TOKENS


def _plain(text: str) -> str:
    """The model knows few words in capitals, so "TEACHER" would be far from "teacher"."""
    return " ".join(text.lower().split()).encode(errors="replace").decode()


class OnnxNetwork:
    """Each text has a pass of its own on one thread, so neither other texts nor the cores can change its vector.

    `converted` holds what `convert` wrote.
    """

    def __init__(self, tensors: BertTensors, converted: Path, is_rounded: bool = True) -> None:
        self._tensors = tensors
        self._session = open_session(bert_graph(tensors, converted, is_rounded), converted, threads=1)
        self._tokenizer = Tokenizer.from_file(str(tensors.folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MOST_TOKENS)
        # A "</s>" that somebody types is then text like any other.
        self._tokenizer.encode_special_tokens = True

    def vectors(self, texts: Sequence[str]) -> list[Vector]:
        """Each text's vector, of unit length."""
        tokens = [self._tokens(_plain(text)).ids for text in texts]
        distinct = np.unique(np.concatenate(tokens))
        rows = self._tensors.rows(WORDS, distinct.tolist())
        words = [rows[np.searchsorted(distinct, each)] for each in tokens]
        with ThreadPoolExecutor(allowed_threads() or psutil.cpu_count(logical=False)) as pool:
            return list(pool.map(self._vector, words))

    def are_cut(self, texts: Sequence[str]) -> list[bool]:
        """Whether each text has more than `MOST_TOKENS`."""
        return [len(text) > _MOST_CHARACTERS or bool(self._tokens(text).overflowing) for text in map(_plain, texts)]

    def _tokens(self, text: str) -> Encoding:
        return self._tokenizer.encode(text[:_MOST_CHARACTERS])

    def _vector(self, words: Matrix) -> Vector:
        mean = self._session.run(None, {"words": words})[0].astype(np.float64)
        return (mean / np.linalg.norm(mean)).astype(np.float32)
