"""The sentence encoder, as the rest of the program uses it."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from creditbench.errors import InputError
from creditbench.llm.questions import Progress, no_progress
from creditbench.text.vectors import CACHE, Vector

NAME = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
IDENTITY = f"{NAME}@{REVISION}"
WIDTH = 384
"""The numbers in a vector."""
MOST_TOKENS = 128
"""How much of a text is read, which is what the model was trained on. It comes to about 90 words."""
STAGE = "Encoding texts"
_TEXTS_BETWEEN_REPORTS = 64


class Network(Protocol):
    """The model in memory."""

    def vectors(self, texts: Sequence[str]) -> list[Vector]:
        """Each text's vector, of unit length."""

    def are_cut(self, texts: Sequence[str]) -> list[bool]:
        """Whether each text has more than `MOST_TOKENS`."""


def load_network(progress: Progress) -> Network:
    """The model, downloaded and converted first if need be. It is loaded once in a process."""
    from creditbench.text.loading import loaded_network

    return loaded_network(progress)


@dataclass(frozen=True)
class TextEncoder:
    """Gives each text a vector that depends on that text alone. Making one loads nothing.

    A stored model keeps `identity`, which is "name@revision", and is scored with `TextEncoder(identity)`.
    """

    identity: str = IDENTITY

    @property
    def name(self) -> str:
        """The model's name on the hub."""
        return self.identity.partition("@")[0]

    @property
    def revision(self) -> str:
        """The hub's commit."""
        return self.identity.partition("@")[2]

    def key(self, text: str) -> bytes:
        """What the text's vector is cached under."""
        return hashlib.sha256(f"{self.identity}\n{text}".encode(errors="surrogatepass")).digest()

    def encode(self, texts: Iterable[str], progress: Progress = no_progress) -> NDArray[np.float32]:
        """A row of unit length for each text. Only texts that no cache has are worked out, and each of them once."""
        texts = list(texts)
        keys = [self.key(text) for text in texts]
        distinct = dict(zip(keys, texts, strict=True))
        vectors = CACHE.find(distinct)
        missing = iter([key for key in distinct if key not in vectors])
        while some := list(islice(missing, _TEXTS_BETWEEN_REPORTS)):
            network = self._network(progress)
            progress(STAGE, len(vectors), len(distinct))
            new = dict(zip(some, network.vectors([distinct[key] for key in some]), strict=True))
            CACHE.add(new)
            vectors |= new
        return np.array([vectors[key] for key in keys], np.float32).reshape(-1, WIDTH)

    def are_cut(self, texts: Iterable[str]) -> NDArray[np.bool_]:
        """Whether each text is longer than `MOST_TOKENS`, so that its vector says nothing of its end."""
        return np.array(self._network(no_progress).are_cut(list(texts)), bool)

    def _network(self, progress: Progress) -> Network:
        if self.identity != IDENTITY:
            raise InputError(
                f"This model reads text with the encoder {self.identity!r}, and this Creditbench has only "
                f"{IDENTITY!r}. Use the Creditbench that made the model, or train the model again."
            )
        return load_network(progress)
