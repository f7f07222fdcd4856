"""Putting the analyst's questions about texts to an LLM. No outcome is involved, so every row is asked alike."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from creditbench.assets import load_toml
from creditbench.llm.questions import CHOICES, Question, Reply
from creditbench.llm.session import LLMSession
from creditbench.llm.settings import without_folder
from creditbench.portfolio.split import Rows
from creditbench.portfolio.values.answers import CALL_FAILED, NO, NOT_STATED, STEERED, YES, Answerer
from creditbench.portfolio.values.free_text import MOST_CHARACTERS, cleaned_texts
from creditbench.prompts.serializations import plain, shown_text
from creditbench.text.steering import without_instructions

ANSWERING = "Asking the LLM about the texts"
_MEANINGS = dict(zip(CHOICES, (YES, NO, NOT_STATED), strict=True))

# A cleaned text, and the words of a question about it.
_Topic = tuple[str, str]


@dataclass(frozen=True)
class Answered:
    """What the LLM made of some rows' texts."""

    cells: dict[str, pd.Series]
    """By column: each row's answer, `CALL_FAILED`, or an empty cell where there is no text."""
    first_error: str | None
    is_steered: pd.DataFrame
    """By column: whether each row's text had a sentence that addresses a model. The LLM was not shown it."""

    @property
    def steered(self) -> Rows:
        """The rows with such a sentence in any text."""
        return np.flatnonzero(self.is_steered.any(axis=1))

    def for_deciding(self, name: str) -> pd.Series:
        """A column's cells for new applicants. A sentence that was taken out may have held a bad fact as well."""
        own = self.cells[name]
        return own.mask(self.is_steered[name], own.replace("", NOT_STATED).replace(STEERED))

    @property
    def failed(self) -> Rows:
        """The rows for which a call failed."""
        return np.flatnonzero((pd.DataFrame(self.cells) == CALL_FAILED).any(axis=1))


class Answering:
    """The calls that some columns of answers take. `asked` has each column's question, and its rows' texts."""

    def __init__(self, session: LLMSession, asked: Mapping[str, tuple[str, pd.Series]]) -> None:
        self._session = session
        whole = pd.DataFrame(
            {name: pd.Series(cleaned_texts(texts), texts.index) for name, (_, texts) in asked.items()}
        ).fillna("")
        distinct = pd.unique(whole.to_numpy().ravel()).tolist()
        shown = dict(zip(distinct, without_instructions(distinct), strict=True))
        self._asked = {name: (words, whole[name].map(shown)) for name, (words, _) in asked.items()}
        self._is_steered = whole.isin([text for text in distinct if shown[text] != text])
        topics = {(text, words) for words, texts in self._asked.values() for text in texts.unique() if text}
        # In this order, a text's questions follow each other, and a server can reuse its reading of the text.
        self._calls = {topic: self._calls_about(topic) for topic in sorted(topics)}

    def _calls_about(self, topic: _Topic) -> list[Question]:
        wording = load_toml("prompts/questions.toml")
        messages = [{"role": "system", "content": wording["system"]}]
        for text, words, reply in wording["examples"]:
            messages += [_message(text, words), {"role": "assistant", "content": reply}]
        messages.append(_message(*topic))
        if not self._session.settings.abilities.continues_replies:
            return [Question(messages, "choice")]
        # Both calls have one prompt, which is read once. Together they rank the three replies.
        yes, no, unknown = CHOICES
        return [Question(messages, "likelihood", (choice, unknown)) for choice in (yes, no)]

    @property
    def questions(self) -> list[Question]:
        """The calls for each distinct text that is not blank."""
        return [call for calls in self._calls.values() for call in calls]

    def ask(self) -> Answered:
        """Make the calls that are not stored. A failed one does not raise."""
        return self._read(self._session.ask(self.questions, ANSWERING))

    def stored(self) -> Answered:
        """Go by the cache alone, as if every other call had failed. No other machine is contacted."""
        questions, session = self.questions, self._session
        replies: Sequence[Reply | None] = [None] * len(questions)
        if questions and not session.runtime.pending_download():
            replies = session.stored(questions, may_connect=not session.settings.is_remote)
        return self._read([reply or Reply(error="it was not asked") for reply in replies])

    def _read(self, replies: Sequence[Reply]) -> Answered:
        in_turn = iter(replies)
        answers = {topic: _answer([next(in_turn) for _ in calls]) for topic, calls in self._calls.items()}
        cells = {}
        for name, (words, texts) in self._asked.items():
            by_text = {text: answers.get((text, words), "") for text in texts.unique()}
            cells[name] = texts.map(by_text).astype("str")
        return Answered(cells, next((reply.error for reply in replies if reply.error), None), self._is_steered)


def _message(text: str, words: str) -> dict[str, str]:
    quoted = json.dumps(shown_text(text, MOST_CHARACTERS), ensure_ascii=False)
    content = load_toml("prompts/questions.toml")["message"].format(text=quoted, question=plain(words))
    return {"role": "user", "content": content}


def _answer(replies: list[Reply]) -> str:
    if any(reply.error for reply in replies):
        return CALL_FAILED
    if replies[0].text:
        return _MEANINGS[replies[0].text]
    # Each is the chance of its word against Unknown. A tie says nothing.
    for_yes, for_no = (reply.pd or 0.0 for reply in replies)
    if max(for_yes, for_no) <= 0.5 or for_yes == for_no:
        return NOT_STATED
    return YES if for_yes > for_no else NO


def answerer_of(session: LLMSession) -> Answerer:
    """The session's model, as a run and a frozen version name it."""
    return Answerer(**session.identity | {"model": without_folder(session.settings.model)})
