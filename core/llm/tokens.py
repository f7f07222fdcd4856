"""Token counts for a model whose tokenizer is not at hand."""

import re
from collections.abc import Sequence
from itertools import pairwise
from os.path import commonprefix

from creditbench.llm.questions import Question

MAX_REPLY_TOKENS = {"likelihood": 1, "json": 1024, "text": 1024, "line": 64, "choice": 64}
USUAL_REPLY_TOKENS = {"likelihood": 1, "json": 80, "text": 80, "line": 10, "choice": 2}
_TOKENS_PER_MESSAGE = 8
_WORD_OR_NUMBER = re.compile(r"[^\W\d]+|\d+")
_SMALL_PIECE = re.compile(r"[A-Za-z]{1,8}|\d|[^\w\s]{1,2}|\w")


def estimated_tokens(question: Question) -> int:
    """The usual count, for plans and costs."""
    return sum(round(len(message["content"]) / 3.5) + 4 for message in question.messages)


def unshared_tokens(questions: Sequence[Question]) -> float:
    """About how many tokens a runtime works through if it reads each shared start once, with those that it writes."""
    texts = sorted({text for question in questions for text in _read_together(question)})
    shared = sum(len(commonprefix(pair)) for pair in pairwise(texts))  # noqa: RUF071 (these are not paths)
    written = sum(USUAL_REPLY_TOKENS[question.task] for question in questions)
    return (sum(map(len, texts)) - shared) / 3.5 + written


def _read_together(question: Question) -> list[str]:
    """The whole prompt; or, where it is read by fact, each fact and the lead, with the opening before each."""
    contents = [message["content"] for message in question.messages]
    if not question.by_fact:
        return ["".join(contents) + question.lead]
    opening = "".join(contents[:-1])
    return [opening + piece for piece in (*question.facts, question.lead)]


def most_tokens(question: Question) -> int:
    """A bound that holds for any tokenizer: a token covers at least one byte."""
    return sum(len(message["content"].encode()) + _TOKENS_PER_MESSAGE for message in question.messages)


def fewest_tokens(question: Question) -> int:
    """A count below which the server cannot have read the whole prompt: a token for each word and each number."""
    return sum(len(_WORD_OR_NUMBER.findall(message["content"])) for message in question.messages)


def likely_most_tokens(question: Question) -> int:
    """A cautious count, for a server that cuts prompts silently. Many tokenizers spend a token on each digit."""
    pieces = sum(len(_SMALL_PIECE.findall(message["content"])) for message in question.messages)
    return max(pieces + _TOKENS_PER_MESSAGE * len(question.messages), estimated_tokens(question))
