"""Frozen versions. A version's id is its name, an @ and its number."""

import math
import time
from typing import Any

from sqlalchemy import delete, func, insert, select, update

from creditbench.errors import InputError
from creditbench.messages import Message
from creditbench.store.database import Section
from creditbench.store.documents import pack_model, unpack_model
from creditbench.store.promotions import live_version
from creditbench.store.tables import commentaries, decisions, monitoring_packs, outcome_files, versions


def is_version(model: str) -> bool:
    """Whether the text names a version, and not a run."""
    return "@" in model


class Versions(Section):
    """A version's document never changes, but for the name of a portfolio that is erased."""

    def add(self, name: str, document: dict[str, Any], facts: dict[str, Any], number: int | None = None) -> str:
        """Store it under that number, or else under the name's next. `facts` are what a list shows."""
        row = {"name": name, "created": time.time(), "facts": facts, "document": pack_model(document)}
        with self._database.engine.begin() as connection:
            # Otherwise two processes could both find the same next number.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            highest = connection.scalar(select(func.max(versions.c.number)).filter_by(name=name)) or 0
            number = number or highest + 1
            model = f"{name}@{number}"
            connection.execute(insert(versions).values(id=model, number=number, **row))
        return model

    def all(self, with_deleted: bool = False) -> list[dict[str, Any]]:
        """The `model` and the facts of each, newest first."""
        query = select(versions.c.id, versions.c.facts).order_by(versions.c.created.desc())
        if not with_deleted:
            query = query.where(versions.c.document.is_not(None))
        return [{"model": model, "cutoff_points": None, **facts} for model, facts in self._database.rows(query)]

    def last(self, name: str, before: float = math.inf) -> str | None:
        """Return the id of that name's version with the highest number below `before`, if there is one."""
        held = (version["model"].partition("@") for version in self.all())
        numbers = [int(number) for own, _, number in held if own == name and int(number) < before]
        return f"{name}@{max(numbers)}" if numbers else None

    def resolve(self, name: str) -> str:
        """Put the live version's id in the place of a bare name. Any other text, such as a run's id, stays.

        Raises for a name that has versions of which none is live.
        """
        if is_version(name):
            return name
        held = select(versions.c.id).filter_by(name=name).where(versions.c.document.is_not(None))
        with self._database.engine.connect() as connection:
            if live := live_version(connection, name):
                return live
            numbered = connection.scalars(held.order_by(versions.c.number.desc())).all()
        if numbered:
            raise InputError(Message("none-live", name=name, versions=numbered[:20], newest=numbered[0]))
        return name

    def facts(self, model: str) -> dict[str, Any] | None:
        """Return a version's facts, even if it is deleted. None if there never was one of that id."""
        return self._database.value(select(versions.c.facts).filter_by(id=model))

    def document(self, model: str) -> dict[str, Any]:
        """Return a version's document as it was stored. Raises if there is none of that id."""
        blob = self._database.value(select(versions.c.document).filter_by(id=model))
        if blob is None:
            held = ", ".join(version["model"] for version in self.all()[:20]) or "none"
            raise InputError(f"There is no frozen version {model!r}. The store holds: {held}.")
        return unpack_model(blob)

    def restore(self, model: str, document: dict[str, Any]) -> None:
        """Give a deleted version its own document back."""
        self._database.write(update(versions).filter_by(id=model, document=None).values(document=pack_model(document)))

    def rewrite(self, model: str, document: dict[str, Any] | None, facts: dict[str, Any]) -> None:
        """Replace a version's document and facts, only to erase a name. A deleted version has no document."""
        blob = pack_model(document) if document else None
        self._database.write(update(versions).filter_by(id=model).values(document=blob, facts=facts))

    def delete(self, model: str) -> None:
        """Delete a version with its logged decisions, their outcomes, packs and commentary. Raises if it is live."""
        name = model.partition("@")[0]
        with self._database.engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            if live_version(connection, name) == model:
                raise InputError(
                    f"{model} is live, so it cannot be deleted. First promote another version, "
                    f"or undo its promotion (`creditbench promote {model} --undo`)."
                )
            for table in (decisions, outcome_files, monitoring_packs, commentaries):
                connection.execute(delete(table).filter_by(version_id=model))
            connection.execute(update(versions).filter_by(id=model).values(document=None))
        self._database.erase_deleted()
