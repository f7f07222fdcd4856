"""Finding a column's bins: monotone or with one turn, not too small, and with round edges."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from creditbench.binning.bins import Bins
from creditbench.binning.evidence import Tally
from creditbench.binning.optimal import best_cuts
from creditbench.binning.text_bins import ScoredText
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.audit.sentinels import sentinels
from creditbench.portfolio.dictionary import Column, Direction
from creditbench.portfolio.values.bands import band_starts

_CANDIDATE_EDGES = 50
_SIGNS: dict[Direction | None, tuple[int, ...]] = {"+": (1,), "-": (-1,), None: (1, -1)}
_RARE_LEVEL_SHARE = 0.01
_RARE_LEVEL_LOANS = 10
_MOST_LEVELS = 100


@dataclass(frozen=True)
class BinRules:
    """A bin holds `least_share` of the loans, and `fewest_loans` unless that is over a fifth of them."""

    least_share: float = 0.02
    fewest_loans: float = 20
    cut_cost: float = 0.25
    """The log-likelihood that a further bin must gain. It is low, since the monotone order already curbs noise."""

    def smallest_bin(self, loans: float) -> float:
        """The fewest loans that a bin may hold, in a sample of so many."""
        return max(self.least_share * loans, min(self.fewest_loans, loans / 5))


def find_bins(column: Column, values: pd.Series, rows: Tally, rules: BinRules, may_turn: bool = False) -> Bins:
    """Find bins whose bad rate runs in the column's direction or, without one, in whichever fits better.

    If it `may_turn`, it can have one valley or one peak.
    """
    if column.kind != "number":
        return _groups(column, values, rows, rules, may_turn)
    narrow = narrow_bins(column, values, rows)
    by_range = rows.summed(narrow.positions(values), len(narrow)).at(np.arange(narrow.size))
    cuts, _ = best_joining(by_range, column.direction, rows.loans.sum(), rules, may_turn)
    return narrow.replace(edges=np.array(narrow.edges)[np.array(cuts, dtype=int) - 1].tolist())


def narrow_bins(column: Column, values: pd.Series, rows: Tally) -> Bins:
    """Return the small bins that the search joins: one for each candidate edge, or each category with an order."""
    if column.kind != "number":
        levels = sorted(values.dropna().unique())
        return Bins(groups=[[level] for level in _in_their_own_order(column, levels)])
    numbers = column.quantities(values).to_numpy(float)
    # A score that many rows share is a common text, and no code.
    of_text = isinstance(column, ScoredText)
    specials = [] if of_text else sorted({*column.special_codes, *map(float, sentinels(numbers))})
    is_plain = ~np.isnan(numbers) & ~np.isin(numbers, specials)
    distinct, positions = np.unique(numbers[is_plain], return_inverse=True)
    by_value = rows.at(is_plain).summed(positions, len(distinct))
    return Bins(edges=_candidate_edges(distinct, by_value.loans).tolist(), specials=specials, of_text=of_text)


def best_joining(
    narrow: Tally, direction: Direction | None, loans: float, rules: BinRules, may_turn: bool
) -> tuple[list[int], float]:
    """As `best_cuts`, in the better of the directions that are allowed. The sample has so many `loans` in all."""
    if len(narrow.bad) < 2:
        return [], 0.0
    smallest = rules.smallest_bin(loans)
    trials = [best_cuts(narrow, sign, smallest, rules.cut_cost, may_turn) for sign in _SIGNS[direction]]
    return max(trials, key=lambda trial: trial[1])


def _candidate_edges(distinct: Floats, loans: Floats) -> Floats:
    """The roundest number in each fiftieth of the loans, with no empty range between two of them."""
    if len(distinct) <= _CANDIDATE_EDGES:
        spans = [(low, low + (high - low) / 10) for low, high in pairwise(distinct)]
    else:
        shares = (np.arange(_CANDIDATE_EDGES) + 0.5) / _CANDIDATE_EDGES
        spans = list(pairwise(distinct[np.searchsorted(np.cumsum(loans), shares * loans.sum())]))
    edges = np.unique([roundest(low, high) for low, high in spans])
    values_below = np.searchsorted(distinct, edges, side="right")
    return edges[(np.diff(values_below, prepend=0) > 0) & (values_below < len(distinct))]


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits from `low` to `high`. A last digit of 5 is rounder than the others.

    >>> roundest(1873, 2240), roundest(0.231, 0.268), roundest(7, 7)
    (2000.0, 0.25, 7.0)
    """
    if low <= 0 <= high:
        return 0.0
    largest = math.floor(math.log10(max(abs(low), abs(high))))
    for exponent in range(largest, max(largest - 12, -300), -1):
        for step in (10.0**exponent, 10.0**exponent / 2):
            candidate = float(f"{math.ceil(low / step - 1e-9) * step:.13g}")
            if low <= candidate <= high:
                return candidate
    return float(low)


def _groups(column: Column, values: pd.Series, rows: Tally, rules: BinRules, may_turn: bool) -> Bins:
    """Group a column's categories. Any own order is kept; the rest are ranked by bad rate, the rare ones as one."""
    by_level = pd.DataFrame({"bad": rows.bad, "good": rows.good}).groupby(values.to_numpy(object)).sum()
    loans = rows.loans.sum()

    def tally(groups: list[list[str]]) -> Tally:
        return Tally(*np.reshape([by_level.loc[group].sum() for group in groups], (-1, 2)).T)

    def joined(groups: list[list[str]], direction: Direction | None) -> list[list[str]]:
        cuts, _ = best_joining(tally(groups), direction, loans, rules, may_turn)
        ends = [0, *cuts, len(groups)]
        return [[level for group in groups[start:end] for level in group] for start, end in pairwise(ends)]

    ordered = _in_their_own_order(column, by_level.index.tolist())
    sizes = by_level.drop(ordered).sum(axis=1).sort_values(ascending=False, kind="stable")
    common = sizes[sizes >= max(_RARE_LEVEL_SHARE * loans, min(_RARE_LEVEL_LOANS, loans / 10))].index[:_MOST_LEVELS]
    others = [group for group in [*([level] for level in common), sorted(sizes.index.difference(common))] if group]
    counts = tally(others)
    others = [others[position] for position in np.argsort(counts.bad / counts.loans, kind="stable")]
    groups = joined([[level] for level in ordered], column.direction) + joined(others, "+")
    return Bins(groups=[group for group in groups if group])


def _in_their_own_order(column: Column, levels: list[str]) -> list[str]:
    """Sort the levels that have an order: bands of numbers, or codes for which the dictionary states a direction."""
    if starts := band_starts(levels):
        return sorted(starts, key=starts.__getitem__)
    if column.direction:
        return [level for level in dict.fromkeys(column.codes.values()) if level in levels]
    return []
