"""A run's partition as stored arrays, in each of the forms that a release has written."""

import numpy as np

from creditbench.portfolio.sample.partition import Partition
from creditbench.portfolio.sample.target import Outcomes
from creditbench.store.blobs import Arrays

_VERSION = 2


def partition_arrays(partition: Partition) -> Arrays:
    """The current form."""
    arrays: Arrays = {
        "version": np.array(_VERSION),
        "status": partition.status,
        "groups": partition.groups.astype("int32"),
    }
    if partition.periods is not None:
        arrays["periods"] = partition.periods.astype("int32")
    return arrays


def read_partition(arrays: Arrays, outcomes: Outcomes, seed: int) -> Partition:
    """`outcomes` and `seed` are the run's. The first form had no version, and lists only training and test rows."""
    groups = arrays["groups"].astype("int64")
    if "version" not in arrays:
        return Partition.of_rows(
            arrays["train"].astype("int64"), arrays["test"].astype("int64"), groups, outcomes, seed
        )
    periods = None
    if "periods" in arrays:
        periods = arrays["periods"].astype("int64")
    return Partition(arrays["status"], groups, periods)
