"""Whether a column's bad rate has a valley or a peak that held-out rows bear out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from creditbench.binning.evidence import Tally
from creditbench.binning.search import BinRules, best_joining, narrow_bins
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.sample.sample import Fold, Sample
from creditbench.portfolio.split import stratified_sample

_FOLDS = 5
_SEED = 0
_MOST_ROWS = 50_000
_FEWEST_OF_AN_OUTCOME = 20
# A turn that gains less log-likelihood than this on the rows that it was fitted to is not worth testing.
_LEAST_GAIN = 4.0
# The held-out gain must be this many standard errors above zero: a one-sided test at 5%.
_STANDARD_ERRORS = 1.645


@dataclass(frozen=True, eq=False)
class TurningPoints:
    """Tests columns for a valley or a peak, on the labelled rows of a training sample."""

    training: Sample

    def has_one(self, column: Column) -> bool:
        """Whether bins with one turn predict held-out rows clearly better than monotone bins, in either direction."""
        if self._sample.scarcer_outcomes < _FEWEST_OF_AN_OUTCOME:
            return False
        values = self._sample.X[column.name]
        bins = narrow_bins(column, values, self._rows)
        if bins.size < 3:
            return False
        positions = bins.positions(values)
        _, monotone_fit = self._fitted(positions, bins.size, np.arange(len(values)), may_turn=False)
        _, turning_fit = self._fitted(positions, bins.size, np.arange(len(values)), may_turn=True)
        if turning_fit < monotone_fit + _LEAST_GAIN:
            return False
        gains = self._held_out_gains(positions, bins.size)
        return bool(gains.sum() > _STANDARD_ERRORS * np.linalg.norm(gains))

    def _held_out_gains(self, positions: NDArray[np.intp], size: int) -> Floats:
        """For each borrower: the log-likelihood that a turn adds, when it is fitted without them."""
        gains = np.zeros(len(positions))
        for fit, held in self._folds:
            monotone, _ = self._fitted(positions, size, fit, may_turn=False)
            turning, _ = self._fitted(positions, size, fit, may_turn=True)
            held = held[positions[held] < size]
            if_bad = np.log(turning / monotone)
            if_good = np.log((1 - turning) / (1 - monotone))
            outcomes = self._rows.at(held)
            gains[held] = outcomes.bad * if_bad[positions[held]] + outcomes.good * if_good[positions[held]]
        if self._sample.borrowers is None:
            return gains
        return pd.Series(gains).groupby(self._sample.borrowers).sum().to_numpy()

    def _fitted(
        self, positions: NDArray[np.intp], size: int, rows: NDArray[np.intp], may_turn: bool
    ) -> tuple[Floats, float]:
        """The bad rate that the best bins for these rows give each of `size` narrow bins, and how well they fit."""
        ordered = rows[positions[rows] < size]
        narrow = self._rows.at(ordered).summed(positions[ordered], size)
        cuts, fit = best_joining(narrow, None, self._rows.at(rows).loans.sum(), BinRules(), may_turn)
        joined_into = np.searchsorted(cuts, np.arange(size), side="right")
        joined = narrow.summed(joined_into, len(cuts) + 1)
        # Half a loan of each outcome keeps a rate off 0 and 1.
        return ((joined.bad + 0.5) / (joined.loans + 1))[joined_into], fit

    @cached_property
    def _sample(self) -> Sample:
        observed = self.training.observed()
        outcomes = observed.y
        return observed.take(stratified_sample(np.flatnonzero(outcomes >= 0), outcomes, _MOST_ROWS, _SEED))

    @cached_property
    def _rows(self) -> Tally:
        return Tally.of(self._sample)

    @cached_property
    def _folds(self) -> list[Fold]:
        return self._sample.folds(_FOLDS, _SEED)
