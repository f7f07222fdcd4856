"""Keeping concurrent calls under a cost limit."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from creditbench.errors import StoppedError


class Budget:
    """Each call first reserves the most that it can cost, so the limit is never passed."""

    def __init__(self, limit: float | None) -> None:
        self.limit = limit
        self.spent = 0.0
        self._reserved: list[float] = []
        self._changed = threading.Condition()

    @contextmanager
    def reserve(self, most: float) -> Iterator[None]:
        """Wait until that many US dollars are free. Raises if they never will be."""
        with self._changed:
            while self.limit is not None and self.spent + sum(self._reserved) + most > self.limit:
                if not self._reserved:
                    raise StoppedError(
                        f"Stopped at the cost limit of ${self.limit:g}: ${self.spent:.4f} is spent, and the "
                        f"next call could cost ${most:.4f}. Resume with a higher limit (--max-cost)."
                    )
                self._changed.wait()
            self._reserved.append(most)
        try:
            yield
        finally:
            with self._changed:
                self._reserved.remove(most)
                self._changed.notify_all()

    def charge(self, cost: float) -> None:
        """Count what a call really cost, in US dollars."""
        with self._changed:
            self.spent += cost
