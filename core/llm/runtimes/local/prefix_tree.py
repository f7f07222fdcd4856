"""Prompts as a tree of tokens, in which every shared prefix appears once."""

from os.path import commonprefix

import numpy as np
from numpy.typing import NDArray


def shared_length(sequences: list[list[int]]) -> int:
    """How many tokens all the sequences start with in common."""
    return len(commonprefix(sequences))  # noqa: RUF071 (these are not paths)


def prefix_tree(prompts: list[list[int]], computed: list[int]) -> tuple[list[int], list[int], list[int]]:
    """The tokens left to compute, depth first; their depths; and for each prompt, the index of its last token.

    A token's depth is its position in its prompt. `computed` is a sequence whose keys and values are at hand already.
    """
    tokens: list[int] = []
    depths: list[int] = []
    ends = [0] * len(prompts)
    previous = computed
    for index in sorted(range(len(prompts)), key=prompts.__getitem__):
        prompt = prompts[index]
        if not tokens or prompt != previous:
            start = shared_length([previous, prompt[:-1]])
            tokens += prompt[start:]
            depths += range(start, len(prompt))
        ends[index] = len(tokens) - 1
        previous = prompt
    return tokens, depths, ends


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
