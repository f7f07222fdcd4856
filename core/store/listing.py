"""The stored runs as JSON values."""

from datetime import datetime
from typing import Any

from creditbench.jsonable import versioned
from creditbench.store.store import Store


def run_list(store: Store) -> dict[str, Any]:
    """What `runs` prints."""
    portfolios = {record.id: record.name for record in store.portfolios.all()}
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
        for record in store.runs.all()
    ]
    return versioned({"runs": listed})
