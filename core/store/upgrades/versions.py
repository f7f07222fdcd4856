"""Frozen versions, from the store or from a model file."""

from typing import Any

from creditbench.errors import InputError
from creditbench.store.upgrades.scorers import upgraded_state

Document = dict[str, Any]

# Release 2 stored a 50% that stood in like a chosen cut-off. Only a caution that starts so tells them apart.
_STAND_IN_CAUTION = "No cut-off has been chosen for this scorer"


def upgraded_version(document: Document) -> Document:
    """Return a copy in today's shape. Store and fingerprint the original, never this."""
    try:
        estimator = upgraded_state(document["estimator"])
        origin = _with_the_stand_in_marked(document["origin"])
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
        raise InputError(f"Its parts are not as a release writes them ({error!r}).") from None
    return document | {"estimator": estimator, "origin": origin}


def _with_the_stand_in_marked(origin: Document) -> Document:
    cautions = origin.get("cautions", [])
    others = [caution for caution in cautions if not caution.startswith(_STAND_IN_CAUTION)]
    if len(others) == len(cautions):
        return origin
    return origin | {"cautions": others, "has_stand_in_cutoff": True}
