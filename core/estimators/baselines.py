"""Scorers that know nothing, to hold the others against."""

from dataclasses import replace

import numpy as np
import pandas as pd

from creditbench.estimators.base import Scorer
from creditbench.estimators.tags import ScorerTags
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.sample.sample import Sample


class Baseline(Scorer):
    """A scorer that learns nothing."""

    tags = ScorerTags(needs_labels=False, is_yardstick=True)

    def __init__(self, random_state: int | None = 1) -> None:
        self.random_state = random_state

    def _fit(self, sample: Sample) -> None:
        """There is nothing to learn."""


class ApproveAll(Baseline):
    """Gives everyone a PD of 0."""

    title = "Approve all"
    tags = replace(Baseline.tags, is_constant=True)

    def _pds(self, X: pd.DataFrame) -> Floats:
        return np.zeros(len(X))


class DenyAll(Baseline):
    """Gives everyone a PD of 1."""

    title = "Deny all"
    tags = replace(Baseline.tags, is_constant=True)

    def _pds(self, X: pd.DataFrame) -> Floats:
        return np.ones(len(X))


class RandomScore(Baseline):
    """Drawn from a hash of the record, so an applicant gets the same PD alone and in a batch."""

    title = "Random"

    def _pds(self, X: pd.DataFrame) -> Floats:
        hashes = pd.util.hash_pandas_object(X[self.columns_], index=False).to_numpy()
        return pd.util.hash_array(hashes + np.uint64(self._seed)) / 2.0**64
