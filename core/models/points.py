"""A model's card in points, where more is safer."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from creditbench.binning.card import PointsCard
from creditbench.binning.scaling import Scaling
from creditbench.messages import Message
from creditbench.models.credit_model import CreditModel


@dataclass(frozen=True)
class Points:
    """A model's card as it decides: with its calibration and any true default rate worked into the points."""

    model: CreditModel
    true_rate: float | None = None
    scaling: Scaling | None = None
    """In place of the model's own."""

    @cached_property
    def card(self) -> PointsCard:
        """The model itself, or the card inside a hybrid."""
        # The line from the card's log-odds to the model's, as far as a line can lead there.
        slope, shift = 1.0, self.model.rate_shift(self.true_rate)
        if (calibrator := self.model.calibrator) and not self.warnings:
            slope, shift = calibrator.slope, calibrator.intercept + shift
        return self.model.estimator.points_card().rescaled(self.scaling or self.model.scaling, slope, shift)

    @property
    def warnings(self) -> list[Message]:
        """Says so if the card's points alone do not add up to the score."""
        calibrator = self.model.calibrator
        if not self.model.estimator.is_a_card:
            return [Message("points-without-trees")]
        if calibrator and calibrator.method == "isotonic":
            return [Message("points-without-steps")]
        return []

    def table(self) -> pd.DataFrame:
        """An applicant's score is the base points plus the points of their bin in each factor."""
        table = self.card.table(briefly=self.model.has_whole_points)
        if self.warnings:
            table = pd.concat([table, pd.DataFrame([{"factor": "(adjustment)", "bin": "differs by applicant"}])])
        return table.reset_index(drop=True)
