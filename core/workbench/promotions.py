"""Making a version live, so that its bare name means it, and undoing that."""

import getpass
from typing import TYPE_CHECKING, Any

import pandas as pd

from creditbench.errors import InputError
from creditbench.lending.succession import differences
from creditbench.messages import Message, paragraph
from creditbench.store.model_files import read_version
from creditbench.store.store import Store
from creditbench.workbench.packs import uncleared

if TYPE_CHECKING:
    from creditbench.workbench.model import Model


def bare_name(version: str) -> str:
    """Return `personal` for `personal@2`."""
    return version.partition("@")[0]


def promote(model: "Model", reason: str = "", person: str | None = None) -> dict[str, Any]:
    """Make a version live, and return what `promote` prints. Raises if it could not decide about an applicant."""
    version = _version_of(model)
    name = bare_name(version)
    if name == "latest" or name in [record.id for record in model.store.runs.all()]:
        raise InputError(f"The bare name {name!r} means a run. Freeze or import the model under another name.")
    model.for_new_applicants()
    previous = model.store.promotions.promote(version, _named(person), reason.strip())
    if previous == version:
        verdict = Message("live-already", model=version)
    elif previous:
        verdict = paragraph([Message("promoted-over", model=version, previous=previous), _still_open(previous)])
    else:
        verdict = Message("promoted", model=version, name=name)
    return _summary(model.store, name, previous, model, verdict)


def undo(model: "Model", reason: str = "", person: str | None = None) -> dict[str, Any]:
    """Undo the live version's promotion, and return what `promote --undo` prints."""
    version = _version_of(model)
    name = bare_name(version)
    earlier = model.store.promotions.undo(version, _named(person), reason.strip())
    if earlier:
        done = Message("promotion-undone", model=version, earlier=earlier)
    else:
        done = Message("promotion-undone-to-none", model=version, name=name)
    live = model.of_version(model.store, earlier) if earlier else None
    return _summary(model.store, name, version, live, paragraph([done, _still_open(version)]))


def changes_between(store: Store, old: str, new: str) -> list[Message]:
    """List what differs between two versions, under a heading. It is empty if nothing does."""
    found = differences(read_version(store.versions.document(old)), read_version(store.versions.document(new)))
    return [Message("against-version", model=old), *found] if found else []


def promotion_table(store: Store, name: str) -> pd.DataFrame:
    """A row for each promotion and undoing of a name, oldest first. `live` is the version from then on, if any."""
    return pd.DataFrame(
        {
            "time": pd.Timestamp(entry["created"], unit="s", tz="UTC").floor("s"),
            "action": entry["action"],
            "live": entry["version_id"] or "",
            "person": entry["person"],
            "reason": entry["reason"],
        }
        for entry in store.promotions.of(name)
    )


def _version_of(model: "Model") -> str:
    if not model.version:
        raise InputError("Only a frozen version can be live. Freeze this scorer first.")
    return model.version


def _named(person: str | None) -> str:
    return (person or "").strip() or getpass.getuser()


def _still_open(version: str) -> Message:
    return Message("open-programs-keep", model=version, name=bare_name(version))


def _summary(store: Store, name: str, previous: str | None, live: "Model | None", verdict: Message) -> dict[str, Any]:
    found: dict[str, Any] = {"name": name, "live": None, "previous": previous, "verdict": verdict}
    found |= {"changes": [], "warnings": []}
    if live:
        found["live"] = live.name
        found["warnings"] = [*live.cautions(), *uncleared(store.packs.of(live.name))]
        if previous:
            found["changes"] = changes_between(store, previous, live.name)
    return found
