"""Tables of figures as people read them, and as spreadsheets take them."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from creditbench.assets import load_toml
from creditbench.messages import capitalized
from creditbench.metrics.estimate import Estimate
from creditbench.studies.results.wording import title

_SCORER_COLUMNS = ("scorer", "a", "b")
# Weights can make a count a fraction, which matters while the count is small.
_FEW_LOANS = 100


class Figure(NamedTuple):
    """How a table's column is titled, explained and formatted."""

    title: str
    help: str | None = None
    format: str = ".3f"


def figure(name: str) -> Figure:
    """Look a column up in `assets/figures.toml`. One that is not listed is titled by its name."""
    listed = load_toml("figures.toml")
    whole, _, end = name.rpartition("_")
    if name not in listed and whole in listed and end in ("low", "high"):
        return figure(whole)._replace(title=f"{figure(whole).title}, {'from' if end == 'low' else 'to'}")
    return Figure(*listed.get(name, [capitalized(name.replace("_", " "))]))


def shown(name: str, value: Any) -> str:
    """One value of that column, as text."""
    spec = figure(name).format
    if isinstance(value, Estimate):
        if value.is_benchmark:
            return value.reason
        return format(value, "" if spec == "p" else spec)
    if isinstance(value, list):
        return _joined(value)
    if pd.isna(value):
        if spec == "p" or name.startswith("auc"):
            return "not defined"
        return ""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else ""
    if isinstance(value, float):
        if spec == "p":
            return "below 0.001" if value < 0.001 else f"{value:.3f}"
        if spec == ",.0f" and abs(value) < _FEW_LOANS and not value.is_integer():
            return f"{value:.1f}"
        return format(value, spec)
    if isinstance(value, int | np.integer):
        if name in ("row", "line", "batch"):
            return str(value)
        return f"{value:,}"
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d %H:%M} {value.tzname() or ''}".strip()
    if name in _SCORER_COLUMNS:
        return title(value)
    return str(value)


def _joined(items: list[object]) -> str:
    return "; ".join(map(str, items))


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """The table with every value as text."""
    return pd.DataFrame(
        {name: [shown(name, value) for value in values.astype(object)] for name, values in table.items()}
    )


def estimate_parts(estimates: pd.Series) -> pd.DataFrame:
    """The values and interval ends, as three columns of numbers."""
    parts = [(e.value, e.low, e.high) for e in estimates]
    return pd.DataFrame(parts, index=estimates.index, columns=["value", "low", "high"], dtype=float)


def exportable(table: pd.DataFrame) -> pd.DataFrame:
    """The table for a spreadsheet, in which an estimate becomes three columns of numbers."""
    columns: dict[str, pd.Series] = {}
    for name, values in table.reset_index(drop=True).items():
        first = values.iloc[0] if len(values) else None
        if isinstance(first, Estimate):
            parts = estimate_parts(values)
            columns |= {name: parts["value"], f"{name}_low": parts["low"], f"{name}_high": parts["high"]}
        elif isinstance(first, list):
            columns[name] = values.map(_joined)
        else:
            columns[name] = values.infer_objects()
    return pd.DataFrame(columns)
