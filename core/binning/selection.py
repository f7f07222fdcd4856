"""Which columns go on a card, by information value, correlation, sign and the card's length."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from creditbench.binning.bins import Bins
from creditbench.binning.evidence import Tally
from creditbench.binning.plan import BinPlan, FactorPlan
from creditbench.binning.regression import Binned, coefficients
from creditbench.messages import Message

# Against the others, a factor with less than this share of its own evidence adds next to nothing.
_LEAST_COEFFICIENT = 0.05


@dataclass(frozen=True)
class SelectionRules:
    """The limits on a card's factors. `most_lines` counts the points table's lines, with that of the base points."""

    least_information: float = 0.02
    most_correlation: float = 0.8
    most_lines: int = 60


def select(bins: Mapping[str, Bins], X: pd.DataFrame, rows: Tally, rules: SelectionRules) -> BinPlan:
    """Choose a card's factors. The plan has every column with its bins, and the reason if it is left out."""
    selection = _Selection(bins, X, rows)
    selection.drop_the_weak(rules.least_information)
    selection.drop_the_correlated(rules.most_correlation)
    shares = selection.drop_the_reversed()
    if selection.lines > rules.most_lines:
        selection.shorten(shares, rules.most_lines)
        selection.drop_the_reversed()
    kept = {name: FactorPlan(bins=own.bins) for name, own in selection.kept.items()}
    left_out = {name: FactorPlan(bins=bins[name], left_out=str(why)) for name, why in selection.left_out.items()}
    return BinPlan(factors=kept | left_out)


class _Selection:
    """A choice of factors under way. `kept` holds the columns that are still in, the most informative first."""

    def __init__(self, bins: Mapping[str, Bins], X: pd.DataFrame, rows: Tally) -> None:
        self.X = X
        self.rows = rows
        binned = {name: Binned.of(own, X[name], rows) for name, own in bins.items()}
        self.kept = dict(sorted(binned.items(), key=lambda item: -round(item[1].information_value, 12)))
        self.left_out: dict[str, Message] = {}

    @property
    def lines(self) -> int:
        return 1 + sum(map(_lines, self.kept.values()))

    def _drop(self, name: str, why: Message) -> None:
        del self.kept[name]
        self.left_out[name] = why

    def drop_the_weak(self, least: float) -> None:
        for name, own in list(self.kept.items()):
            if own.information_value < least or own.is_judged.sum() < 2:
                self._drop(name, Message("left-out-weak", value=own.information_value, least=least))

    def drop_the_correlated(self, most: float) -> None:
        names = list(self.kept)
        if len(names) < 2:
            return
        covariance = np.cov([own.woe[own.positions] for own in self.kept.values()], aweights=self.rows.loans)
        spread = np.sqrt(np.diag(covariance))
        correlations = pd.DataFrame(covariance / np.outer(spread, spread), names, names)
        for position, name in enumerate(names):
            with_stronger = correlations.loc[name, [other for other in names[:position] if other in self.kept]]
            if with_stronger.max() > most:
                why = Message("left-out-correlated", other=with_stronger.idxmax(), value=with_stronger.max())
                self._drop(name, why)

    def drop_the_reversed(self) -> dict[str, float]:
        """Drop factors with a negative or tiny coefficient, the worst first. Return the others' coefficients."""
        while shares := coefficients(self.kept, self.rows):
            worst = min(shares, key=shares.__getitem__)
            if shares[worst] >= _LEAST_COEFFICIENT:
                break
            self._drop(worst, Message("left-out-reversed") if shares[worst] < 0 else Message("left-out-redundant"))
        return shares

    def shorten(self, shares: Mapping[str, float], most_lines: int) -> None:
        """Again and again, take the step that loses the least for each line that it saves."""
        while self.lines > most_lines:
            steps = [
                (shares[name] ** 2 * loss, name, position)
                for name, own in self.kept.items()
                for loss, position in _ways_to_shorten(own)
            ]
            _, name, position = min(steps, key=lambda step: step[0])
            if position is None:
                self._drop(name, Message("left-out-for-length", lines=most_lines))
            else:
                merged = self.kept[name].bins.merged(position, position + 1)
                self.kept[name] = Binned.of(merged, self.X[name], self.rows)


def _lines(column: Binned) -> int:
    return column.bins.blank + int((column.tally.loans[column.bins.blank :] > 0).sum())


def _ways_to_shorten(column: Binned) -> Iterator[tuple[float, int | None]]:
    """The fit that is lost for each line saved, by dropping the factor or by merging a bin with the next."""
    tally, woe = column.tally, column.woe
    precision = (tally.bad + 0.5) * (tally.good + 0.5) / (tally.loans + 1) * column.is_judged
    yield float(precision @ (woe - np.average(woe, weights=precision)) ** 2 / _lines(column)), None
    if column.is_judged.sum() > 2:
        for position in range(column.bins.size - 1):
            first, second = precision[position : position + 2]
            yield first * second / (first + second) * (woe[position] - woe[position + 1]) ** 2, position
