"""Scorers that know nothing, to hold the others against."""

import numpy as np
import pandas as pd

from creditbench.estimators.base import Scorer
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.sample.target import Outcomes


class Baseline(Scorer):
    needs_labels = False
    explains = False

    def _fit(self, X: pd.DataFrame, y: Outcomes) -> None:
        """There is nothing to learn."""


class ApproveAll(Baseline):
    title = "Approve all"

    def predict_pd(self, X: pd.DataFrame) -> Floats:
        return np.zeros(len(X))


class DenyAll(Baseline):
    title = "Deny all"

    def predict_pd(self, X: pd.DataFrame) -> Floats:
        return np.ones(len(X))


class RandomScore(Baseline):
    """Drawn from a hash of the record, so an applicant gets the same PD alone and in a batch."""

    title = "Random"

    def predict_pd(self, X: pd.DataFrame) -> Floats:
        record = X[[column.name for column in self.context.columns]]
        hashes = pd.util.hash_pandas_object(record, index=False).to_numpy()
        return pd.util.hash_array(hashes + np.uint64(self.context.seed)) / 2.0**64
