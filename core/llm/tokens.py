"""Token counts for a model whose tokenizer is not at hand."""

from creditbench.llm.questions import Question

MAX_REPLY_TOKENS = {"likelihood": 1, "json": 1024, "text": 1024}
USUAL_REPLY_TOKENS = {"likelihood": 1, "json": 80, "text": 80}
_TOKENS_PER_MESSAGE = 8


def estimated_tokens(question: Question) -> int:
    return sum(round(len(message["content"]) / 3.5) + 4 for message in question.messages)


def most_tokens(question: Question) -> int:
    """A bound that holds for any tokenizer: a token covers at least one byte."""
    return sum(len(message["content"].encode()) + _TOKENS_PER_MESSAGE for message in question.messages)


def fewest_tokens(question: Question) -> int:
    """A count below which the server cannot have read the whole prompt: a token for every other word."""
    return sum(len(message["content"].split()) for message in question.messages) // 2
