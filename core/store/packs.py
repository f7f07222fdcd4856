"""The monitoring packs of frozen versions. One can be withdrawn, and is deleted only with its version."""

import json
import time
from typing import Any

from sqlalchemy import Connection, insert, select, update

from creditbench.store.database import Section
from creditbench.store.tables import monitoring_packs
from creditbench.store.upgrades.packs import upgraded_pack


class Packs(Section):
    """A pack is returned with its number under `pack`, and its `withdrawal`, which is None while it stands."""

    def add(self, model: str, pack: dict[str, Any]) -> tuple[dict[str, Any], bool]:
        """The pack as it is kept, and whether it is new. It is not if a standing one has the same figures."""
        with self._database.engine.begin() as connection:
            # Otherwise two clicks could both find that it is not kept yet.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            for kept in _packs(connection, model):
                if not kept["withdrawal"] and _figures(kept) == _figures(pack):
                    return kept, False
            added = insert(monitoring_packs).values(version_id=model, created=time.time(), pack=pack)
            number = connection.execute(added).lastrowid
        return pack | {"pack": number, "withdrawal": None}, True

    def of(self, model: str) -> list[dict[str, Any]]:
        """List a version's packs in the order in which they were made, the withdrawn ones among them."""
        with self._database.engine.connect() as connection:
            return _packs(connection, model)

    def withdraw(self, number: int, withdrawal: dict[str, Any]) -> None:
        """Mark a pack as withdrawn. An earlier withdrawal stays as it is."""
        standing = update(monitoring_packs).filter_by(id=number).where(monitoring_packs.c.withdrawal.is_(None))
        self._database.write(standing.values(withdrawal=withdrawal))

    def rename_source(self, model: str, name: str, new_name: str) -> None:
        """Rename the source in each of the version's packs that was made from a file of that name."""
        query = select(monitoring_packs.c.id, monitoring_packs.c.pack).filter_by(version_id=model)
        with self._database.engine.begin() as connection:
            for number, pack in connection.execute(query).all():
                if pack["source"] == name:
                    renamed = pack | {"source": new_name}
                    connection.execute(update(monitoring_packs).filter_by(id=number).values(pack=renamed))


def _packs(connection: Connection, model: str) -> list[dict[str, Any]]:
    rows = connection.execute(select(monitoring_packs).filter_by(version_id=model).order_by(monitoring_packs.c.id))
    return [upgraded_pack(row.pack) | {"pack": row.id, "withdrawal": row.withdrawal} for row in rows]


def _figures(pack: dict[str, Any]) -> Any:
    """What the same loans give again, whatever the file's name, the order of its rows or the period."""
    performance = pack["performance"] or {}
    figures = [
        [pack[name] for name in ("n", "failed", "score_psi")],
        {column["name"]: column["psi"] for column in pack["features"]},
        {month["month"]: month["n"] for month in pack["months"]},
        [performance.get(name) for name in ("labelled", "auc", "mean_pd")],
        {route["route"]: [route["n"], route["bad"]] for route in pack["fared"]},
        performance.get("bad_rows", performance.get("bad")),
    ]
    return json.loads(json.dumps(figures), parse_float=lambda digits: round(float(digits), 9))
