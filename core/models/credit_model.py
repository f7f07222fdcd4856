"""Everything that it takes to score one applicant."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from creditbench.estimators.base import Scorer
from creditbench.explain.replacement import replacement_effects
from creditbench.metrics.calibrators import Calibrator, shift_to_rate
from creditbench.metrics.estimate import Floats
from creditbench.models.inputs import InputRules
from creditbench.models.scaling import Scaling

_ROWS_AT_A_TIME = 50_000


@dataclass(frozen=True, eq=False)
class CreditModel:
    """Input rules, an estimator, its calibration and a scale. It needs no store, study or portfolio."""

    scorer: str
    """The estimator's name, such as `lightgbm`."""
    inputs: InputRules
    estimator: Scorer
    calibrator: Calibrator | None = None
    base_rate: float | None = None
    """The default rate that its PDs rest on."""
    typical: dict[str, Any] = field(default_factory=dict)
    """Each column's median or commonest value."""
    scaling: Scaling = field(default_factory=Scaling)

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

    def effects(self, X: pd.DataFrame) -> pd.DataFrame:
        """How much each column raises each applicant's risk, against the average applicant."""
        if self.estimator.explains:
            values = self.estimator.contributions(X).values
        elif self.estimator.uses_llm:
            values = replacement_effects(self.estimator, X, self.typical)
        else:
            values = pd.DataFrame(0.0, X.index, list(self.inputs.seen))
        if self.calibrator and self.calibrator.reverses_ranking:
            return -values
        return values
