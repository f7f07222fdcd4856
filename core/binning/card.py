"""A card: base points, and the points of one bin in each factor."""

from collections.abc import Callable, Collection, Mapping

import numpy as np
import pandas as pd

from creditbench.binning.bins import Bins
from creditbench.binning.scaling import Scaling
from creditbench.metrics.estimate import Floats
from creditbench.options import Options
from creditbench.portfolio.rare_values import FEWEST_SHARING

BASE_ROW = "(base points)"


class CardFactor(Options):
    """One column on a card: its bins, with the points and the number of training rows of each."""

    name: str
    label: str
    bins: Bins
    points: tuple[float, ...]
    rows: tuple[int, ...]

    def points_of(self, values: pd.Series) -> Floats:
        """Return each value's points."""
        return np.array(self.points)[self.bins.positions(values)]

    def keeping(self, levels: Collection[str]) -> "CardFactor":
        """Return the factor with only these categories, so that the rest are scored as any other value.

        That bin keeps its points. But if it has no rows and one group loses many categories, it takes that group's.
        """
        bins, moved_to = self.bins.keeping(levels)
        points = dict(zip(moved_to, self.points, strict=True))
        lost = [sum(level not in levels for level in group) for group in self.bins.groups]
        if max(lost, default=0) >= FEWEST_SHARING and not self.rows[-1]:
            points[moved_to[-1]] = self.points[int(np.argmax(lost))]
        rows = np.bincount(moved_to, self.rows).astype(int).tolist()
        return self.replace(bins=bins, points=[points[position] for position in range(len(bins))], rows=rows)

    def pooling(self, levels: Collection[str]) -> "CardFactor":
        """As `keeping`, but any other value gets the mean points of the training rows that are then in its bin."""
        kept = self.keeping(levels)
        if kept.bins == self.bins:
            return self
        _, moved_to = self.bins.keeping(levels)
        totals = np.bincount(moved_to, np.multiply(self.points, self.rows))
        return kept.replace(points=[*kept.points[:-1], totals[-1] / max(kept.rows[-1], 1)])

    def with_blank_at(self, points: float) -> "CardFactor":
        """Return the factor with these points for a blank."""
        by_bin = list(self.points)
        by_bin[self.bins.blank] = points
        return self.replace(points=by_bin)

    def line_numbers(self, briefly: bool) -> list[int]:
        """The line that each bin stands on. `briefly` puts an empty bin for blanks or others on a line like it."""
        numbers = list(range(self.bins.blank))
        for position in range(self.bins.blank, len(self.bins)):
            first_alike = self.points.index(self.points[position])
            if briefly and not self.rows[position] and first_alike < position:
                numbers.append(numbers[first_alike])
            else:
                numbers.append(max(numbers, default=-1) + 1)
        return numbers

    def lines(self, briefly: bool) -> list[tuple[str, float, int]]:
        """Each line's label, points and rows. `briefly` is as in `line_numbers`."""
        lines: list[tuple[str, float, int]] = []
        bins = zip(self.line_numbers(briefly), self.bins.labels, self.points, self.rows, strict=True)
        for number, label, points, rows in bins:
            if number < len(lines):
                host, _, host_rows = lines[number]
                lines[number] = (f"{host}; or {label}", points, host_rows)
            else:
                lines.append((label, points, rows))
        return lines


class PointsCard(Options):
    """Base points and factors. More points are safer, and the PD follows from the total by the scaling."""

    base: float
    factors: tuple[CardFactor, ...]
    scaling: Scaling

    def points(self, X: pd.DataFrame) -> pd.DataFrame:
        """Return each applicant's points in each factor."""
        return pd.DataFrame({factor.name: factor.points_of(X[factor.name]) for factor in self.factors}, X.index)

    def totals(self, X: pd.DataFrame) -> Floats:
        """Return each applicant's score, with the base points."""
        return sum((factor.points_of(X[factor.name]) for factor in self.factors), np.full(len(X), self.base))

    def rescaled(self, scaling: Scaling, slope: float = 1.0, shift: float = 0.0) -> "PointsCard":
        """Return the card on that scale, with its log-odds multiplied by `slope` and moved by `shift`."""
        times = slope * (scaling.per_log_odds / self.scaling.per_log_odds)
        # Adding zero turns -0.0 into 0.0.
        factors = [factor.replace(points=[times * own + 0.0 for own in factor.points]) for factor in self.factors]
        base = scaling.score(slope * self.scaling.log_odds(np.array(self.base)) + shift)
        return PointsCard(base=round(float(base), 10), factors=factors, scaling=scaling)

    def doubting_blanks(self, names: Collection[str]) -> "PointsCard":
        """Return the card with the factor's lowest points for a blank in each of these columns."""
        factors = [
            factor.with_blank_at(min(factor.points)) if factor.name in names else factor for factor in self.factors
        ]
        return self.replace(factors=factors)

    def scoring_blanks_as(self, stand_ins: Mapping[str, float | str]) -> "PointsCard":
        """Return the card in which a blank in each of these columns has the points of the given value."""
        factors = []
        for factor in self.factors:
            if factor.name in stand_ins:
                (points,) = factor.points_of(pd.Series([stand_ins[factor.name]]))
                factor = factor.with_blank_at(points)
            factors.append(factor)
        return self.replace(factors=factors)

    def with_categories(self, change: Callable[[CardFactor], CardFactor]) -> "PointsCard":
        """Return the card with `change` applied to each factor whose bins are groups of categories."""
        return self.replace(factors=[change(factor) if factor.bins.groups else factor for factor in self.factors])

    def table(self, briefly: bool = False) -> pd.DataFrame:
        """A line for the base points, and one for each bin. `briefly` is as in `CardFactor.lines`."""
        lines = [(factor.label, *line) for factor in self.factors for line in factor.lines(briefly)]
        table = pd.DataFrame([(BASE_ROW, "every applicant", self.base, None), *lines])
        table = table.set_axis(["factor", "bin", "points", "training_rows"], axis=1).astype({"training_rows": "Int64"})
        if (table["points"] % 1 == 0).all():
            return table.astype({"points": int})
        return table
