"""Monitoring packs."""

from typing import Any


def upgraded_pack(pack: dict[str, Any]) -> dict[str, Any]:
    """Release 2 applied no weights, so each applicant with a score counted once."""
    return {"effective_n": pack["n"] - pack["failed"]} | pack
