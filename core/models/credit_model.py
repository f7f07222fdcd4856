"""Everything that it takes to score one applicant."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from creditbench.binning.scaling import Scaling
from creditbench.estimators.base import Scorer
from creditbench.explain.replacement import replacement_effects, typical_applicant
from creditbench.metrics.calibration import log_odds
from creditbench.metrics.calibrators import Calibrator
from creditbench.metrics.estimate import Floats
from creditbench.models.inputs import InputRules
from creditbench.models.texts import without_steering

_ROWS_AT_A_TIME = 50_000


@dataclass(frozen=True, eq=False)
class Peers:
    """Applicants of the training period, whom reasons are measured against. A PD is NaN where it is not known."""

    X: pd.DataFrame
    pds: Floats


@dataclass(frozen=True, eq=False)
class CreditModel:
    """Input rules, an estimator, its calibration and a scale. It needs no store, study or portfolio."""

    scorer: str
    """The estimator's name, such as `lightgbm`."""
    inputs: InputRules
    estimator: Scorer
    peers: Peers
    calibrator: Calibrator | None = None
    base_rate: float | None = None
    """The default rate that its PDs rest on."""
    scaling: Scaling = field(default_factory=Scaling)
    benchmark: dict[str, float] | None = None
    """A frozen model keeps no peers, only the mean contributions of those whom its policy just approved."""
    _means: dict[tuple[int, ...], pd.Series] = field(default_factory=dict, init=False, repr=False)

    def pds(self, X: pd.DataFrame) -> Floats:
        """The calibrated PDs, with NaN where an LLM's call failed."""
        starts = range(0, len(X), _ROWS_AT_A_TIME)
        raw = np.concatenate([self.estimator.predict_pd(X.iloc[start : start + _ROWS_AT_A_TIME]) for start in starts])
        if self.calibrator:
            return self.calibrator.apply(raw)
        return raw

    @property
    def scored_texts(self) -> list[str]:
        """The columns of text that it takes by their scores."""
        return self.estimator.text_columns

    def with_text_scores(self, X: pd.DataFrame) -> pd.DataFrame:
        """The table with each of the `scored_texts` as its score. That gives the same PDs, and needs no encoder."""
        if not self.scored_texts:
            return X
        scored = X.copy(deep=False)
        for name, scores in self.estimator.text_scores(X).items():
            scored[name] = scores
        return scored

    def unsteered(self, X: pd.DataFrame) -> pd.DataFrame:
        """The table with no sentence that addresses the model in any of the `scored_texts`."""
        plain = X.copy(deep=False)
        for name in self.scored_texts:
            plain[name] = without_steering(X[name])
        return plain

    def as_monitored(self, X: pd.DataFrame) -> pd.DataFrame:
        """The table with each text as a number: its score or, where an LLM reads the text itself, its length."""
        numbers = self.with_text_scores(X).copy(deep=False)
        for name in set(self.inputs.texts).intersection(X).difference(self.scored_texts):
            numbers[name] = X[name].astype("str").str.len().astype(float)
        return numbers

    @property
    def has_whole_points(self) -> bool:
        """Whether it is a card whose total, and so its PD, moves only in whole points."""
        return self.estimator.tags.has_whole_points

    def rate_shift(self, true_rate: float | None) -> float:
        """The log-odds that move its PDs from the rate that they rest on to the true one, if that is stated."""
        if true_rate is None or self.base_rate is None:
            return 0.0
        shift = float(logit(true_rate) - logit(self.base_rate))
        if self.has_whole_points:
            return round(shift * self.scaling.per_log_odds) / self.scaling.per_log_odds
        return shift

    def at_rate(self, pds: Floats, true_rate: float | None) -> Floats:
        """Move its PDs to the true default rate, by the `rate_shift`."""
        if shift := self.rate_shift(true_rate):
            return expit(logit(pds) + shift)
        return pds

    def scores(self, pds: Floats) -> Floats:
        """The total points that stand for these PDs."""
        if self.has_whole_points:
            return np.round(self.scaling.score(logit(pds)))
        return np.asarray(self.scaling.score(log_odds(pds)))

    def shortfalls(self, X: pd.DataFrame, peers: pd.DataFrame) -> pd.DataFrame:
        """How much each column raises each applicant's risk, against the mean of these peers."""
        if self.estimator.tags.has_contributions:
            values = self.estimator.contributions(X).values - self.mean_contributions(peers)
        elif self.estimator.tags.asks_about_applicants:
            values = replacement_effects(self.estimator, X, typical_applicant(self.inputs.quantities(peers)))
        else:
            values = pd.DataFrame(0.0, X.index, self.estimator.needed_columns)
        if self.calibrator and self.calibrator.reverses_ranking:
            return -values
        return values

    def mean_contributions(self, peers: pd.DataFrame) -> pd.Series:
        """Each column's mean contribution over these peers, or a frozen model's `benchmark`."""
        if self.benchmark is not None:
            return pd.Series(self.benchmark)
        key = tuple(peers.index)
        if key not in self._means:
            self._means[key] = self.estimator.contributions(peers).values.mean()
        return self._means[key]
