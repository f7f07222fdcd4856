"""What the analyst should know about a file."""

from typing import Any

from pydantic import Field

from creditbench.options import Options


class Finding(Options):
    code: str
    """Stable, for programs."""
    message: str
    column: str | None = None
    remedies: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """What the analyst can do about it: a caption, and the dictionary fields that it would set."""
