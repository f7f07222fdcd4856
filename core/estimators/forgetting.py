"""What a fitted scorer must forget, so that it names no value which could point to a borrower."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache

from creditbench.portfolio.rare_values import outward, shared_texts
from creditbench.portfolio.sample.sample import Sample
from creditbench.portfolio.split_portfolio import SplitPortfolio

# A value is trimmed when it is read, so none can equal a text that starts with a space.
FORGOTTEN = " forgotten"


@dataclass(frozen=True)
class Forgetting:
    """Tells which of a column's values are rare. Both functions take the column's name."""

    kept_levels: Callable[[str], Collection[str]]
    extremes: Callable[[str], tuple[float, float] | None]
    """A number's lowest and highest training value."""

    @classmethod
    def of(cls, loans: SplitPortfolio) -> "Forgetting":
        """What is rare in the book's training rows."""

        def extremes(name: str) -> tuple[float, float]:
            values = loans.portfolio.quantities(name).iloc[loans.train if len(loans.train) else loans.reference]
            return values.min(), values.max()

        return cls(loans.shared_levels, extremes)

    @classmethod
    def of_sample(cls, sample: Sample) -> "Forgetting":
        """What is rare in the rows that a scorer was given, labelled or not."""

        @cache
        def kept_levels(name: str) -> set[str]:
            return shared_texts(sample.X[name][sample.is_observed]).union(sample.public_levels.get(name, ()))

        def extremes(name: str) -> tuple[float, float]:
            values = sample.X[name][sample.is_judged]
            amounts = values[~values.isin(sample.special_codes.get(name, ()))]
            return amounts.min(), amounts.max()

        return cls(kept_levels, extremes)

    def stand_in(self, name: str, value: float | str) -> float | str:
        """For a value that a blank is scored as. No score moves beyond the extremes, so one of them moves outward."""
        if isinstance(value, str):
            return value if value in self.kept_levels(name) else FORGOTTEN
        extremes = self.extremes(name)
        if extremes and value in extremes:
            return outward(*extremes)[extremes.index(value)]
        return value
