"""Passing a study's progress on to whoever is watching."""

from collections.abc import Iterator
from contextlib import contextmanager

from creditbench.llm.questions import Progress, no_progress


class Relay:
    """A progress callback whose watcher can change. A watcher may raise, which cancels the work."""

    def __init__(self) -> None:
        self._watcher: Progress = no_progress

    def __call__(self, stage: str, done: int, total: int) -> None:
        self._watcher(stage, done, total)

    @contextmanager
    def watched_by(self, watcher: Progress) -> Iterator[None]:
        """Within the block, reports go to this watcher."""
        before, self._watcher = self._watcher, watcher
        try:
            yield
        finally:
            self._watcher = before

    @contextmanager
    def part_of(self, stage: str, before: int, size: int, whole: int) -> Iterator[None]:
        """Report the stage's progress as `size` units that follow `before` others, of `whole` in all."""
        watcher = self._watcher

        def report(own_stage: str, done: int, total: int) -> None:
            if own_stage == stage:
                done, total = before + done * size // total, whole
            watcher(own_stage, done, total)

        with self.watched_by(report):
            yield
