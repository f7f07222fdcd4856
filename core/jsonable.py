"""Plain JSON values from NumPy's, pandas' and pydantic's."""

import math
from collections.abc import Mapping
from datetime import datetime
from typing import Any

SCHEMA_VERSION = 1


def jsonable(value: Any) -> Any:
    """An undefined number becomes None, never NaN."""
    if hasattr(value, "model_dump"):
        return jsonable(value.model_dump())
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    return None if isinstance(value, float) and not math.isfinite(value) else value


def versioned(values: dict[str, Any]) -> dict[str, Any]:
    return jsonable({"schema_version": SCHEMA_VERSION, **values})
