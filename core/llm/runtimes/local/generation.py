"""Greedy text generation over either decoder."""

from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Protocol

import torch

# Small models loop without it.
_REPETITION_PENALTY = 1.15


class Decoder(Protocol):
    def log_odds(self, prompts: list[list[int]], answers: list[tuple[int, int]]) -> list[float]:
        """For each prompt, the logit of its first answer token minus that of its second."""

    def continuations(self, prompts: list[list[int]]) -> Generator[torch.Tensor, list[int], None]:
        """Yield the next-token logits of all prompts, and take the chosen tokens in return."""


def generate(decoder: Decoder, prompts: list[list[int]], stop_ids: set[int], most: int) -> Iterator[list[list[int]]]:
    """Yield the tokens written so far after each step."""
    written: list[list[int]] = [[] for _ in prompts]
    with closing(decoder.continuations(prompts)) as steps:
        logits = next(steps)
        for step in range(1, most + 1):
            for tokens, row in zip(written, logits.float().cpu().clone(), strict=True):
                if not tokens or tokens[-1] not in stop_ids:
                    seen = row[tokens]
                    row[tokens] = torch.where(seen > 0, seen / _REPETITION_PENALTY, seen * _REPETITION_PENALTY)
                    tokens.append(int(row.argmax()))
            yield written
            if step == most or all(tokens[-1] in stop_ids for tokens in written):
                return
            logits = steps.send([tokens[-1] for tokens in written])
