"""Where a text's vector is looked for before it is worked out: in memory, and then in the store."""

from collections import OrderedDict
from collections.abc import Collection, Mapping
from threading import Lock
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float32]
# About 180 MB.
_MOST_IN_MEMORY = 100_000


class StoredVectors(Protocol):
    """Vectors on disk."""

    def find(self, keys: Collection[bytes]) -> dict[bytes, Vector]:
        """Those of the keys that it has, with their vectors."""


class VectorCache:
    """The vectors that were used last. It writes nothing to disk, so an applicant's text leaves no trace there."""

    def __init__(self, most: int = _MOST_IN_MEMORY) -> None:
        self._most = most
        self._vectors: OrderedDict[bytes, Vector] = OrderedDict()
        self._lock = Lock()
        self.stored: StoredVectors | None = None
        """Where to look next. A study sets it when it is opened, so that its scorers need not know the store."""

    def find(self, keys: Collection[bytes]) -> dict[bytes, Vector]:
        """Those of the keys that are known, with their vectors."""
        with self._lock:
            found = {key: self._vectors[key] for key in keys if key in self._vectors}
        if self.stored and (missing := [key for key in keys if key not in found]):
            found |= self.stored.find(missing)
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
        """Forget every vector in memory."""
        with self._lock:
            self._vectors.clear()


# One for the process, because scikit-learn copies an estimator for each fold, and a copy takes only its settings.
CACHE = VectorCache()
