"""From chat messages to token ids."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from jinja2 import TemplateError
from transformers import AutoConfig, AutoTokenizer, GenerationConfig

from creditbench.llm.questions import Messages, Question

_TAIL_CHARACTERS = 64


class ChatTokenizer:
    def __init__(self, folder: str) -> None:
        self._tokenizer: Any = AutoTokenizer.from_pretrained(folder)
        self._is_chat = bool(self._tokenizer.chat_template)
        self._control_tokens = [t.content for t in self._tokenizer.added_tokens_decoder.values() if t.special]
        config = AutoConfig.from_pretrained(folder).get_text_config()
        self.context_tokens: int = getattr(config, "max_position_embeddings", None) or min(
            self._tokenizer.model_max_length, 2048
        )
        self.stop_ids: set[int] = {self._tokenizer.eos_token_id}
        with suppress(OSError):
            ends = GenerationConfig.from_pretrained(folder).eos_token_id
            self.stop_ids |= {ends} if isinstance(ends, int) else set(ends or ())

    def text(self, question: Question) -> str:
        messages = [{**message, "content": self._as_text(message["content"])} for message in question.messages]
        if not self._is_chat:
            turns = (f"Answer: {m['content']}" if m["role"] == "assistant" else m["content"] for m in messages)
            return "\n".join([*turns, f"Answer: {question.lead}"]).rstrip()
        try:
            return self._apply_template(messages) + question.lead
        except TemplateError:
            # Some templates have no system role.
            system, first, *rest = messages
            merged = {"role": "user", "content": f"{system['content']}\n\n{first['content']}"}
            return self._apply_template([merged, *rest]) + question.lead

    def encode(self, questions: Sequence[Question]) -> list[list[int]]:
        texts = [self.text(question) for question in questions]
        return self._tokenizer(texts, add_special_tokens=not self._is_chat, verbose=False)["input_ids"]

    def decode(self, tokens: list[int]) -> str:
        return self._tokenizer.decode(tokens, skip_special_tokens=True)

    def answer_ids(self, question: Question) -> tuple[int, int]:
        """The first token of each answer, as it is spelled after this prompt."""
        assert question.answers
        tail = self.text(question)[-_TAIL_CHARACTERS:]
        gap = " " if question.lead or not self._is_chat else ""
        texts = [tail, *(tail + gap + answer for answer in question.answers)]
        prompt, bad, good = self._tokenizer(texts, add_special_tokens=False)["input_ids"]
        end = len(prompt)
        if bad[:end] != prompt or good[:end] != prompt or bad[end] == good[end]:
            raise ValueError(f"its tokenizer cannot tell the answers {question.answers} apart in one token")
        return bad[end], good[end]

    def _apply_template(self, messages: Messages) -> str:
        return self._tokenizer.apply_chat_template(
            messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
        )

    def _as_text(self, content: str) -> str:
        """A cell that spells a control token must not end the turn."""
        for token in self._control_tokens:
            content = content.replace(token, f"{token[0]} {token[1:]}")
        return content
