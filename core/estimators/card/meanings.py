"""An LLM's draft of what a column's name means, for columns that the dictionary gives no label."""

import re
from collections.abc import Sequence

from creditbench.assets import load_toml
from creditbench.llm.questions import Question, Reply
from creditbench.portfolio.dictionary import Column
from creditbench.prompts.serializations import plain

_NAMES_FOR_CONTEXT = 40
_PHRASE = re.compile(r"[^\W_][\w%/'’()+<>,.-]*( [\w%/'’()+<>,.-]+){0,15}")


def needing_drafts(columns: Sequence[Column]) -> list[Column]:
    """The columns whose label is only their name, respelled."""
    return [column for column in columns if column.label_is_guessed]


def meaning_questions(columns: Sequence[Column], neighbours: Sequence[str]) -> list[Question]:
    """One for each column that needs a draft. Only names are sent, and the `neighbours` give context."""
    wording = load_toml("prompts/columns.toml")["meanings"]
    names = ", ".join(plain(name) for name in neighbours[:_NAMES_FOR_CONTEXT])
    opening = [{"role": "system", "content": wording["system"].format(names=names)}]
    for name, meaning in wording["examples"]:
        opening += [{"role": "user", "content": name}, {"role": "assistant", "content": meaning}]
    return [
        Question([*opening, {"role": "user", "content": plain(column.name)}], "line")
        for column in needing_drafts(columns)
    ]


def read_meanings(columns: Sequence[Column], replies: Sequence[Reply]) -> dict[str, str]:
    """By column name, from the replies to `meaning_questions`. A reply that is no short phrase gives no draft."""
    drafts = {}
    for column, reply in zip(needing_drafts(columns), replies, strict=True):
        # Models like to go on with examples, which would not fit into the sentences that are asked next.
        phrase = re.split(r", | \(", plain(reply.text or ""))[0].strip("\"'. ")
        if _PHRASE.fullmatch(phrase):
            drafts[column.name] = phrase
    return drafts
