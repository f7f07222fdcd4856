"""Reading each fact once, for all the applicants who share it.

A prompt is cut into its opening, its facts, and the lead of the reply. Each fact sees only the opening, and so does the
lead, so their keys and values serve any applicant. The lead's last token alone sees all of an applicant's facts, and
the answer is read there. An applicant therefore costs one token for each lead, however many columns there are.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from creditbench.weights.tensors import Matrix

if TYPE_CHECKING:
    from creditbench.llm.runtimes.local.quantized.model import QuantizedModel

Tokens = tuple[int, ...]
# Every fact starts where the opening ends, and the lead this many positions later, or after a longer fact.
ROOM_FOR_FACTS = 24
# The default model needs 160 kB for each token that is kept, and a pass slows as they grow.
_MOST_KEPT_TOKENS = 2_500


class _Piece(NamedTuple):
    """Tokens that are read together, and the position of the first."""

    tokens: Tokens
    start: int


@dataclass(frozen=True)
class FactPrompt:
    """One question's token ids. `lead` also holds whatever closes the user's turn and opens the reply."""

    opening: Tokens
    facts: tuple[Tokens, ...]
    lead: Tokens

    def __len__(self) -> int:
        return len(self.opening) + sum(map(len, self.facts)) + len(self.lead)

    @property
    def last_position(self) -> int:
        """Where the answer is read. It follows from this prompt alone."""
        return self._lead_start + len(self.lead) - 1

    @property
    def pieces(self) -> list[_Piece]:
        """What the last token sees, beside the opening and itself."""
        facts = [_Piece(fact, len(self.opening)) for fact in self.facts]
        return [*facts, _Piece(self.lead[:-1], self._lead_start)]

    @property
    def _lead_start(self) -> int:
        return len(self.opening) + max([ROOM_FOR_FACTS, *map(len, self.facts)])


class FactMemory:
    """The pieces that have been read after one opening. The opening must fill the model's first slots."""

    def __init__(self, model: "QuantizedModel", opening: Tokens) -> None:
        self.opening = opening
        self._model = model
        self._slots: dict[_Piece, range] = {}
        self._end = len(opening)

    def final_states(self, prompts: Sequence[FactPrompt]) -> Matrix:
        """The state of each prompt's last token."""
        states = []
        for group in self._groups(prompts):
            needed = dict.fromkeys(piece for prompt in group for piece in prompt.pieces)
            self._make_room(list(needed))
            self._read([piece for piece in needed if piece not in self._slots])
            states.append(self._join(group))
        return np.concatenate(states)

    def _groups(self, prompts: Sequence[FactPrompt]) -> Iterator[list[FactPrompt]]:
        """As many prompts as fill a pass, while all their pieces can be kept at once."""
        group: list[FactPrompt] = []
        pieces: set[_Piece] = set()
        for prompt in prompts:
            with_it = pieces.union(prompt.pieces)
            has_new_pieces = len(with_it) > len(pieces)
            is_too_much = has_new_pieces and sum(len(piece.tokens) for piece in with_it) > _MOST_KEPT_TOKENS
            if group and (is_too_much or len(group) == self._model.stretch):
                yield group
                group = []
                with_it = set(prompt.pieces)
            group.append(prompt)
            pieces = with_it
        yield group

    def _make_room(self, needed: list[_Piece]) -> None:
        """Forget the latest pieces that are not needed, until the needed ones fit. Common facts are met early."""
        wanted = set(needed)
        excess = sum(len(piece.tokens) for piece in wanted.union(self._slots)) - _MOST_KEPT_TOKENS
        if excess <= 0:
            return
        for piece in reversed(list(self._slots)):
            if excess > 0 and piece not in wanted:
                excess -= len(self._slots.pop(piece))
        kept = list(self._slots)
        self._model.keep(np.array([slot for piece in kept for slot in self._slots[piece]], np.intp), len(self.opening))
        self._end = len(self.opening)
        for piece in kept:
            self._assign_slots(piece)

    def _assign_slots(self, piece: _Piece) -> None:
        self._slots[piece] = range(self._end, self._end + len(piece.tokens))
        self._end += len(piece.tokens)

    def _read(self, pieces: list[_Piece]) -> None:
        """Each token sees the opening, and its own piece up to itself."""
        first_slot = self._end
        tokens: list[int] = []
        positions: list[int] = []
        piece_starts: list[int] = []
        for piece in pieces:
            tokens += piece.tokens
            positions += range(piece.start, piece.start + len(piece.tokens))
            piece_starts += [self._end] * len(piece.tokens)
            self._assign_slots(piece)
        for start in range(0, len(tokens), self._model.stretch):
            part = slice(start, start + self._model.stretch)
            own_slots = np.arange(first_slot, self._end)[part]
            slots = np.arange(own_slots[-1] + 1)
            in_own_piece = (slots >= np.array(piece_starts[part])[:, None]) & (slots <= own_slots[:, None])
            self._model.forward(tokens[part], positions[part], (slots < len(self.opening)) | in_own_piece, [])

    def _join(self, prompts: list[FactPrompt]) -> Matrix:
        """Compute the last tokens. Their slots are not assigned, so the next pass writes over them."""
        visible = np.zeros((len(prompts), self._end + len(prompts)), dtype=bool)
        visible[:, : len(self.opening)] = True
        for row, prompt in enumerate(prompts):
            visible[row, [slot for piece in prompt.pieces for slot in self._slots[piece]]] = True
            visible[row, self._end + row] = True
        last_tokens = [prompt.lead[-1] for prompt in prompts]
        positions = [prompt.last_position for prompt in prompts]
        return self._model.forward(last_tokens, positions, visible, list(range(len(prompts))))
