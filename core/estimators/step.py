"""What the transformers that prepare a table have in common."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

from sklearn.base import BaseEstimator, TransformerMixin

from creditbench.estimators.forgetting import Forgetting
from creditbench.portfolio.sample.sample import Sample


class Step(TransformerMixin, BaseEstimator):
    """A scikit-learn transformer of data frames that can be stored with its scorer, and can forget rare values."""

    def learn(self, sample: Sample) -> Sample:
        """Fit, and return the rows as the model must learn from them.

        A step that needs more than the table and the outcomes, such as weights or folds, overrides this.
        """
        return replace(sample, X=self.fit_transform(sample.X, sample.y))

    def keep_only(self, columns: Sequence[str]) -> None:
        """Drop what it knows about other columns, if it was fitted on more than the model came to need."""

    def forget(self, forgetting: Forgetting) -> None:
        """Drop every value that could point to a borrower."""
        raise NotImplementedError

    def dump(self) -> dict[str, Any]:
        """What was fitted, as JSON values."""
        raise NotImplementedError

    def load(self, state: dict[str, Any]) -> Self:
        """Take on what `dump` returned."""
        raise NotImplementedError
