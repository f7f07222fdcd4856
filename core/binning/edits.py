"""The analyst's changes to a plan. Each gives a new plan that records it, so undoing is going back to the last."""

from collections.abc import Collection
from dataclasses import dataclass

from creditbench.binning.bins import Bins
from creditbench.binning.plan import BinPlan, EditRecord
from creditbench.errors import InputError
from creditbench.messages import Message, listing
from creditbench.portfolio.dictionary import Direction


@dataclass(frozen=True)
class FactorEditor:
    """Changes one column of a plan, with the analyst's note."""

    plan: BinPlan
    column: str
    note: str = ""

    @property
    def bins(self) -> Bins:
        """The column's bins before the change."""
        return self.plan.factors[self.column].bins

    def merge(self, positions: Collection[int]) -> BinPlan:
        """Make one bin of these ranges, which must be neighbours, or of these groups."""
        chosen = sorted(set(positions))
        bins = self.bins
        if len(chosen) < 2 or chosen[0] < 0 or chosen[-1] >= bins.size:
            raise InputError("Choose two or more ranges or groups. Blanks and special codes keep their own bins.")
        if bins.edges is not None and chosen[-1] - chosen[0] >= len(chosen):
            raise InputError("Only neighbouring ranges can be merged.")
        for position in chosen[:0:-1]:
            bins = bins.merged(chosen[0] if bins.edges is None else position - 1, position)
        return self._recorded(Message("edit-merge", bins=[self.bins.labels[each] for each in chosen]), bins=bins)

    def split(self, edge: float) -> BinPlan:
        """Add an edge."""
        if edge in self._edges:
            raise InputError(f"There is an edge at {edge:.15g} already.")
        bins = self.bins.replace(edges=sorted([*self._edges, edge]))
        return self._recorded(Message("edit-split", edge=edge), bins=bins)

    def move(self, edge: float, to: float) -> BinPlan:
        """Move an edge, but not as far as its neighbour."""
        others = [other for other in self._edges if other != edge]
        if edge not in self._edges or any(min(edge, to) <= other <= max(edge, to) for other in others):
            raise InputError("An edge can move only between its two neighbours. To go further, merge and split.")
        bins = self.bins.replace(edges=sorted([*others, to]))
        return self._recorded(Message("edit-move", edge=edge, to=to), bins=bins)

    def regroup(self, levels: Collection[str], position: int | None) -> BinPlan:
        """Put these categories into the group at that position, or else into a new one."""
        if self.bins.edges is not None or not levels:
            raise InputError("Choose the categories to move.")
        groups = [[level for level in group if level not in levels] for group in self.bins.groups] + [[]]
        target = groups[-1 if position is None else position]
        target += levels
        change = Message("edit-regroup", levels=listing(target, 20))
        return self._recorded(change, bins=Bins(groups=[group for group in groups if group]))

    def force(self, direction: Direction, bins: Bins) -> BinPlan:
        """Replace the bins with those that were found for this direction."""
        if direction == "+":
            return self._recorded(Message("edit-rising"), bins=bins)
        return self._recorded(Message("edit-falling"), bins=bins)

    def keep(self) -> BinPlan:
        """Put the factor on the card."""
        return self._recorded(Message("edit-keep"), left_out="")

    def drop(self) -> BinPlan:
        """Take the factor off the card."""
        if list(self.plan.kept) == [self.column]:
            raise InputError("A card needs at least one factor.")
        return self._recorded(Message("edit-drop"), left_out=str(Message("left-out-by-hand")))

    @property
    def _edges(self) -> tuple[float, ...]:
        if self.bins.edges is None:
            raise InputError(f"{self.column!r} holds categories, which have groups and no edges.")
        return self.bins.edges

    def _recorded(self, change: Message, **fields: object) -> BinPlan:
        record = EditRecord(column=self.column, change=str(change), note=self.note.strip())
        return self.plan.with_factor(self.column, **fields).replace(edits=(*self.plan.edits, record))
