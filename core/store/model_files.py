"""Reading a frozen version's document, and the model file that carries one from store to store."""

import json
from typing import Any

from creditbench.errors import InputError
from creditbench.lending.commentary import Commentary
from creditbench.lending.version import FORMAT, VersionDocument, fingerprint, try_deciding
from creditbench.store.upgrades.versions import upgraded_version


def read_version(document: dict[str, Any]) -> VersionDocument:
    """Check and type a document that any release stored or exported. The document itself is left as it is."""
    return VersionDocument(**upgraded_version(document))


def version_file(model: str, document: dict[str, Any], commentary: Commentary | None = None) -> bytes:
    """Return the bytes of a `VersionFile`."""
    whole = {"model": model, "fingerprint": fingerprint(document), "version": document}
    if commentary:
        whole["commentary"] = dict(commentary)
    return json.dumps(whole, indent=1, ensure_ascii=False).encode()


def read_version_file(data: bytes) -> tuple[str, dict[str, Any]]:
    """The reverse of `version_file`. Raises unless the model in it is whole, unchanged and works."""
    try:
        whole = json.loads(data)
        model, document, stated = whole["model"], dict(whole["version"]), whole["fingerprint"]
        # JSON can spell half a surrogate pair, which no export writes and the store cannot hold.
        version_file(model, document)
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError("This is not a model that `creditbench export --format json` wrote.") from None
    format = document.get("format")
    if not isinstance(model, str) or type(format) is not int or format < 1:
        raise InputError("This model is damaged: it needs a name, and a whole number from 1 as its format.")
    if format > FORMAT:
        raise InputError("This model was exported by a newer Creditbench. Upgrade to import it.")
    if fingerprint(document) != stated:
        raise InputError("This model has been changed since it was exported: its fingerprint no longer fits.")
    try:
        version = read_version(document)
    except InputError as error:
        raise InputError(f"This model is damaged. {error}") from None
    try_deciding(version)
    return model, document


def commentary_in(data: bytes) -> Commentary | None:
    """The commentary of a file that `read_version_file` has taken. Raises if it is damaged."""
    if (written := json.loads(data).get("commentary")) is None:
        return None
    try:
        return Commentary(**written)
    except (InputError, TypeError) as error:
        raise InputError(f"This model's commentary is damaged. {error}") from None
