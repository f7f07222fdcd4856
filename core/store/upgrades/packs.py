"""Monitoring packs."""

from typing import Any


def upgraded_pack(pack: dict[str, Any]) -> dict[str, Any]:
    """Release 2 applied no weights, so each applicant with a score counted once. No pack came from the log."""
    return {"effective_n": pack["n"] - pack["failed"], "fared": [], "log": None} | pack
