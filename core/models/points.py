"""A scorecard in points, where more is safer."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logit

from creditbench.errors import InputError
from creditbench.estimators.card.factors import Factor
from creditbench.estimators.card.scorecard import Scorecard
from creditbench.estimators.hybrid import Hybrid
from creditbench.messages import Message
from creditbench.metrics.estimate import Floats
from creditbench.models.credit_model import CreditModel

BASE_ROW = "(base points)"
ADJUSTMENT_ROW = "(adjustment)"


@dataclass(frozen=True)
class Points:
    """A model's card as it decides: with its calibration and any true default rate worked into the points."""

    model: CreditModel
    true_rate: float | None = None

    @property
    def card(self) -> Scorecard:
        """The model itself, or the card inside a hybrid."""
        estimator = self.model.estimator
        if isinstance(estimator, Hybrid):
            return estimator.scorecard
        if not isinstance(estimator, Scorecard):
            raise InputError(f"{estimator.title} has no points table. Choose a scorecard.")
        return estimator

    @property
    def warnings(self) -> list[Message]:
        """Says so if the card's points alone do not add up to the score."""
        estimator, calibrator = self.model.estimator, self.model.calibrator
        if isinstance(estimator, Hybrid) and len(estimator.weights_) > 1:
            return [Message("points-without-trees")]
        if calibrator and calibrator.method == "isotonic":
            return [Message("points-without-steps")]
        return []

    def table(self) -> pd.DataFrame:
        """An applicant's score is the base points plus the points of their bin in each factor."""
        slope, shift = self._line()
        base = self.model.scaling.score(slope * self.card.intercept_ + shift)
        rows = [{"factor": BASE_ROW, "bin": "every applicant", "points": base}]
        for factor in self.card.factors_:
            for label, count, value in zip(factor.bin_labels, factor.counts, self._points(factor), strict=False):
                rows.append({"factor": factor.label, "bin": label, "points": value, "training_rows": count})
        if self.warnings:
            rows.append({"factor": ADJUSTMENT_ROW, "bin": "differs by applicant"})
        return pd.DataFrame(rows).astype({"training_rows": "Int64"})

    def factors(self) -> pd.DataFrame:
        """Each factor's prior in words and its range of points, the widest first."""
        rows = [
            {
                "column": factor.name,
                "factor": factor.label,
                "prior": _prior_in_words(factor),
                "points_range": float(np.ptp(self._points(factor))),
                "objection": factor.objection,
            }
            for factor in self.card.factors_
        ]
        return pd.DataFrame(rows).sort_values("points_range", ascending=False)

    def _points(self, factor: Factor) -> Floats:
        values = np.array(factor.log_odds)
        if factor.name in self.model.estimator.stand_ins_:
            values[factor.size] = values[factor.bins(pd.Series([self.model.estimator.stand_ins_[factor.name]]))[0]]
        # Adding zero turns -0.0 into 0.0.
        return self.model.scaling.per_log_odds * self._line()[0] * values + 0.0

    def _line(self) -> tuple[float, float]:
        """The slope and the shift that lead from the card's log-odds to the model's, as far as a line can."""
        estimator, calibrator, slope, shift = self.model.estimator, self.model.calibrator, 1.0, 0.0
        if not self.warnings:
            if isinstance(estimator, Hybrid):
                slope, shift = estimator.weights_["scorecard"], estimator.intercept_
            if calibrator:
                slope, shift = calibrator.slope * slope, calibrator.slope * shift + calibrator.intercept
        return slope, shift + float(logit(self.model.at_rate(np.array([0.5]), self.true_rate)[0]))


def _prior_in_words(factor: Factor) -> str:
    if factor.belief is None:
        if not np.ptp(factor.prior):
            return "no view"
        return f"riskiest: {factor.levels[int(np.argmax(factor.prior[: factor.size]))]}"
    if not factor.belief:
        return "no view"
    sureness = "enforced"
    if not factor.enforced:
        sureness = "sure" if abs(factor.belief) > 0.6 else "unsure"
    subject = "yes"
    if factor.edges is not None or factor.bands:
        subject = "more"
    return f"{subject} is {'riskier' if factor.belief > 0 else 'safer'} ({sureness})"
