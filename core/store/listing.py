"""The stored runs as JSON values."""

from collections import Counter
from datetime import datetime
from typing import Any

from sqlalchemy import select

from creditbench.jsonable import versioned
from creditbench.store.database import Database
from creditbench.store.promotions import Promotions
from creditbench.store.records import RunRecords
from creditbench.store.tables import portfolios
from creditbench.store.versions import Versions


def run_list(database: Database) -> dict[str, Any]:
    """What `runs` prints."""
    query = select(portfolios.c.id, portfolios.c.name, portfolios.c.rows).order_by(portfolios.c.created.desc())
    stored = database.rows(query)
    records = RunRecords(database).all()
    names, counts = {each.id: each.name for each in stored}, Counter(record.portfolio_id for record in records)
    listed = [
        {
            "run": record.id,
            "status": record.status,
            "kind": record.kind,
            "name": record.name,
            "portfolio": names.get(record.portfolio_id),
            "created": datetime.fromtimestamp(record.created).astimezone(),
            "message": record.message,
            "progress": record.progress if record.status != "finished" else {},
        }
        for record in records
    ]
    held = [{"portfolio": each.id, "name": each.name, "rows": each.rows, "runs": counts[each.id]} for each in stored]
    live = Promotions(database).all_live()
    frozen = [version | {"live": version["model"] in live} for version in Versions(database).all()]
    return versioned({"runs": listed, "portfolios": held, "versions": frozen})
