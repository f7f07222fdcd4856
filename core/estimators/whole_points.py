"""What the two cards of whole points share."""

from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit

from creditbench.binning.card import PointsCard
from creditbench.binning.maker import CardMaker
from creditbench.binning.plan import BinPlan, FactorPlan
from creditbench.estimators.base import Contributions, Scorer, State
from creditbench.estimators.blanks import rarely_blank
from creditbench.estimators.forgetting import Forgetting
from creditbench.messages import Message
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.sample.sample import Sample


class WholePoints(Scorer):
    """A scorer that is nothing but a card of whole points. Once fitted, it needs only the card's columns."""

    bins: BinPlan | None
    """The bins and factors to use, in place of its own."""
    card_: PointsCard
    plan_: BinPlan
    means_: dict[str, float]
    """Each factor's mean points over the training rows."""

    def maker(self, sample: Sample) -> CardMaker:
        """What finds bins and points, from these training rows."""
        raise NotImplementedError

    @property
    def needed_columns(self) -> list[str]:
        """Those of its factors."""
        return [factor.name for factor in self.card_.factors] or self.columns_

    def doubt_rare_blanks(self, sample: Sample, only_for: pd.DataFrame | None = None) -> None:
        """Give a rare blank its factor's lowest points. They stand on the card, so that it can be added up by hand."""
        self.card_ = self.card_.doubting_blanks(rarely_blank(sample.X[sample.is_judged]))

    def for_scoring_only(self) -> Self:
        """Its plan also has the rare categories, the analyst's notes, and bins for columns that are not on the card."""
        self.plan_ = BinPlan(factors={factor.name: FactorPlan(bins=factor.bins) for factor in self.card_.factors})
        return self

    def fit_warnings(self) -> list[Message]:
        """About a card without factors, and about factors whose bins or points do not suit the rows."""
        return self._warnings

    def _fit(self, sample: Sample) -> None:
        maker = self.maker(sample)
        if self.bins is None:
            self.plan_ = maker.own_plan()
        else:
            self.plan_ = maker.completed(self.bins)
        self.card_ = maker.card(self.plan_)
        self._warnings = maker.warnings(self.card_)
        if self.bins is None:
            self._warnings += maker.flattened()
        points = self.card_.points(sample.X)
        self.means_ = {name: float(np.average(own, weights=sample.weights)) for name, own in points.items()}

    def _pds(self, X: pd.DataFrame) -> Floats:
        return expit(self.card_.scaling.log_odds(self.card_.totals(X)))

    def _contributions(self, X: pd.DataFrame) -> Contributions:
        scaling = self.card_.scaling
        values = (self.card_.points(X) - pd.Series(self.means_, dtype=float)) / scaling.per_log_odds
        base = scaling.log_odds(np.array(self.card_.base + sum(self.means_.values())))
        return Contributions(values.reindex(columns=self.needed_columns, fill_value=0.0), float(base))

    def _forget(self, forgetting: Forgetting) -> None:
        factors = [f.keeping(forgetting.kept_levels(f.name)) if f.bins.groups else f for f in self.card_.factors]
        self.card_ = self.card_.replace(factors=factors)

    def _state(self) -> State:
        return {"card": self.card_.model_dump(), "plan": self.plan_.model_dump(), "means": self.means_}

    def _restore(self, state: State) -> None:
        self.card_, self.plan_, self.means_ = PointsCard(**state["card"]), BinPlan(**state["plan"]), state["means"]
