"""The vectors of borrowers' texts. A vector can reveal its text, so it is erased with its portfolio."""

from collections.abc import Collection, Mapping

import numpy as np
from sqlalchemy import select

from creditbench.store.database import Section, upsert
from creditbench.store.tables import text_vectors
from creditbench.text.vectors import Vector

_KEYS_A_QUERY = 500
_LITTLE_ENDIAN_FLOAT = "<f4"


class TextVectors(Section):
    """A cache by `TextEncoder.key`. Each portfolio has its own copy of a vector, and any copy serves a look-up."""

    def find(self, keys: Collection[bytes]) -> dict[bytes, Vector]:
        """Those of the keys that are stored, with their vectors."""
        # A program may go on scoring after it has removed its store.
        if not self._database.file.exists():
            return {}
        found, listed, columns = {}, list(keys), text_vectors.c
        with self._database.engine.connect() as connection:
            for start in range(0, len(listed), _KEYS_A_QUERY):
                wanted = columns.key.in_(listed[start : start + _KEYS_A_QUERY])
                for key, vector in connection.execute(select(columns.key, columns.vector).where(wanted)):
                    found[key] = np.frombuffer(vector, _LITTLE_ENDIAN_FLOAT)
        return found

    def keys_of(self, portfolio_id: str) -> set[bytes]:
        """The keys of that portfolio's vectors."""
        query = select(text_vectors.c.key).where(text_vectors.c.portfolio_id == portfolio_id)
        return {row.key for row in self._database.rows(query)}

    def add(self, portfolio_id: str, vectors: Mapping[bytes, Vector]) -> None:
        """Keep these until that portfolio is erased."""
        rows = [
            {"key": key, "portfolio_id": portfolio_id, "vector": vector.astype(_LITTLE_ENDIAN_FLOAT).tobytes()}
            for key, vector in vectors.items()
        ]
        with self._database.engine.begin() as connection:
            connection.execute(upsert(text_vectors), rows)
