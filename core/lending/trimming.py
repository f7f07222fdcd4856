"""A version without the values that could point to a borrower."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from creditbench.estimators.forgetting import Forgetting
from creditbench.lending.drift import Spread
from creditbench.lending.monitoring import Baseline
from creditbench.lending.version import VersionDocument, checks_for, load_credit_model
from creditbench.portfolio.rare_values import FEWEST_SHARING, rounded_up, stock_levels

# A card lists its rare categories together and in alphabetical order, and the others by their bad rates.
_SHORTEST_RUN_OF_RARE_LEVELS = 3
_MOST_LEVELS_WITHOUT_COUNTS = 10


def trimmed(version: VersionDocument, forgetting: Forgetting) -> VersionDocument:
    """A category that is forgotten becomes one that the model has never seen, so its applicants go to a person."""
    model = load_credit_model(version)
    baseline = version.baseline
    estimator = type(model.estimator)().load(version.estimator).forget(forgetting).for_scoring_only()
    if not version.inputs.is_trimmed:
        on_the_card = estimator.needed_columns if estimator.tags.has_whole_points else []
        baseline = _with_round_edges(baseline, on_the_card)
    spreads = {name: _without_levels(own, forgetting, name) for name, own in baseline.columns.items()}
    inputs = model.inputs.trimmed(forgetting.kept_levels)
    return version.replace(
        inputs=inputs,
        estimator=estimator.dump(),
        baseline=baseline.replace(columns=spreads),
        checks=checks_for(replace(model, inputs=inputs, estimator=estimator)),
    )


def _without_levels(spread: Spread, forgetting: Forgetting, name: str) -> Spread:
    if spread.bins.edges is not None:
        return spread
    bins, moved_to = spread.bins.keeping(forgetting.kept_levels(name))
    return spread.replace(bins=bins, counts=np.bincount(moved_to, spread.counts).tolist())


def _with_round_edges(baseline: Baseline, on_the_card: Collection[str]) -> Baseline:
    """An edge moves by under a hundredth, so its bins keep their counts. A card's edges and a constant stay."""
    spreads = dict(baseline.columns)
    for name, spread in baseline.columns.items():
        edges, counts = spread.bins.edges, spread.counts
        if edges and name not in on_the_card and np.count_nonzero(counts[: spread.bins.size]) > 1:
            distinct, moved_to = np.unique(_round_edges(edges), return_inverse=True)
            counts = (*np.bincount(moved_to, counts[: len(edges)]).tolist(), *counts[len(edges) :])
            spreads[name] = spread.replace(bins=spread.bins.replace(edges=distinct.tolist()), counts=counts)
    bands = {name: sorted(set(_round_edges(edges))) for name, edges in baseline.bands.items()}
    return baseline.replace(columns=spreads, bands=bands)


def _round_edges(edges: tuple[float, ...]) -> list[float]:
    return rounded_up(edges, max(edges, default=0) - min(edges, default=0))


@dataclass
class OwnCounts:
    """What is rare by a version's own counts, for one whose loans are not at hand."""

    version: VersionDocument
    uncounted: dict[str, list[str]] = field(default_factory=dict)
    """By column: the categories that were kept although the version does not say how many loans have each."""

    @property
    def forgetting(self) -> Forgetting:
        """It fills `uncounted` as it is used."""
        seen = self.version.inputs.seen
        return Forgetting(self._kept_levels, lambda name: seen[name].bounds if name in seen else None)

    def _kept_levels(self, name: str) -> set[str]:
        inputs, spread = self.version.inputs, self.version.baseline.columns.get(name)
        levels = inputs.spellings.get(name, ())
        stock = stock_levels(inputs.column(name), levels)
        counted: set[str] = set()
        uncounted: set[str] = set()
        if spread:
            for group, count in zip(spread.bins.groups, spread.counts, strict=False):
                likely_shared = _outside_long_runs(group)
                # The counts follow any weights, and a rare value is one that few rows have.
                if round(count * spread.rows / sum(spread.counts), 6) >= FEWEST_SHARING * len(likely_shared):
                    (counted if len(group) == 1 else uncounted).update(likely_shared)
        elif name in inputs.watched and len(levels) <= _MOST_LEVELS_WITHOUT_COUNTS:
            uncounted = set(levels)
        if uncounted - stock:
            self.uncounted[name] = sorted(uncounted - stock)
        return stock | counted | uncounted


def _outside_long_runs(group: tuple[str, ...]) -> list[str]:
    """A bin's categories, without any that stand in a long alphabetical run."""
    run_numbers = np.cumsum([False, *(later < earlier for earlier, later in pairwise(group))])
    lengths = np.bincount(run_numbers)[run_numbers]
    return [level for level, length in zip(group, lengths, strict=True) if length < _SHORTEST_RUN_OF_RARE_LEVELS]
