"""An LLM's draft of what a column's name means, for columns that the dictionary gives no label."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from creditbench.assets import load_toml
from creditbench.estimators.inputs import Dictionary
from creditbench.llm.questions import Question, Reply
from creditbench.llm.session import LLMSession
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.values.text import words
from creditbench.prompts.serializations import plain

# By column name, for each name that was asked about. A draft is empty where the call failed or gave no short phrase.
Drafts = Mapping[str, str]

DRAFTING = "Asking the LLM what the names mean"
_NAMES_FOR_CONTEXT = 40
_PHRASE = re.compile(r"[^\W_][\w%/'’()+<>,.-]*( [\w%/'’()+<>,.-]+){0,15}")


@dataclass(frozen=True)
class Drafting:
    """A question for each raw name. Only names are sent, and every scorer asks alike, so they share the calls."""

    session: LLMSession
    names: Sequence[str]
    neighbours: Sequence[str]
    """The names that give context to a draft."""

    @classmethod
    def of(cls, session: LLMSession, columns: Sequence[Column], dictionary: Dictionary | None) -> Self:
        """Prepare to ask about the columns whose label is only their name, respelled."""
        # The dictionary's features stay the same where a refit has more columns or fewer, and so do the calls.
        features = [name for name, entry in (dictionary or {}).items() if dict(entry).get("role") == "feature"]
        raw_names = [column.name for column in columns if column.label_is_guessed]
        return cls(session, raw_names, features or [column.name for column in columns])

    def questions(self) -> list[Question]:
        """List one question for each name, in their order."""
        wording = load_toml("prompts/columns.toml")["meanings"]
        neighbours = ", ".join(plain(name) for name in self.neighbours[:_NAMES_FOR_CONTEXT])
        opening = [{"role": "system", "content": wording["system"].format(names=neighbours)}]
        for name, meaning in wording["examples"]:
            opening += [{"role": "user", "content": name}, {"role": "assistant", "content": meaning}]
        return [Question([*opening, {"role": "user", "content": plain(name)}], "line") for name in self.names]

    def read(self, replies: Sequence[Reply]) -> Drafts:
        """Read the drafts from the replies to its questions."""
        return {name: _phrase(reply) for name, reply in zip(self.names, replies, strict=True)}

    def ask(self) -> Drafts:
        """One call for each name. A failed one does not raise."""
        return self.read(self.session.ask(self.questions(), DRAFTING))

    def cached(self) -> Drafts:
        """The drafts that the cache holds. Nothing is asked or downloaded, and no other machine is contacted."""
        if not self.names or self.session.runtime.pending_download():
            return {}
        replies = self.session.stored(self.questions(), may_connect=not self.session.settings.is_remote)
        return {name: _phrase(reply) for name, reply in zip(self.names, replies, strict=True) if reply}


def _phrase(reply: Reply) -> str:
    # Models like to go on with examples, which would not fit into the sentences that are asked next.
    phrase = re.split(r", | \(", plain(reply.text or ""))[0].strip("\"'. ")
    return phrase if _PHRASE.fullmatch(phrase) else ""


def drafted_labels(columns: Sequence[Column], drafts: Drafts) -> dict[str, str]:
    """By column name, the drafts that take the place of a name in an applicant's prompt.

    A draft that repeats every word of the name has spelled nothing out. The name is then plain words, and it stays,
    because what the draft adds, such as "annual" to "income", is only a guess.
    """
    labels = {}
    for column in columns:
        draft = drafts.get(column.name, "")
        new_words = set(words(draft).split())
        if draft and column.label_is_guessed and not new_words.issuperset(words(column.name).split()):
            labels[column.name] = draft
    return labels


def with_drafts(columns: Sequence[Column], drafts: Drafts) -> list[Column]:
    """The columns as an applicant's prompt labels them."""
    labels = drafted_labels(columns, drafts)
    return [column.replace(label=labels.get(column.name, column.label)) for column in columns]
