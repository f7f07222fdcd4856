"""Everything that it takes to score one applicant."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from creditbench.estimators.base import Scorer
from creditbench.explain.replacement import replacement_effects, typical_applicant
from creditbench.metrics.calibration import log_odds
from creditbench.metrics.calibrators import Calibrator, shift_to_rate
from creditbench.metrics.estimate import Floats
from creditbench.models.inputs import InputRules
from creditbench.models.scaling import Scaling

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
    _means: dict[tuple[int, ...], pd.Series] = field(default_factory=dict, init=False, repr=False)

    def pds(self, X: pd.DataFrame) -> Floats:
        """The calibrated PDs, with NaN where an LLM's call failed."""
        starts = range(0, len(X), _ROWS_AT_A_TIME)
        raw = np.concatenate([self.estimator.predict_pd(X.iloc[start : start + _ROWS_AT_A_TIME]) for start in starts])
        if self.calibrator:
            return self.calibrator.apply(raw)
        return raw

    def at_rate(self, pds: Floats, true_rate: float | None) -> Floats:
        """Its PDs, moved from the rate that they rest on to the true one, if that is stated."""
        if true_rate is None or self.base_rate is None:
            return pds
        return shift_to_rate(pds, self.base_rate, true_rate)

    def scores(self, pds: Floats) -> Floats:
        """The total points that stand for these PDs."""
        return np.asarray(self.scaling.score(log_odds(pds)))

    def shortfalls(self, X: pd.DataFrame, peers: pd.DataFrame) -> pd.DataFrame:
        """How much each column raises each applicant's risk, against the mean of these peers."""
        if self.estimator.explains:
            values = self.estimator.contributions(X).values - self._mean_contributions(peers)
        elif self.estimator.uses_llm:
            values = replacement_effects(self.estimator, X, typical_applicant(peers))
        else:
            values = pd.DataFrame(0.0, X.index, self.estimator.columns_)
        if self.calibrator and self.calibrator.reverses_ranking:
            return -values
        return values

    def _mean_contributions(self, peers: pd.DataFrame) -> pd.Series:
        key = tuple(peers.index)
        if key not in self._means:
            self._means[key] = self.estimator.contributions(peers).values.mean()
        return self._means[key]
