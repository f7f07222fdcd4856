"""What every scorer that is a card of points shares."""

import numpy as np
import pandas as pd
from scipy.special import expit

from creditbench.binning.card import PointsCard
from creditbench.estimators.base import Contributions, Params, Scorer, State
from creditbench.metrics.estimate import Floats


def counting(card: PointsCard, X: pd.DataFrame) -> PointsCard:
    """The card with these as the training rows that its bins count."""
    return card.replace(factors=[factor.replace(rows=factor.bins.counts(X[factor.name])) for factor in card.factors])


class CardScorer(Scorer):
    """A scorer whose PDs and contributions follow from a `PointsCard`. A subclass's `_fit` sets both attributes."""

    card_: PointsCard
    means_: dict[str, float]
    """Each factor's mean points over the training rows. Contributions are measured from these."""

    @property
    def needed_columns(self) -> list[str]:
        """The columns that are on the card, or all of them if the card is empty."""
        return [factor.name for factor in self.card_.factors] or self.columns_

    def points_card(self) -> PointsCard:
        """Return the card, in which a rare blank has the points of the value that it is scored as."""
        return self.card_.scoring_blanks_as(self.stand_ins_)

    def settled_numbers(self) -> Params:
        """Return no numbers, because the card shows all that the fit settled on."""
        return {}

    def _pds(self, X: pd.DataFrame) -> Floats:
        return expit(self.card_.scaling.log_odds(self.card_.totals(X)))

    def _contributions(self, X: pd.DataFrame) -> Contributions:
        scaling = self.card_.scaling
        values = (self.card_.points(X) - pd.Series(self.means_, dtype=float)) / scaling.per_log_odds
        base = scaling.log_odds(np.array(self.card_.base + sum(self.means_.values())))
        return Contributions(values.reindex(columns=self.needed_columns, fill_value=0.0), float(base))

    def _state(self) -> State:
        return {"card": self.card_.model_dump(), "means": self.means_}

    def _restore(self, state: State) -> None:
        self.card_ = PointsCard(**state["card"])
        self.means_ = state["means"]
