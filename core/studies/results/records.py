"""Tables of estimates as plain values, for JSON."""

from typing import Any

import pandas as pd

from creditbench.metrics.estimate import Estimate


def flat(row: dict[str, Any]) -> dict[str, Any]:
    """An estimate becomes its value, its interval under `_ci`, and any reason under `undefined`."""
    plain: dict[str, Any] = {}
    for name, value in row.items():
        if isinstance(value, Estimate):
            plain |= {name: value.value, f"{name}_ci": value.interval}
            plain.setdefault("undefined", {})
            if value.value is None:
                plain["undefined"][name] = value.reason
        else:
            plain[name] = value
    return plain


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """The table's rows, each made `flat`."""
    return [flat(row) for row in table.to_dict("records")]


def unflat(plain: dict[str, Any]) -> dict[str, Any]:
    """The reverse of `flat`."""
    row = {}
    for name, value in plain.items():
        if f"{name}_ci" in plain:
            low, high = plain[f"{name}_ci"] or (None, None)
            row[name] = Estimate(value, low, high, plain["undefined"].get(name, ""))
        elif name != "undefined" and not name.endswith("_ci"):
            row[name] = value
    return row


def table_of(plain: list[dict[str, Any]]) -> pd.DataFrame:
    """The reverse of `records`."""
    return pd.DataFrame(map(unflat, plain))
