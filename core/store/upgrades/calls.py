"""LLM calls, and a study's counts of them."""

from typing import Any

_COUNTS = ("calls", "failed", "prompt_tokens", "completion_tokens")


def upgraded_usage(usage: dict[str, Any]) -> dict[str, Any]:
    """Release 1 counted only a study's latest attempt, which then stands for all. A queued study has no counts."""
    if not usage or "all_attempts" in usage:
        return usage
    return usage | {"all_attempts": {name: usage.get(name, 0) for name in _COUNTS}}


def upgraded_request(request: dict[str, Any]) -> dict[str, Any]:
    """Releases 1 and 2 read every prompt whole."""
    return {"by_fact": False} | request
