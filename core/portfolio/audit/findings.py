"""What the analyst should know about a file."""

from typing import Any

from pydantic import Field

from creditbench.jsonable import jsonable
from creditbench.messages import Message
from creditbench.options import Options

# What the analyst can do about a finding: a caption, and the dictionary fields that it would set.
Remedies = dict[str, dict[str, Any]]


class Finding(Options):
    """A message as it is stored with a run, in the words of its day."""

    code: str
    """Stable, for programs."""
    message: str
    params: dict[str, Any] = Field(default_factory=dict)
    column: str | None = None
    remedies: Remedies = Field(default_factory=dict)
    is_suspect: bool = False
    """A run that scores the column also gives its AUC without it."""

    @classmethod
    def of(cls, message: Message, remedies: Remedies | None = None, is_suspect: bool = False) -> "Finding":
        """Word a message for storing. It is about the column that its `column` parameter names, if any."""
        return cls(
            code=message.code,
            message=str(message),
            params=jsonable(message.params),
            column=message.params.get("column"),
            remedies=remedies or {},
            is_suspect=is_suspect,
        )
