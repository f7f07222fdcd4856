"""Where a text's vector is looked for before it is worked out: in memory, and then in the stores of open studies."""

import hashlib
from collections import OrderedDict
from collections.abc import Collection, Mapping
from threading import Lock
from typing import Protocol
from weakref import WeakSet

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float32]
# About 180 MB.
_MOST_IN_MEMORY = 100_000


def vector_key(identity: str, text: str) -> bytes:
    """What the vector that this encoder gives this text is cached under."""
    return hashlib.sha256(f"{identity}\n{text}".encode(errors="surrogatepass")).digest()


class StoredVectors(Protocol):
    """Vectors on disk."""

    def find(self, keys: Collection[bytes]) -> dict[bytes, Vector]:
        """Those of the keys that it has, with their vectors."""


class VectorCache:
    """The vectors that were used last. It writes nothing to disk, so an applicant's text leaves no trace there."""

    def __init__(self, most: int = _MOST_IN_MEMORY) -> None:
        self._most = most
        self._vectors: OrderedDict[bytes, Vector] = OrderedDict()
        self._stores: WeakSet[StoredVectors] = WeakSet()
        self._lock = Lock()

    def also_look_in(self, stored: StoredVectors) -> None:
        """Look there too, for as long as the caller keeps hold of it."""
        with self._lock:
            self._stores.add(stored)

    def find(self, keys: Collection[bytes]) -> dict[bytes, Vector]:
        """Those of the keys that are known, with their vectors."""
        with self._lock:
            found = {key: self._vectors[key] for key in keys if key in self._vectors}
            stores = list(self._stores)
        for stored in stores:
            if missing := [key for key in keys if key not in found]:
                found |= stored.find(missing)
        self.add(found)
        return found

    def add(self, vectors: Mapping[bytes, Vector]) -> None:
        """Remember these, in place of those that have gone unused for longest."""
        with self._lock:
            for key, vector in vectors.items():
                self._vectors[key] = vector
                self._vectors.move_to_end(key)
            while len(self._vectors) > self._most:
                self._vectors.popitem(last=False)

    def clear(self) -> None:
        """Forget every vector in memory, and every store."""
        with self._lock:
            self._vectors.clear()
            self._stores.clear()


# One for the process, because scikit-learn copies an estimator for each fold, and a copy takes only its settings.
CACHE = VectorCache()
