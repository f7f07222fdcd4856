"""Scorers' names as people read them."""

from creditbench.estimators.registry import SCORERS


def title(name: str) -> str:
    """A score column from elsewhere keeps its own name."""
    return SCORERS[name].title if name in SCORERS else name


def in_sentence(name: str) -> str:
    """As it is written in the middle of a sentence, such as "the hybrid"."""
    text = title(name)
    if name in ("llm", "woe"):
        return f"the {text}"
    if name in ("scorecard", "hybrid", "short-card", "random-forest"):
        return f"the {text.lower()}"
    if name in SCORERS and text[1:].islower():
        return text.lower()
    return text
