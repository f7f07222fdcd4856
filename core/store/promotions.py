"""Which version of a name is live. It follows from the log of promotions, to which entries are only added."""

import time
from typing import Any

from sqlalchemy import Connection, bindparam, insert, select

from creditbench.errors import InputError
from creditbench.store.database import Section
from creditbench.store.tables import promotions, versions

# It is built once, because `Model.decide` asks at every logged call.
_LATEST = select(promotions.c.version_id).filter_by(name=bindparam("name")).order_by(promotions.c.id.desc()).limit(1)


class Promotions(Section):
    """An entry's `action` is `promote` or `undo`, and its `version_id` is what was live after it, if anything."""

    def of(self, name: str) -> list[dict[str, Any]]:
        """List a name's entries, oldest first."""
        query = select(promotions).filter_by(name=name).order_by(promotions.c.id)
        return [row._asdict() for row in self._database.rows(query)]

    def live(self, name: str) -> str | None:
        """Return the id of that name's live version, if it has one."""
        with self._database.engine.connect() as connection:
            return live_version(connection, name)

    def all_live(self) -> set[str]:
        """Return the live version of every name that has one."""
        entries = self._database.rows(select(promotions.c.name, promotions.c.version_id).order_by(promotions.c.id))
        latest = {entry.name: entry.version_id for entry in entries}
        return set(filter(None, latest.values()))

    def promote(self, version: str, person: str, reason: str) -> str | None:
        """Make a version live, and return the one that was. Nothing is logged if it is live already."""
        name = version.partition("@")[0]
        with self._database.engine.begin() as connection:
            # Otherwise the version could be deleted, or another promoted, between the check and the entry.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            if not _is_held(connection, version):
                raise InputError(f"There is no frozen version {version!r}.")
            previous = live_version(connection, name)
            if previous != version:
                _add(connection, name, "promote", version, person, reason)
        return previous

    def undo(self, version: str, person: str, reason: str) -> str | None:
        """Undo the live version's promotion. Return the version before it, unless there is none or it is deleted."""
        name = version.partition("@")[0]
        with self._database.engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            if live_version(connection, name) != version:
                raise InputError(f"{version} is not live, so it has no promotion to undo.")
            earlier = _before_the_live_one(connection, name)
            _add(connection, name, "undo", earlier, person, reason)
        return earlier

    def after_undoing(self, name: str) -> str | None:
        """Return the version that `undo` would make live, if any."""
        with self._database.engine.connect() as connection:
            return _before_the_live_one(connection, name)


def live_version(connection: Connection, name: str) -> str | None:
    """Return the id of that name's live version, within a transaction."""
    return connection.scalar(_LATEST, {"name": name})


def _before_the_live_one(connection: Connection, name: str) -> str | None:
    standing: list[str] = []
    entries = select(promotions.c.action, promotions.c.version_id).filter_by(name=name).order_by(promotions.c.id)
    for action, version in connection.execute(entries).all():
        if action == "promote":
            standing.append(version)
        else:
            standing = standing[:-1] if version else []
    if len(standing) > 1 and _is_held(connection, standing[-2]):
        return standing[-2]
    return None


def _is_held(connection: Connection, version: str) -> bool:
    held = select(versions.c.id).filter_by(id=version).where(versions.c.document.is_not(None))
    return connection.scalar(held) is not None


def _add(connection: Connection, name: str, action: str, version: str | None, person: str, reason: str) -> None:
    entry = {"name": name, "action": action, "version_id": version, "person": person, "reason": reason}
    connection.execute(insert(promotions).values(created=time.time(), **entry))
