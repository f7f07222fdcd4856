"""What the two cards of whole points share."""

from typing import Self

import numpy as np
import pandas as pd

from creditbench.binning.card import PointsCard
from creditbench.binning.maker import CardMaker
from creditbench.binning.plan import BinPlan, FactorPlan
from creditbench.estimators.base import State
from creditbench.estimators.blanks import rarely_blank
from creditbench.estimators.card_scorer import CardScorer, counting
from creditbench.estimators.forgetting import Forgetting
from creditbench.messages import Message
from creditbench.portfolio.sample.sample import Sample


def without_rare_levels(card: PointsCard, forgetting: Forgetting) -> PointsCard:
    """Return the card on which a rare category counts as any other value."""
    return card.with_categories(lambda factor: factor.keeping(forgetting.kept_levels(factor.name)))


class WholePoints(CardScorer):
    """A scorer that is nothing but a card of whole points. Once fitted, it needs only the card's columns."""

    bins: BinPlan | None
    """The bins and factors to use, in place of its own."""
    plan_: BinPlan

    def maker(self, sample: Sample) -> CardMaker:
        """Return the `CardMaker` that finds bins and points from these training rows."""
        raise NotImplementedError

    def doubt_rare_blanks(self, sample: Sample, only_for: pd.DataFrame | None = None) -> None:
        """Give a rare blank its factor's lowest points. They stand on the card, so that it can be added up by hand."""
        self.card_ = self.card_.doubting_blanks(rarely_blank(sample.X[sample.is_judged]))

    def for_scoring_only(self) -> Self:
        """Drop the plan's rare categories, the analyst's notes, and the bins of columns that are not on the card."""
        self.plan_ = BinPlan(factors={factor.name: FactorPlan(bins=factor.bins) for factor in self.card_.factors})
        return self

    def fit_warnings(self) -> list[Message]:
        """Warn about a card without factors, and about factors whose bins or points do not suit the rows."""
        return [*super().fit_warnings(), *self._warnings]

    def _fit(self, sample: Sample) -> None:
        maker = self.maker(sample)
        if self.bins is None:
            self.plan_ = maker.own_plan()
        else:
            self.plan_ = maker.completed(self.bins)
        self.card_ = counting(maker.card(self.plan_), sample.observed().X)
        self._warnings = maker.warnings(self.card_)
        if self.bins is None:
            self._warnings += maker.flattened()
        points = self.card_.points(sample.X)
        self.means_ = {name: float(np.average(own, weights=sample.weights)) for name, own in points.items()}

    def _forget(self, forgetting: Forgetting) -> None:
        self.card_ = without_rare_levels(self.card_, forgetting)

    def _state(self) -> State:
        return super()._state() | {"plan": self.plan_.model_dump()}

    def _restore(self, state: State) -> None:
        super()._restore(state)
        self.plan_ = BinPlan(**state["plan"])
