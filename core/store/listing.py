"""The stored runs as JSON values."""

from collections import Counter
from datetime import datetime
from typing import Any

from creditbench.jsonable import versioned
from creditbench.store.store import Store


def run_list(store: Store) -> dict[str, Any]:
    """What `runs` prints."""
    stored, records = store.portfolios.all(), store.runs.all()
    portfolios, counts = {each.id: each.name for each in stored}, Counter(record.portfolio_id for record in records)
    listed = [
        {
            "run": record.id,
            "status": record.status,
            "kind": record.kind,
            "name": record.name,
            "portfolio": portfolios.get(record.portfolio_id),
            "created": datetime.fromtimestamp(record.created).astimezone(),
            "message": record.message,
            "progress": record.progress if record.status != "finished" else {},
        }
        for record in records
    ]
    held = [{"portfolio": each.id, "name": each.name, "rows": each.rows, "runs": counts[each.id]} for each in stored]
    return versioned({"runs": listed, "portfolios": held, "versions": store.versions.all()})
