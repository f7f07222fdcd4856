"""The preparing step that turns each text column into one risk score."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from creditbench.estimators.forgetting import Forgetting
from creditbench.estimators.step import Step
from creditbench.estimators.text_head import Head, Learned, chosen_variance, learn_head
from creditbench.messages import Message
from creditbench.metrics.estimate import Floats
from creditbench.options import Options
from creditbench.portfolio.sample.sample import Sample
from creditbench.portfolio.sample.target import UNLABELLED
from creditbench.portfolio.values.free_text import cleaned_texts
from creditbench.text.encoder import WIDTH, TextEncoder

FEWEST_OF_AN_OUTCOME = 15


class _StoredScores(Options):
    """Checks the step's state as it is read."""

    encoder: str
    heads: dict[str, Head]


class TextScores(Step):
    """Replaces each text by its score, under the column's own name. A higher score is riskier, and a blank stays blank.

    It is fitted by `learn`, which gives each labelled row the score of a head that did not see it or its borrower, and
    drops a column whose texts cannot be shown to tell risk. A column of floats counts as scored already.

    With `settled`, the `variances_` of an earlier fit, it uses the same texts and shrinks their heads as much.
    """

    encoder_: TextEncoder
    heads_: dict[str, Head]
    left_out_: dict[str, Message]
    """By column, why the model is not to use it. It is not stored."""

    variances_: dict[str, float | None]
    """By column, how freely its head was fitted, or None if it is left out. It is not stored either."""

    def __init__(self, settled: Mapping[str, float | None] | None = None) -> None:
        self.settled = settled

    def learn(self, sample: Sample) -> Sample:
        self.encoder_, self.heads_, self.left_out_ = TextEncoder(), {}, {}
        self.variances_ = {}
        X = sample.X.copy(deep=False)
        for name in sample.texts:
            if not pd.api.types.is_float_dtype(X[name]):
                # On matrices of this size, threads spend more time waiting for each other than working.
                with threadpool_limits(1, "blas"):
                    X[name] = self._learn_column(name, sample)
        if len(self.left_out_) < len(X.columns):
            X = X.drop(columns=list(self.left_out_))
        else:
            # A model needs some column, so it gets these with one score for every text.
            self.heads_ = dict.fromkeys(self.left_out_, Head(coefficients=[0.0] * WIDTH, intercept=0))
            X = self.transform(sample.X)
        return replace(sample, X=X, texts=tuple(name for name in sample.texts if name in X))

    def _learn_column(self, name: str, sample: Sample) -> Floats:
        """The rows' scores, which are all blank if the column is left out."""
        texts = cleaned_texts(sample.X[name])
        scores = np.full(len(sample), np.nan)
        # An inferred outcome follows from the text's score, so it must not teach the head again.
        teaches = (texts != "") & (sample.y != UNLABELLED) & sample.is_observed
        teaching = sample.take(teaches)
        if learned := self._learned(name, texts[teaches], teaching):
            self.heads_[name] = learned.head
            scores[teaches] = learned.held_out
            scores[~teaches] = self._scores(name, texts[~teaches])
        else:
            self.variances_[name] = None
            self.left_out_[name] = _why_left_out(name, teaching)
        return scores

    def _learned(self, name: str, texts: np.ndarray, teaching: Sample) -> Learned | None:
        settled = self.settled or {}
        if name in settled:
            variance = settled[name]
        elif teaching.scarcer_outcomes >= FEWEST_OF_AN_OUTCOME:
            variance = chosen_variance(self.encoder_.encode(texts), teaching)
        else:
            variance = None
        self.variances_[name] = variance
        if variance is None:
            return None
        return learn_head(self.encoder_.encode(texts), teaching, variance)

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        """The table with scores in each text column that it has and the model uses."""
        scored = X.copy(deep=False)
        for name in self.heads_:
            if name in X and not pd.api.types.is_float_dtype(X[name]):
                scored[name] = self._scores(name, cleaned_texts(X[name]))
        return scored

    def _scores(self, name: str, texts: np.ndarray) -> Floats:
        scores = np.full(len(texts), np.nan)
        has_text = texts != ""
        if has_text.any():
            scores[has_text] = self.heads_[name].scores(self.encoder_.encode(texts[has_text]))
        return scores

    def keep_only(self, columns: Sequence[str]) -> None:
        self.heads_ = {name: head for name, head in self.heads_.items() if name in columns}

    def forget(self, forgetting: Forgetting) -> None:
        """A head holds no text, and no single text's vector."""

    def dump(self) -> dict[str, Any]:
        return _StoredScores(encoder=self.encoder_.identity, heads=self.heads_).model_dump(mode="json")

    def load(self, state: dict[str, Any]) -> Self:
        stored = _StoredScores(**state)
        self.encoder_, self.heads_, self.left_out_ = TextEncoder(stored.encoder), stored.heads, {}
        self.variances_ = {}
        return self


def _why_left_out(name: str, teaching: Sample) -> Message:
    if teaching.scarcer_outcomes >= FEWEST_OF_AN_OUTCOME:
        return Message("text-no-evidence", name=name, loans=len(teaching))
    bad = int(teaching.y.sum())
    return Message("text-few-labels", name=name, bad=bad, good=len(teaching) - bad, fewest=FEWEST_OF_AN_OUTCOME)
