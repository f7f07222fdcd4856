"""A study's test scores, and the tables that derive from them."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from creditbench.estimators.registry import tags_of
from creditbench.metrics.calibration import Binning, reliability
from creditbench.metrics.drawn import Mask, weighted_back
from creditbench.metrics.estimate import Floats, Weights, each_weight, weights_at, why_no_ranking
from creditbench.metrics.fairness import disparities, subgroups
from creditbench.metrics.paired import delong, holm, mcnemar
from creditbench.metrics.ranking import auc, overlapping_difference, roc_points
from creditbench.metrics.summary import Summary, summarize
from creditbench.portfolio.groups import crossed, groups_by
from creditbench.portfolio.sample.target import OUTCOME_NAMES, Outcomes
from creditbench.portfolio.split_portfolio import SplitPortfolio
from creditbench.studies.labels import Labels
from creditbench.studies.payloads import SUSPECTS, TEXT_VALUE, OutsideScores, Sensitivity, WithoutSuspects, WithoutText
from creditbench.studies.results.text_value import TextValue
from creditbench.studies.study import StoredStudy


@dataclass(frozen=True, eq=False)
class Scores:
    """Each scorer's scores for the test rows, by name. Higher is riskier, and NaN is no score."""

    loans: SplitPortfolio
    values: dict[str, Floats]
    raw: dict[str, Floats]
    """Before calibration, for the scorers that were calibrated."""
    thresholds: dict[str, float | None]
    """None for a score that is no probability."""
    centred: frozenset[str] = frozenset()
    """The scorers in `raw` whose PDs were only centred, without outcomes."""
    drawn: dict[str, Mask] = field(default_factory=dict)
    """For a scorer that was asked about only some of the test rows: which."""
    refit: WithoutSuspects | None = None
    text_refit: WithoutText | None = None

    @classmethod
    def of(cls, study: StoredStudy) -> "Scores":
        """Read the stored scores of a run or an evaluation."""
        if study.record.kind == "evaluation":
            columns = [OutsideScores.of(study.results[key]) for key in sorted(study.results)]
            values = {column.name: column.test for column in columns}
            return cls(study.loans, values, {}, {column.name: column.threshold for column in columns})
        results = {name: study.scored(name) for name in study.model_names}
        return cls(
            study.loans,
            {name: result.test for name, result in results.items()},
            {name: result.test_raw for name, result in results.items() if result.calibrator},
            {name: result.threshold for name, result in results.items()},
            frozenset(name for name, result in results.items() if result.is_centred),
            {name: result.drawn for name, result in results.items() if result.drawn is not None},
            study.read(SUSPECTS, WithoutSuspects),
            study.read(TEXT_VALUE, WithoutText),
        )

    @cached_property
    def outcomes(self) -> Outcomes:
        """The outcomes of the test rows."""
        return self.loans.outcomes(self.loans.test)

    def weights(self, *names: str) -> Weights:
        """The weights with which the test rows that all these scorers were asked about stand for the whole set."""
        return weighted_back(self.outcomes, self.loans.weights(self.loans.test), *map(self.drawn.get, names))

    @property
    def is_labelled(self) -> bool:
        """Whether there are outcomes to judge by."""
        return self.loans.schema.target is not None

    @cached_property
    def probabilities(self) -> list[str]:
        """The scorers that give PDs, and have scored someone."""
        return [name for name, cut in self.thresholds.items() if cut is not None and self.scored(name)[0].size]

    def scored(self, name: str, raw: bool = False) -> tuple[Outcomes, Floats, Weights]:
        """The outcomes, scores and weights of the rows that this scorer scored. `raw` undoes any calibration."""
        scores = self.raw[name] if raw and name in self.raw else self.values[name]
        is_scored = ~np.isnan(scores)
        return self.outcomes[is_scored], scores[is_scored], weights_at(self.weights(name), is_scored)

    @property
    def first_to_show(self) -> list[str]:
        """The scorers' names, best first, with the baselines last."""
        return sorted(self.leaderboard["scorer"], key=lambda name: tags_of(name).is_yardstick)

    @cached_property
    def summaries(self) -> dict[str, Summary]:
        """Each scorer's figures."""
        return {
            name: summarize(self.outcomes, scores, self.thresholds[name], self.weights(name))
            for name, scores in self.values.items()
        }

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        """A row of figures for each scorer, the best first."""
        rows: list[dict[str, Any]] = [
            {
                "scorer": name,
                "n": summary.n,
                **summary.figures,
                "threshold": self.thresholds[name],
                **(summary.confusion or {}),
            }
            for name, summary in self.summaries.items()
        ]
        return pd.DataFrame(sorted(rows, key=lambda row: -(row["auc"].value or 0)))

    @cached_property
    def suspects(self) -> dict[str, Any] | None:
        """One scorer's AUC with and without the suspect columns, if the run scores any."""
        if self.refit is None:
            return None
        areas = with_and_without(Labels.of(self.loans, self.loans.test), self.refit)
        return {"scorer": self.refit.scorer, "columns": self.refit.columns, **areas}

    @cached_property
    def text_value(self) -> TextValue | None:
        """What text adds, if the run scores any."""
        if self.text_refit is None:
            return None
        return TextValue.of(Labels.of(self.loans, self.loans.test), self.text_refit)

    @cached_property
    def calibration(self) -> pd.DataFrame:
        """Each probability's figures, raw beside calibrated."""
        rows = []
        for name in self.probabilities:
            stages = {}
            if name in self.raw:
                stages = {"raw": summarize(self.outcomes, self.raw[name], weights=self.weights(name))}
            stages[self._stage(name)] = self.summaries[name]
            rows += [{"scorer": name, "stage": stage, "n": s.n, **s.figures} for stage, s in stages.items()]
        return pd.DataFrame(rows)

    def _stage(self, name: str) -> str:
        if name in self.centred:
            return "centred"
        return "calibrated" if name in self.raw else "raw"

    @cached_property
    def roc(self) -> pd.DataFrame:
        """The points of each scorer's ROC curve."""
        scored = {name: self.scored(name) for name in self.values}
        curves = {name: roc_points(*both) for name, both in scored.items() if not why_no_ranking(both[0])}
        if curves:
            return pd.concat(curves, names=["scorer"]).reset_index(0)
        return pd.DataFrame()

    def reliability(self, binning: Binning = "width") -> pd.DataFrame:
        """The bins of each scorer's reliability diagram, raw beside calibrated."""
        stages = [(name, "raw") for name in self.probabilities]
        stages += [(name, self._stage(name)) for name in self.probabilities if name in self.raw]
        tables = {}
        for name, stage in stages:
            tables[name, stage] = reliability(*self.scored(name, raw=stage == "raw"), binning=binning)
        if tables:
            return pd.concat(tables, names=["scorer", "stage"]).reset_index([0, 1])
        return pd.DataFrame()

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """A row of paired tests for each two scorers, with Holm's correction over all of them."""
        table = pd.DataFrame([self._pair(a, b) for a, b in combinations(self.values, 2)], dtype=object)
        for test in ("delong", "mcnemar") if len(table) else ():
            table[f"{test}_p_holm"] = pd.Series(holm(table[f"{test}_p"].tolist()), dtype=object)
        return table

    def _pair(self, a: str, b: str) -> dict[str, Any]:
        weights = self.weights(a, b)
        test = delong(self.outcomes, self.values[a], self.values[b], weights)
        both, errors = ~np.isnan(self.values[a] + self.values[b]), None
        first, second = self.thresholds[a], self.thresholds[b]
        if first is not None and second is not None and both.any() and self.is_labelled:
            right = [(self.values[name] >= cut)[both] == self.outcomes[both] for name, cut in ((a, first), (b, second))]
            errors = mcnemar(right[0], right[1], weights_at(weights, both))
        row = {"a": a, "b": b, "n": test.n, "auc_difference": test.difference, "gap_ruled_out": test.gap_ruled_out}
        return row | {"delong_z": test.z, "delong_p": test.p, "mcnemar_p": errors}

    def groups(self, grouping: str, crossed_with: str | None = None) -> pd.Series:
        """Each test row's group."""
        portfolio = self.loans.portfolio
        groups = groups_by(portfolio, grouping)
        return (crossed(groups, groups_by(portfolio, crossed_with)) if crossed_with else groups).iloc[self.loans.test]

    def subgroups(self, grouping: str, crossed_with: str | None = None) -> pd.DataFrame:
        """A row of figures for each scorer and group."""
        groups = self.groups(grouping, crossed_with)
        if crossed_with:
            column = f"{grouping} × {crossed_with}"
        else:
            column = grouping
        tables = {
            (name, column): subgroups(self.outcomes, scores, groups, self.thresholds[name], self.weights(name))
            for name, scores in self.values.items()
        }
        return pd.concat(tables, names=["scorer", "column"]).reset_index([0, 1]).reset_index(drop=True)

    def disagreements(self, a: str, b: str) -> pd.DataFrame:
        """Every applicant that both scored, those with opposite decisions first and by how far apart."""
        table = pd.DataFrame(
            {"row": self.loans.test, "bad": self.outcomes, a: self.values[a], b: self.values[b]}
        ).dropna()
        table["outcome"] = table["bad"].map(OUTCOME_NAMES)
        table["disagree"] = (table[a] >= self.thresholds[a]) != (table[b] >= self.thresholds[b])
        return table.iloc[np.lexsort([-(table[a] - table[b]).abs(), ~table["disagree"]])]


