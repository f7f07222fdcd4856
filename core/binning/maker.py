"""From rows with outcomes to a plan of bins, and from any plan to its card."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from creditbench.binning.bins import Bins
from creditbench.binning.card import CardFactor, PointsCard
from creditbench.binning.evidence import Tally
from creditbench.binning.plan import BinPlan, FactorPlan
from creditbench.binning.regression import Binned, whole_points
from creditbench.binning.scaling import Scaling
from creditbench.binning.search import BinRules, find_bins
from creditbench.binning.selection import SelectionRules, select
from creditbench.binning.turning import TurningPoints
from creditbench.messages import Message
from creditbench.portfolio.dictionary import Column, Direction


@dataclass(frozen=True, eq=False)
class CardMaker:
    """Finds bins and points for the table `X`. `rows` has its outcomes, and `columns` describes it by name."""

    X: pd.DataFrame
    rows: Tally
    columns: dict[str, Column]
    scaling: Scaling
    bin_rules: BinRules
    selection_rules: SelectionRules
    turning_points: TurningPoints
    _binned: dict[str, Binned] = field(default_factory=dict, init=False)

    def bins(self, name: str, direction: Direction | None = None) -> Bins:
        """The best bins for a column, in this direction or else in any that the dictionary states.

        With neither, the bad rate may turn once, if held-out rows show that it does.
        """
        column = self.columns[name]
        column = column.replace(direction=direction or column.direction)
        may_turn = column.direction is None and self.turning_points.has_one(column)
        return find_bins(column, self.X[name], self.rows, self.bin_rules, may_turn)

    def flattened(self) -> list[Message]:
        """Warn of each column whose bins hide a valley or a peak, because the dictionary states a direction."""
        directed = [column for column in self.columns.values() if column.direction]
        return [Message("card-flattened", name=own.name) for own in directed if self.turning_points.has_one(own)]

    def own_plan(self) -> BinPlan:
        """Choose the bins and the factors that the rows justify."""
        plan = select({name: self.bins(name) for name in self.columns}, self.X, self.rows, self.selection_rules)
        for factor in self.card(plan).factors:
            if np.ptp(factor.points):
                plan = plan.with_factor(factor.name, bins=_without_idle_edges(factor))
            else:
                plan = plan.with_factor(factor.name, left_out=str(Message("left-out-redundant")))
        return plan

    def completed(self, plan: BinPlan) -> BinPlan:
        """Fit a given plan to the columns at hand. Those that it does not list are binned, and left out."""
        plan.check_kinds(self.columns)
        factors = {
            name: factor.applied_to(self.columns[name], self.X[name])
            for name, factor in plan.factors.items()
            if factor.suits(self.columns.get(name))
        }
        for name in self.columns:
            if name not in factors:
                factors[name] = FactorPlan(bins=self.bins(name), left_out=str(Message("left-out-unplanned")))
        return plan.replace(factors=factors)

    def card(self, plan: BinPlan) -> PointsCard:
        """Fit whole points to the factors that the plan keeps."""
        binned = {name: self.binned(name, bins) for name, bins in plan.kept.items()}
        return whole_points(binned, self.rows, {name: self.columns[name].label for name in binned}, self.scaling)

    def warnings(self, card: PointsCard) -> list[Message]:
        """Warn of a card without factors, and of factors whose bins or points do not suit the rows."""
        if not card.factors:
            return [Message("card-is-empty")]
        return [found for factor in card.factors for found in _misfits(factor, self.binned(factor.name, factor.bins))]

    def binned(self, name: str, bins: Bins) -> Binned:
        """Place a column's rows in these bins. Each column's last result is cached, as an edit changes only one."""
        known = self._binned.get(name)
        if known is None or known.bins != bins:
            known = self._binned[name] = Binned.of(bins, self.X[name], self.rows)
        return known


def _misfits(factor: CardFactor, binned: Binned) -> Iterator[Message]:
    """Yield the factor's warnings. They travel with the model, so none names a category: it may be one borrower's."""
    name, bins = factor.name, factor.bins
    if np.dot(factor.points, binned.woe * binned.tally.loans) < 0:
        yield Message("card-reversed", name=name)
    for position, host in enumerate(binned.hosts):
        if host != position:
            labels = {"bin": bins.labels[position], "neighbour": bins.labels[host]}
            yield Message("card-thin-range", name=name, rows=factor.rows[position], **labels)
    if bins.edges is not None:
        return
    if empty := factor.rows[: bins.size].count(0):
        yield Message("card-empty-groups", name=name, groups=empty)
    if unlisted := factor.rows[-1]:
        yield Message("card-unlisted", name=name, rows=unlisted, total=sum(factor.rows))


def _without_idle_edges(factor: CardFactor) -> Bins:
    """Merge neighbouring bins that have the same points."""
    bins = factor.bins
    for position in range(bins.size - 1, 0, -1):
        if factor.points[position] == factor.points[position - 1]:
            bins = bins.merged(position - 1, position)
    return bins
