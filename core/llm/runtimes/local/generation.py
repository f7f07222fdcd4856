"""Greedy text generation over any decoder."""

from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Logits = NDArray[np.float32]


class Decoder(Protocol):
    """A model that works on token ids."""

    def log_odds(self, prompts: list[list[int]], answers: list[tuple[int, int]]) -> list[float]:
        """For each prompt, the logit of its first answer token minus that of its second."""

    def continuations(self, prompts: list[list[int]]) -> Generator[Logits, list[int], None]:
        """Yield the next-token logits of all prompts, and take the chosen tokens in return."""


def generate(
    decoder: Decoder, prompts: list[list[int]], stop_ids: set[int], most: int, penalty: float = 1.0
) -> Iterator[list[list[int]]]:
    """Yield the tokens written so far after each step. A `penalty` above 1 discourages writing a token again."""
    written: list[list[int]] = [[] for _ in prompts]
    with closing(decoder.continuations(prompts)) as steps:
        logits = next(steps)
        for step in range(1, most + 1):
            for tokens, row in zip(written, logits.copy(), strict=True):
                if not tokens or tokens[-1] not in stop_ids:
                    seen = row[tokens]
                    row[tokens] = np.where(seen > 0, seen / penalty, seen * penalty)
                    tokens.append(int(row.argmax()))
            yield written
            if step == most or all(tokens[-1] in stop_ids for tokens in written):
                return
            logits = steps.send([tokens[-1] for tokens in written])
