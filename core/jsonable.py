"""Plain JSON values from NumPy's, pandas' and pydantic's."""

import math
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from creditbench.messages import Message

SCHEMA_VERSION = 1


def jsonable(value: Any) -> Any:
    """Convert to JSON values. An undefined number becomes None, never NaN, and a message becomes its words."""
    if isinstance(value, Message):
        return str(value)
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
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value


def versioned(values: dict[str, Any]) -> dict[str, Any]:
    """Convert to JSON values, led by the version of the JSON format."""
    return jsonable({"schema_version": SCHEMA_VERSION, **values})
