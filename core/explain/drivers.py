"""What a model relies on over many applicants."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from creditbench.estimators.base import Context, Contributions
from creditbench.estimators.trees.boosters import LightGBM
from creditbench.metrics.estimate import Estimate
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.sample.target import Outcomes
from creditbench.portfolio.split import stratified_sample
from creditbench.prompts.variants import Driver, Hints

_MOST_DRIVERS = 8
_ROWS_FITTED, _ROWS_EXPLAINED = 20_000, 1_000
_CLEAR_TREND = 0.3


def importance(contributions: Contributions) -> pd.DataFrame:
    """Each column's mean absolute contribution, largest first."""
    sizes = contributions.values.abs()
    means, errors = sizes.mean().sort_values(ascending=False), sizes.sem()
    return pd.DataFrame(
        {
            "column": means.index,
            "importance": [Estimate.normal(mean, errors[name], 0) for name, mean in means.items()],
        }
    )


def shap_hints(context: Context, X: pd.DataFrame, y: Outcomes) -> Hints:
    """The ranking and directions of a boosted model fitted on the rows given."""
    fitted, explained = (
        stratified_sample(np.arange(len(y)), y, n, context.seed) for n in (_ROWS_FITTED, _ROWS_EXPLAINED)
    )
    contributions = LightGBM(context).fit(X.iloc[fitted], y[fitted]).contributions(X.iloc[explained])
    columns = {column.name: column for column in context.columns}
    drivers = [
        Driver(
            label=columns[name].label,
            effect=_effect(columns[name], X[name].iloc[explained], contributions.values[name]),
        )
        for name, size in importance(contributions).head(_MOST_DRIVERS).itertuples(index=False)
        if size.value
    ]
    return Hints(base_rate=float(y.mean()), drivers=drivers)


def _effect(column: Column, values: pd.Series, effects: pd.Series) -> str:
    parts = []
    if column.kind == "number":
        varies = values.nunique() > 1 and effects[values.notna()].nunique() > 1
        trend = values.corr(effects, method="spearman") if varies else 0.0
        steady = f"higher values {'raise' if trend > 0 else 'lower'} the risk"
        parts.append(steady if abs(trend) >= _CLEAR_TREND else "no steady direction")
    elif len(means := effects.groupby(values, observed=True).mean()) > 1:
        parts.append(f"riskiest when {means.idxmax()!r}, safest when {means.idxmin()!r}")
    if values.isna().sum() >= 10 and abs(blank := effects[values.isna()].mean()) > effects.abs().mean():
        parts.append(f"not providing it {'raises' if blank > 0 else 'lowers'} the risk")
    return "; ".join(parts) or "no steady direction"


def blocks(columns: Sequence[Column]) -> dict[str, list[str]]:
    """The dictionary's blocks and their columns; nothing if it names none."""
    named: dict[str, list[str]] = {}
    for column in columns:
        named.setdefault(column.block or "(no block)", []).append(column.name)
    return named if any(column.block for column in columns) else {}
