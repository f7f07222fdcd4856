"""The scorecard's factors before any label is seen: each column's bins, and what is believed about them."""

from collections.abc import Container, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from creditbench.binning.bins import Bins
from creditbench.binning.text_bins import ScoredText
from creditbench.estimators.encoding import common_levels
from creditbench.metrics.estimate import Floats
from creditbench.options import Options
from creditbench.portfolio.dictionary import Column, Direction
from creditbench.portfolio.values.answers import ANSWERS
from creditbench.portfolio.values.bands import band_starts
from creditbench.portfolio.values.text import match_key, yes_no_keys

# For each factor, the position of each row's bin.
Positions = list[NDArray[np.intp]]
# Finer in the tails, where a few late payments or a very high debt ratio carry most of the risk.
_CUTS = np.array([0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98])
_FEWEST_ROWS_A_BIN = 3
_MOST_LEVELS = 25


class PriorFactor(Options):
    """One column's bins, with the log-odds that the LLM or the dictionary expects of each."""

    name: str
    label: str
    meaning: str = ""
    """The LLM's draft of what the name means, where the dictionary gives no label."""
    bins: Bins
    """Each category has a bin of its own."""
    is_ordered: bool
    """Whether the bins run from less to more, as ranges do, or from no to yes."""
    bands: tuple[int, ...] = ()
    """For categories that are bands of numbers: their bins' positions, from the lowest band up."""
    may_be_codes: bool = False
    """The numbers are a few digits such as 1 to 4, and nothing says that they are in any order."""
    counts: tuple[int, ...] = ()
    """The training rows in each bin."""
    belief: float | None = None
    """For a factor with a direction, the prior direction from -1 to 1."""
    is_out_of_line: bool = False
    """The LLM's direction went against the column's correlations with the others, and was weakened or turned."""
    enforced: Direction | None = None
    prior: tuple[float, ...] = ()
    """Each bin's expected log-odds, against the average training applicant."""
    objection: str = ""
    """How the labels contradict the prior, if they do."""

    @classmethod
    def of(cls, column: Column, values: pd.Series) -> "PriorFactor":
        """Cut a column into bins by its training values. The factor has no prior yet."""
        if column.kind == "number":
            numbers = column.quantities(values).dropna()
            bins = Bins(
                edges=_edges(numbers.to_numpy()), specials=column.special_codes, of_text=isinstance(column, ScoredText)
            )
            may_be_codes = column.label_is_guessed and _look_like_codes(numbers)
            factor = cls(name=column.name, label=column.label, bins=bins, is_ordered=True, may_be_codes=may_be_codes)
        else:
            levels = common_levels(values, _MOST_LEVELS)
            meanings = yes_no_keys(map(match_key, levels))
            ordered = sorted(levels, key=lambda level: meanings.get(match_key(level), ""))
            is_yes_no = [meanings.get(match_key(level)) for level in ordered] == ["no", "yes"]
            starts = band_starts(ordered)
            if column.question and column.direction:
                # The analyst has said which answer is the riskier, and "not stated" lies between the two.
                starts = {level: ANSWERS.index(level) for level in ordered}
            bands = [ordered.index(level) for level in sorted(starts, key=starts.__getitem__)]
            bins = Bins(groups=[[level] for level in ordered])
            factor = cls(name=column.name, label=column.label, bins=bins, is_ordered=is_yes_no, bands=bands)
        return factor.replace(counts=bins.counts(values))

    @property
    def has_direction(self) -> bool:
        """Whether "more" means anything for it."""
        return self.is_ordered or bool(self.bands)

    @property
    def riskiest_level(self) -> str | None:
        """The category with the highest prior risk, or None if the prior favours none."""
        if not np.ptp(self.prior):
            return None
        return self.bins.levels[int(np.argmax(self.prior[: self.bins.size]))]

    def keeping(self, levels: Container[str]) -> "PriorFactor":
        """Return the factor with only these categories. The others count as any other value, which has no prior."""
        bins, moved_to = self.bins.keeping(levels)
        kept = [place for place, level in enumerate(self.bins.levels) if level in levels]
        return self.replace(
            bins=bins,
            bands=[moved_to[place] for place in self.bands if place in kept],
            counts=np.bincount(moved_to, self.counts).astype(int).tolist(),
            prior=[*(self.prior[place] for place in kept), 0.0, 0.0],
        )

    def centred(self, by_level: Floats) -> Floats:
        """Shift a value for each range or category to a training mean of zero. The remaining bins get zero."""
        size = self.bins.size
        counts = np.array(self.counts[:size])
        mean = counts @ by_level / max(counts.sum(), 1)
        return np.append(by_level - mean, np.zeros(len(self.bins) - size))

    def rank_scores(self) -> Floats:
        """Each bin's place in the training rows' distribution, as a standardised normal score; 0 if it has none."""
        order = np.array(self.bands or range(self.bins.size), dtype=int)
        counts = np.array(self.counts)[order]
        places = ndtri((np.cumsum(counts) - counts / 2 + 0.5) / (counts.sum() + 1))
        scores = np.zeros(len(self.bins))
        scores[order] = places - counts @ places / max(counts.sum(), 1)
        spread = np.sqrt(counts @ scores[order] ** 2 / max(counts.sum(), 1))
        # A value that one row in a thousand has is not thirty times as telling as a common one.
        if spread > 1e-9:
            return np.clip(scores / spread, -4, 4)
        return 0 * scores


def total_prior(factors: Sequence[PriorFactor], positions: Positions, rows: int) -> Floats:
    """Each row's prior log-odds: the sum of those of its bins."""
    by_factor = (np.array(factor.prior)[own] for factor, own in zip(factors, positions, strict=True))
    return sum(by_factor, np.zeros(rows))


def _look_like_codes(numbers: pd.Series) -> bool:
    """Whether the numbers are single digits, but neither a flag of 0 and 1 nor a count that is mostly zero."""
    is_digits = len(numbers) > 0 and numbers.isin(range(10)).all()
    return bool(is_digits and numbers.max() > 1 and numbers.mode()[0] != 0)


def _edges(numbers: Floats) -> list[float]:
    distinct = np.unique(numbers)
    if len(distinct) <= 5:
        return distinct[:-1].tolist()
    cuts = _CUTS[np.minimum(_CUTS, 1 - _CUTS) * len(numbers) >= _FEWEST_ROWS_A_BIN]
    edges = np.quantile(numbers, cuts if len(cuts) else [0.5], method="lower")
    # Three digits read better, unless rounding would carry many equal values across the edge.
    following = distinct[np.minimum(np.searchsorted(distinct, edges, side="right"), len(distinct) - 1)]
    rounded = np.array([float(f"{edge:.3g}") for edge in edges])
    is_common = np.array([(numbers == edge).mean() > 0.02 for edge in edges])
    edges = np.where(is_common & ((rounded < edges) | (rounded >= following)), edges, rounded)
    edges = np.unique(np.clip(edges, distinct[0], distinct[-2]))
    holds_rows = np.diff(np.searchsorted(distinct, edges, side="right"), prepend=0) > 0
    return edges[holds_rows].tolist()
