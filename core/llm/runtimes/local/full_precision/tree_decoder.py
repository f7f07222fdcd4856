"""The fast path: every prefix that prompts share is computed once."""

import math
from collections.abc import Generator
from typing import Any

import torch
from torch import Tensor

from creditbench.llm.runtimes.local.full_precision.packed_model import PackedModel
from creditbench.llm.runtimes.local.prefix_tree import PrefixTree, shared_length, visibility

# Enough rows to fill the matrix kernels; more only adds attention between unrelated tokens.
_CPU_STRETCH = 256
_GPU_STRETCH = 2048


class TreeDecoder:
    def __init__(self, model: Any) -> None:
        self.model = PackedModel(model)
        self._stretch = _CPU_STRETCH if self.model.device.type == "cpu" else _GPU_STRETCH
        # The sequence whose keys and values fill the first slots. It outlives a request.
        self._path: list[int] = []
        self.tokens_computed = 0

    @torch.no_grad()
    def log_odds(self, prompts: list[list[int]], answers: list[tuple[int, int]]) -> list[float]:
        rows = self.model.vocabulary[torch.tensor(answers, device=self.model.device)].float()
        return (self._final_states(prompts).float() * (rows[:, 0] - rows[:, 1])).sum(dim=1).tolist()

    def _final_states(self, prompts: list[list[int]]) -> Tensor:
        tree = PrefixTree.of(prompts, self._path)
        size = math.ceil(len(tree.tokens) / math.ceil(len(tree.tokens) / self._stretch))
        ends = sorted(set(tree.ends))
        self._path, states = [], []
        for start in range(0, len(tree.tokens), size):
            tokens, depths = tree.tokens[start : start + size], tree.depths[start : start + size]
            visible = torch.from_numpy(visibility(depths))
            wanted = [end - start for end in ends if start <= end < start + size]
            states.append(self.model.forward(tokens, depths, visible, wanted))
            # What follows can only descend from the last token's ancestors.
            self.model.keep(visible[-1].nonzero()[min(depths) :, 0], start=min(depths))
        self._path = max(prompts)
        self.tokens_computed += len(tree.tokens)
        return torch.cat(states)[[ends.index(end) for end in tree.ends]]

    @torch.no_grad()
    def continuations(self, prompts: list[list[int]]) -> Generator[Tensor, list[int], None]:
        shared = min(shared_length(min(prompts), max(prompts)), min(map(len, prompts)) - 1)
        if shared:
            self._final_states([prompts[0][:shared]])
        self._path = prompts[0][:shared]
        # For each slot, the prompt that it belongs to; -1 is for all.
        owners = torch.full((shared,), -1)
        states = []
        for index, prompt in enumerate(prompts):
            positions = list(range(shared, len(prompt)))
            owners, visible = _extend(owners, torch.full((len(positions),), index))
            states.append(self.model.forward(prompt[shared:], positions, visible, [len(positions) - 1]))
        state, positions = torch.cat(states), [len(prompt) for prompt in prompts]
        while True:
            tokens = yield (self.model.vocabulary @ state.T).T
            owners, visible = _extend(owners, torch.arange(len(prompts)))
            state = self.model.forward(tokens, positions, visible, list(range(len(prompts))))
            positions = [position + 1 for position in positions]


def _extend(owners: Tensor, added: Tensor) -> tuple[Tensor, Tensor]:
    extended = torch.cat([owners, added])
    return extended, ((extended == -1) | (extended == added[:, None])).tril(len(owners))
