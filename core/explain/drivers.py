"""What a model relies on over many applicants."""

from collections.abc import Sequence

import pandas as pd

from creditbench.estimators.base import Contributions
from creditbench.metrics.estimate import Estimate
from creditbench.portfolio.dictionary import Column


def importance(contributions: Contributions) -> pd.DataFrame:
    """Each column's mean absolute contribution, largest first."""
    sizes = contributions.values.abs()
    means = sizes.mean().sort_values(ascending=False)
    errors = sizes.sem()
    return pd.DataFrame(
        {
            "column": means.index,
            "importance": [Estimate.normal(mean, errors[name], 0) for name, mean in means.items()],
        }
    )


def blocks(columns: Sequence[Column]) -> dict[str, list[str]]:
    """The dictionary's blocks and their columns; nothing if it names none."""
    if not any(column.block for column in columns):
        return {}
    named: dict[str, list[str]] = {}
    for column in columns:
        named.setdefault(column.block or "(no block)", []).append(column.name)
    return named
