"""What a model knows of a column of text, and which texts it cannot be trusted on."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from creditbench.estimators.blanks import blanks_needed
from creditbench.messages import Message
from creditbench.models.familiarity import Familiarity
from creditbench.options import Options
from creditbench.portfolio.sample.design import Marks
from creditbench.text.encoder import MOST_TOKENS, TextEncoder
from creditbench.text.steering import without_instructions


class SeenTexts(Options):
    """What the training rows held in one column that is scored as text."""

    encoder: str | None
    """The name and revision of the encoder that the text's score rests on. None if the model gives it no score."""
    familiarity: Familiarity | None
    """None if training had no text."""
    usual_length: int
    """Enough training texts had so many characters for the model to be tested on texts that long, cut or not."""

    @classmethod
    def of(cls, values: pd.Series, encoder: str | None) -> "SeenTexts":
        """Summarize a column's training values, blanks among them."""
        texts = values.dropna().tolist()
        longest = sorted(map(len, texts), reverse=True)
        enough = blanks_needed(len(values))
        return cls(
            encoder=encoder,
            familiarity=Familiarity.of(texts) if texts else None,
            usual_length=longest[enough - 1] if len(longest) >= enough else 0,
        )

    def flags(self, name: str, values: pd.Series, is_overlong: Marks, is_past: bool) -> Iterator[tuple[Message, Marks]]:
        """Each flag with the rows that it is for. `is_overlong` marks the cells that were cut as they were read.

        Past loans are not searched for instructions, which would take encoding every sentence of the book.
        """
        rest = values if is_past else without_steering(values)
        is_steering = (values.notna() & (rest != values)).to_numpy()
        has_a_rest = rest.notna().to_numpy()
        yield Message("steering-text", column=name), is_steering & has_a_rest
        yield Message("only-steering-text", column=name), is_steering & ~has_a_rest
        yield Message("unfamiliar-text", column=name), self.are_unfamiliar(rest)
        yield Message("cut-text", column=name), is_overlong | self.are_cut(rest, self.usual_length)

    def are_unfamiliar(self, values: pd.Series) -> Marks:
        """Which texts are in another language than the training texts, or in none. A blank is not among them."""
        if self.familiarity is None:
            return values.notna().to_numpy()
        return np.array([isinstance(text, str) and self.familiarity.is_unfamiliar(text) for text in values], bool)

    def are_cut(self, values: pd.Series, longer_than: int = 0) -> Marks:
        """Which texts the encoder reads only the start of, among those of more than so many characters."""
        if self.encoder is None:
            return np.zeros(len(values), dtype=bool)
        # A character takes two tokens at most, so short texts need no encoder.
        shortest = max(longer_than, MOST_TOKENS // 2 - 1)
        is_cut = np.array([isinstance(text, str) and len(text) > shortest for text in values], bool)
        if is_cut.any():
            is_cut[is_cut] = TextEncoder(self.encoder).are_cut(values[is_cut])
        return is_cut


def without_steering(values: pd.Series) -> pd.Series:
    """The texts without any sentence that addresses the model. One that has no other is blank. Scores stay."""
    if pd.api.types.is_float_dtype(values):
        return values
    texts = values.dropna().unique().tolist()
    rests = {text: rest for text, rest in zip(texts, without_instructions(texts), strict=True) if rest}
    return values.map(rests).astype("str")
