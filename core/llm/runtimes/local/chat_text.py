"""From a question to the text that a model reads, by the model's own chat template."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from jinja2 import TemplateError

from creditbench.llm.questions import Question
from creditbench.llm.runtimes.local.chat_template import render_chat

_TAIL_CHARACTERS = 64
_PLACE_OF_FACTS = "{the facts}"


@dataclass(frozen=True)
class ChatFormat:
    """`template` is None for a model that was not trained to chat."""

    template: str | None
    named_tokens: dict[str, str]
    """Such as `bos_token`, which templates refer to by name."""
    control_tokens: list[str]

    @staticmethod
    def control_tokens_in(template: str) -> list[str]:
        """What looks like a control token, for a model that does not list its own.

        >>> ChatFormat.control_tokens_in("{{ '<|user|>' + text + '</s>' }} [INST] {{ m[0] }}")
        ['<|user|>', '</s>', '[INST]']
        """
        return list(dict.fromkeys(re.findall(r"<[^\s<>]+>|\[/?[A-Z_]{3,}\]", template)))

    def text(self, question: Question) -> str:
        """The whole prompt, up to where the model goes on."""
        messages = [{**message, "content": self._as_text(message["content"])} for message in question.messages]
        lead = self._as_text(question.lead)
        if self.template is None:
            turns = (f"Answer: {m['content']}" if m["role"] == "assistant" else m["content"] for m in messages)
            return "\n".join([*turns, f"Answer: {lead}"]).rstrip()
        try:
            opening = render_chat(self.template, messages, self.named_tokens)
        except TemplateError:
            if len(messages) == 1:
                raise
            # Some templates have no system role.
            system, first, *rest = messages
            merged = {"role": "user", "content": f"{system['content']}\n\n{first['content']}"}
            opening = render_chat(self.template, [merged, *rest], self.named_tokens)
        if opening.rstrip().endswith("<think>"):
            # Left open, the next token would be a thought and not the answer.
            opening += "</think>\n\n"
        return opening + lead

    def pieces(self, question: Question) -> tuple[str, list[str], str]:
        """For a question that is read by fact: all that precedes the facts, each fact's line, and all that follows."""
        *earlier, last = question.messages
        frame = self.text(replace(question, messages=[*earlier, {**last, "content": _PLACE_OF_FACTS}]))
        opening, _, lead = frame.rpartition(_PLACE_OF_FACTS)
        return opening, [self._as_text(fact) + "\n" for fact in question.facts], lead

    def answer_texts(self, question: Question) -> list[str]:
        """The end of the prompt, and then that end followed by each answer."""
        assert question.answers
        tail = self.text(question)[-_TAIL_CHARACTERS:]
        gap = ""
        if question.lead or self.template is None:
            gap = " "
        return [tail, *(tail + gap + answer for answer in question.answers)]

    def _as_text(self, content: str) -> str:
        """A cell that spells a control token must not end the turn."""
        for token in self.control_tokens:
            content = content.replace(token, f"{token[0]} {token[1:]}")
        return content


def first_answer_tokens(question: Question, tokenized: Iterable[list[int]]) -> tuple[int, int]:
    """The first token of each answer, from the tokens of `ChatFormat.answer_texts`."""
    prompt, bad, good = tokenized
    end = len(prompt)
    if bad[:end] != prompt or good[:end] != prompt or bad[end] == good[end]:
        raise ValueError(f"its tokenizer cannot tell the answers {question.answers} apart in one token")
    return bad[end], good[end]
