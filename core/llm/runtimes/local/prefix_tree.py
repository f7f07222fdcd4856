"""Prompts as a tree of tokens, in which every shared prefix appears once."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


def shared_length(first: list[int], second: list[int]) -> int:
    """How many tokens the prompts start with in common."""
    pairs = zip(first, second, strict=False)
    return next((i for i, (a, b) in enumerate(pairs) if a != b), min(len(first), len(second)))


@dataclass(frozen=True)
class PrefixTree:
    """The tokens left to compute, depth first. A token's depth is its position in its prompt."""

    tokens: list[int]
    depths: list[int]
    ends: list[int]
    """For each prompt, the index of its last token."""

    @classmethod
    def of(cls, prompts: list[list[int]], computed: list[int]) -> "PrefixTree":
        """`computed` is a sequence whose keys and values are at hand already."""
        tokens: list[int] = []
        depths: list[int] = []
        ends = [0] * len(prompts)
        previous = computed
        for index in sorted(range(len(prompts)), key=prompts.__getitem__):
            prompt = prompts[index]
            if not tokens or prompt != previous:
                start = min(shared_length(previous, prompt), len(prompt) - 1)
                tokens += prompt[start:]
                depths += range(start, len(prompt))
            ends[index] = len(tokens) - 1
            previous = prompt
        return cls(tokens, depths, ends)


def visibility(depths: list[int]) -> NDArray[np.bool_]:
    """What each token of a depth-first stretch attends to: its ancestors and itself.

    The columns are the `depths[0]` ancestors of the first token, then the stretch itself.

    >>> visibility([1, 2, 1]).astype(int).tolist()
    [[1, 1, 0, 0], [1, 1, 1, 0], [1, 0, 0, 1]]
    """
    depth = np.array(depths)
    inherited = np.arange(depth[0]) < np.minimum.accumulate(depth)[:, None]
    later = np.tri(len(depth), k=-1, dtype=bool)
    left_subtree = np.logical_or.accumulate(later & (depth[:, None] <= depth), axis=0)
    return np.hstack([inherited, np.tri(len(depth), dtype=bool) & ~left_subtree])
