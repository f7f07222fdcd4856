"""Scorers' names as people read them."""

from creditbench.estimators.registry import SCORERS


def title(name: str) -> str:
    """A score column from elsewhere keeps its own name."""
    return SCORERS[name].title if name in SCORERS else name


def in_sentence(name: str) -> str:
    text = title(name)
    if name in ("llm", "scorecard", "hybrid", "random-forest"):
        return f"the {text if text.isupper() else text.lower()}"
    return text.lower() if name in SCORERS and text[1:].islower() else text
