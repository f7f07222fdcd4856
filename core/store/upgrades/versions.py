"""Frozen versions, from the store or from a model file."""

from typing import Any

from creditbench.errors import InputError
from creditbench.store.upgrades.scorers import upgraded_state

Document = dict[str, Any]


def upgraded_version(document: Document) -> Document:
    """A copy in today's shape, to be read as a `Version`. Store, export and fingerprint the original, never this."""
    try:
        return document | {"estimator": upgraded_state(document["estimator"])}
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
        raise InputError(f"This model is damaged: its parts are not as a release writes them ({error!r}).") from None
