"""From questions to token ids, with a published model's own tokenizer."""

from collections.abc import Sequence
from functools import cached_property

from tokenizers import Tokenizer

from creditbench.llm.questions import Question
from creditbench.llm.runtimes.local.chat_text import ChatFormat, first_answer_tokens
from creditbench.llm.runtimes.local.fact_reading import FactPrompt


class ChatTokenizer:
    """Turns questions into token ids, and the model's tokens back into text."""

    def __init__(self, tokenizer: Tokenizer, template: str | None, named_tokens: dict[str, str]) -> None:
        self._tokenizer = tokenizer
        # A tokenizer may have been saved with either, and a prompt must never be cut or filled up.
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        added = self._tokenizer.get_added_tokens_decoder()
        control_tokens = [added[number].content for number in sorted(added) if added[number].special]
        self.format = ChatFormat(template, named_tokens, control_tokens)

    @property
    def end_ids(self) -> set[int]:
        """The token that ends a text, if the tokenizer names one."""
        end = self._tokenizer.token_to_id(self.format.named_tokens.get("eos_token", ""))
        return set() if end is None else {end}

    @cached_property
    def line_end_ids(self) -> set[int]:
        """The tokens that hold a line break."""
        each_alone = [[token] for token in range(self._tokenizer.get_vocab_size())]
        texts = self._tokenizer.decode_batch(each_alone, skip_special_tokens=False)
        return {token for token, text in enumerate(texts) if "\n" in text}

    def encode(self, questions: Sequence[Question]) -> list[list[int]]:
        """Each question's token ids, with its chat template and lead."""
        texts = [self.format.text(question) for question in questions]
        return self._ids(texts, add_special_tokens=self.format.template is None)

    def encode_by_fact(self, questions: Sequence[Question]) -> list[FactPrompt]:
        """Each piece is encoded on its own, so that a fact has the same tokens wherever it stands."""
        pieces = [self.format.pieces(question) for question in questions]
        texts = list({text for opening, facts, lead in pieces for text in (opening, *facts, lead)})
        ids = dict(zip(texts, map(tuple, self._ids(texts)), strict=True))
        return [
            FactPrompt(ids[opening], tuple(map(ids.__getitem__, facts)), ids[lead]) for opening, facts, lead in pieces
        ]

    def decode(self, tokens: list[int]) -> str:
        """The text of token ids, without control tokens."""
        return self._tokenizer.decode(tokens, skip_special_tokens=True)

    def answer_ids(self, question: Question) -> tuple[int, int]:
        """The first token of each answer, as it is spelled after this prompt."""
        return first_answer_tokens(question, self._ids(self.format.answer_texts(question)))

    def _ids(self, texts: list[str], add_special_tokens: bool = False) -> list[list[int]]:
        return [each.ids for each in self._tokenizer.encode_batch(texts, add_special_tokens=add_special_tokens)]
