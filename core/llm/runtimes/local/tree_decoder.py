"""The fast path: every prefix that prompts share is computed once."""

import math
from collections.abc import Generator
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from creditbench.llm.runtimes.local.fact_reading import FactMemory, FactPrompt
from creditbench.llm.runtimes.local.generation import Decoder, Logits
from creditbench.llm.runtimes.local.prefix_tree import prefix_tree, shared_length, visibility
from creditbench.weights.tensors import Matrix

if TYPE_CHECKING:
    from creditbench.llm.runtimes.local.quantized.model import QuantizedModel

_EVERY_PROMPT = -1


class TreeDecoder(Decoder):
    """It packs prompts into passes of a converted model, and remembers what they share."""

    def __init__(self, model: "QuantizedModel") -> None:
        self.model = model
        # The sequence whose keys and values fill the first slots. It outlives a request.
        self._path: list[int] = []
        # What has been read after that sequence, while it is the opening of prompts that are read by fact.
        self._facts: FactMemory | None = None

    def log_odds(self, prompts: list[list[int]], answers: list[tuple[int, int]]) -> list[float]:
        return self._read_answers(self._final_states(prompts), answers)

    def log_odds_by_fact(self, prompts: list[FactPrompt], answers: list[tuple[int, int]]) -> list[float]:
        """As `log_odds`, with each fact read on its own. Facts are remembered from one request to the next."""
        states = []
        for opening, same_opening in groupby(prompts, key=lambda prompt: prompt.opening):
            if self._facts is None or self._facts.opening != opening:
                self._final_states([list(opening)])
                self._facts = FactMemory(self.model, opening)
            states.append(self._facts.final_states(list(same_opening)))
        return self._read_answers(np.concatenate(states), answers)

    def _read_answers(self, states: Matrix, answers: list[tuple[int, int]]) -> list[float]:
        bad, good = (self.model.output_rows(list(tokens)) for tokens in zip(*answers, strict=True))
        return (states * (bad - good)).sum(axis=1).tolist()

    def _final_states(self, prompts: list[list[int]]) -> Matrix:
        self._facts = None
        all_tokens, all_depths, prompt_ends = prefix_tree(prompts, self._path)
        passes = math.ceil(len(all_tokens) / self.model.stretch)
        size = math.ceil(len(all_tokens) / passes)
        ends = sorted(set(prompt_ends))
        self._path, states = [], []
        for start in range(0, len(all_tokens), size):
            tokens, depths = all_tokens[start : start + size], all_depths[start : start + size]
            visible = visibility(depths)
            wanted = [end - start for end in ends if start <= end < start + size]
            states.append(self.model.forward(tokens, depths, visible, wanted))
            # What follows can only descend from the last token's ancestors.
            self.model.keep(np.flatnonzero(visible[-1])[min(depths) :], start=min(depths))
        self._path = max(prompts)
        return np.concatenate(states)[[ends.index(end) for end in prompt_ends]]

    def continuations(self, prompts: list[list[int]]) -> Generator[Logits, list[int], None]:
        shared = shared_length([prompt[:-1] for prompt in prompts])
        if shared:
            self._final_states([prompts[0][:shared]])
        self._path = prompts[0][:shared]
        self._facts = None
        # For each slot, the prompt that it belongs to.
        owners = np.full(shared, _EVERY_PROMPT)
        states = []
        for index, prompt in enumerate(prompts):
            positions = list(range(shared, len(prompt)))
            owners, visible = _extend(owners, np.full(len(positions), index))
            states.append(self.model.forward(prompt[shared:], positions, visible, [len(positions) - 1]))
        state, positions = np.concatenate(states), [len(prompt) for prompt in prompts]
        while True:
            tokens = yield self.model.logits(state)
            owners, visible = _extend(owners, np.arange(len(prompts)))
            state = self.model.forward(tokens, positions, visible, list(range(len(prompts))))
            positions = [position + 1 for position in positions]


def _extend(owners: NDArray[np.int_], added: NDArray[np.int_]) -> tuple[NDArray[np.int_], NDArray[np.bool_]]:
    """All slots' owners, and which slots each added token sees: earlier ones that are shared or its prompt's own."""
    extended = np.concatenate([owners, added])
    return extended, np.tril((extended == _EVERY_PROMPT) | (extended == added[:, None]), len(owners))
