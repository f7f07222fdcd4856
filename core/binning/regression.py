"""From bins to whole points: a logistic regression on each factor's weight of evidence."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from creditbench.binning.bins import Bins
from creditbench.binning.card import CardFactor, PointsCard
from creditbench.binning.evidence import Tally
from creditbench.binning.scaling import Scaling
from creditbench.metrics.calibration import fit_logistic
from creditbench.metrics.calibrators import intercept_for_rate
from creditbench.metrics.estimate import Floats

# A range, a special code, blanks or unseen categories are judged from this many loans on.
FEWEST_LOANS = 10
# Factors overlap, so each one's evidence usually counts for about half. Small samples are drawn towards that.
_USUAL_COEFFICIENT = 0.5
_PRIOR_PRECISION = 10.0


@dataclass(frozen=True, eq=False)
class Binned:
    """One column of the training rows, in its bins."""

    bins: Bins
    positions: NDArray[np.intp]
    tally: Tally

    @classmethod
    def of(cls, bins: Bins, values: pd.Series, rows: Tally) -> "Binned":
        """Place the values in the bins, and add up their outcomes, which `rows` holds."""
        positions = bins.positions(values)
        return cls(bins, positions, rows.summed(positions, len(bins)))

    @cached_property
    def hosts(self) -> NDArray[np.intp]:
        """The bin that each is judged with: itself or, for a range with too few loans, the nearest with enough.

        Of two that are as near, it is the riskier. Only bins from a file or an edit can have too few loans.
        """
        hosts = np.arange(len(self.bins))
        has_enough = self.tally.loans[: self.bins.size] >= min(FEWEST_LOANS, self.tally.loans.sum() / 10)
        if self.bins.edges is None or not has_enough.any():
            return hosts
        riskiest_first = np.flatnonzero(has_enough)[np.argsort(self.tally.woe[: self.bins.size][has_enough])]
        for position in np.flatnonzero(~has_enough):
            hosts[position] = riskiest_first[np.argmin(np.abs(riskiest_first - position))]
        return hosts

    @cached_property
    def _pooled(self) -> Tally:
        return self.tally.summed(self.hosts, len(self.bins))

    @cached_property
    def is_judged(self) -> NDArray[np.bool_]:
        """Which bins have the loans to be given points by their bad rate, alone or with their host."""
        is_range_or_group = np.arange(len(self.bins)) < self.bins.size
        loans = self._pooled.loans[self.hosts]
        return (loans >= FEWEST_LOANS) | (is_range_or_group & (loans > 0))

    @cached_property
    def woe(self) -> Floats:
        """Each bin's weight of evidence, which is zero for a bin that is not judged."""
        return np.where(self.is_judged, self._pooled.woe[self.hosts], 0.0)

    @property
    def information_value(self) -> float:
        """The information value of the bins that are judged."""
        return float(self._pooled.information[self.is_judged].sum())


def coefficients(columns: Mapping[str, Binned], rows: Tally) -> dict[str, float]:
    """How much of each factor's evidence counts, given the others. A negative one turns the evidence round."""
    design = np.vstack([*(-own.woe[own.positions] for own in columns.values()), np.ones(len(rows.bad))]).T
    usual = np.array([_USUAL_COEFFICIENT] * len(columns) + [np.log(rows.bad.sum() / rows.good.sum())])
    precision = np.diag([_PRIOR_PRECISION] * len(columns) + [0.0])
    departures, _ = fit_logistic(design, rows.bad / rows.loans, design @ usual, precision, rows.loans)
    return dict(zip(columns, (usual + departures).tolist(), strict=False))


def whole_points(columns: Mapping[str, Binned], rows: Tally, labels: Mapping[str, str], scaling: Scaling) -> PointsCard:
    """Fit a card whose mean PD is the sample's bad rate. A bin that is not judged gets its factor's lowest points."""
    factors = []
    totals = np.zeros(len(rows.bad))
    for name, coefficient in coefficients(columns, rows).items():
        own = columns[name]
        points = np.round(-scaling.per_log_odds * coefficient * own.woe) + 0.0
        points[~own.is_judged] = min(points[own.is_judged], default=0)
        counts = np.bincount(own.positions, minlength=len(points)).tolist()
        factors.append(CardFactor(name=name, label=labels[name], bins=own.bins, points=points.tolist(), rows=counts))
        totals += points[own.positions]
    distinct, positions = np.unique(totals, return_inverse=True)
    rate = rows.bad.sum() / rows.loans.sum()
    loans = rows.summed(positions, len(distinct)).loans
    intercept = intercept_for_rate(distinct / scaling.per_log_odds, rate, loans)
    return PointsCard(base=round(float(scaling.score(intercept))), factors=factors, scaling=scaling)