def disparity_table(by_group: pd.DataFrame) -> pd.DataFrame:
    """For each scorer and grouping, the gaps between its best- and worst-treated groups."""
    rows = []
    for (name, column), table in by_group.groupby(["scorer", "column"], sort=False):
        gaps = [abs(gap.value) for gap in table["auc_gap"] if gap.value is not None]
        rows.append(
            {
                "scorer": name,
                "column": column,
                **disparities(table),
                "largest_auc_gap": max(gaps, default=None),
            }
        )
    return pd.DataFrame(rows)


def compare_runs(first: Scores, a: str, second: Scores, b: str) -> dict[str, Any]:
    """Two runs' AUCs. An applicant whom both tested counts once, and is paired."""
    offset = 0
    if not _hold_the_same_loans(first.loans.portfolio.cells, second.loans.portfolio.cells):
        offset = len(first.loans.portfolio.cells)
    ours, theirs = _loans(first, a), _loans(second, b)
    theirs.index += offset
    difference, p = overlapping_difference(ours, theirs)
    return {
        "auc_a": auc(*first.scored(a)),
        "auc_b": auc(*second.scored(b)),
        "n": len(ours.index.union(theirs.index)),
        "shared": len(ours.index.intersection(theirs.index)),
        "auc_difference": difference,
        "delong_p": p,
    }


def _loans(scores: Scores, name: str) -> pd.DataFrame:
    weights = each_weight(scores.weights(name), len(scores.outcomes))
    return pd.DataFrame(
        {"bad": scores.outcomes, "score": scores.values[name], "weight": weights}, scores.loans.test
    ).dropna()


def _hold_the_same_loans(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    """Row for row, though one file may have gained or lost columns."""
    common = first.columns.intersection(second.columns)
    return len(common) > 1 and first[common].equals(second[common])


def with_and_without(labels: Labels, refit: Sensitivity) -> dict[str, Any]:
    """The test rows' AUC with and without some columns, and the paired test between the two."""
    test = labels.delong(refit.with_them, refit.without_them)
    return {
        "n": test.n,
        "auc_with": labels.auc(refit.with_them),
        "auc_without": labels.auc(refit.without_them),
        "auc_difference": test.difference,
        "delong_p": test.p,
    }


def without_yardsticks(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of a table whose `scorer` knows something about risk."""
    return table.loc[[not tags_of(name).is_yardstick for name in table["scorer"]]]
