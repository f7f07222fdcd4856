"""The names of scorers and of an ablation's cells, as people read them."""

from creditbench.estimators.registry import SCORERS


def title(name: str) -> str:
    """A scorer's name for a heading. A score column from elsewhere keeps its own name."""
    return SCORERS[name].title if name in SCORERS else name


def in_sentence(name: str) -> str:
    """A scorer's name as it is written in the middle of a sentence, such as "the hybrid"."""
    if name not in SCORERS:
        return name
    text = title(name)
    if text[1:].islower():
        text = text.lower()
    return f"{SCORERS[name].article} {text}".lstrip()


def quoted(label: str) -> str:
    """A cell's label, as a sentence has it."""
    return f"“{label}”"
