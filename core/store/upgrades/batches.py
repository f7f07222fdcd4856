"""Logged batches of decisions."""

import pandas as pd

from creditbench.models.scored_columns import with_results

_PREFIX = "creditbench_"


def upgraded_batch(table: pd.DataFrame) -> pd.DataFrame:
    """Where an input was named like one of its newer results, release 2 put a prefix before the result's name."""
    first_result = table.columns.get_loc("pd")
    results = table.iloc[:, first_result:].rename(columns=lambda name: name.removeprefix(_PREFIX))
    return with_results(table.iloc[:, :first_result], results)
