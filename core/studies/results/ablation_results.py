"""What an ablation found: its cells, its winner, and whether that is real."""

import difflib
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from creditbench.estimators.meanings import with_drafts
from creditbench.explain.rationales import RationaleAudit, consistency
from creditbench.messages import Message, counted, paragraph
from creditbench.metrics.calibrators import Calibrator
from creditbench.metrics.drawn import weighted_back
from creditbench.metrics.estimate import Benchmark, Estimate, Floats, Weights, each_weight
from creditbench.metrics.fairness import disparities, subgroups
from creditbench.metrics.paired import delong
from creditbench.metrics.ranking import auc
from creditbench.metrics.stability import flip_rate, majority_vote
from creditbench.metrics.summary import summarize
from creditbench.metrics.weighted import Weighted
from creditbench.portfolio.groups import groups_by, protected_groupings
from creditbench.prompts.prompt import transcript
from creditbench.studies.drafts import drafts_for
from creditbench.studies.kinds.ablation import FACTORS, Cell, cells
from creditbench.studies.labels import Labels
from creditbench.studies.payloads import CellResult, PlainScores
from creditbench.studies.results.cell_pairs import MOST_PAIRS_SPELLED_OUT, cell_pairs, differences, quoted
from creditbench.studies.results.records import records
from creditbench.studies.results.verdicts import against_the_others
from creditbench.studies.results.warnings import sampling_notes
from creditbench.studies.results.wording import in_sentence
from creditbench.studies.settings import AblationSettings
from creditbench.studies.study import StoredStudy

_THRESHOLD = 0.5


class AblationResults:
    """A cell's score is the soft vote of its repeats."""

    def __init__(self, study: StoredStudy[AblationSettings]) -> None:
        self.study = study
        self.outcomes = study.loans.outcomes(study.loans.test)
        grid = cells(study.settings)
        self.factors = [factor for factor in FACTORS if len({cell.levels[factor] for cell in grid}) > 1]
        self.cells = {self._label(cell): cell for cell in grid if cell.key in study.results}
        self.grouping = study.settings.group or next(iter(protected_groupings(study.loans.portfolio)), None)

    def _label(self, cell: Cell) -> str:
        words = cell.levels | {
            "shots": counted(cell.prompt.shots, "shot"),
            "paraphrase": f"wording {cell.prompt.paraphrase}",
        }
        return ", ".join(str(words[factor]) for factor in self.factors or ["prompt"])

    @property
    def baseline(self) -> str:
        """The first neutral cell with the fewest shots; in a grid with none, the first cell."""
        return min(self.cells, key=lambda k: (self.cells[k].prompt.variant != "neutral", self.cells[k].prompt.shots))

    def _stored(self, label: str) -> CellResult:
        return CellResult.of(self.study.results[self.cells[label].key])

    def _test(self, label: str) -> Floats:
        return self.cells[label].vote(self._stored(label).test)

    def _weights(self, *labels: str) -> Weights:
        """Such that the test rows which all these cells were asked about stand for the whole test set."""
        own = self.study.loans.weights(self.study.loans.test)
        return weighted_back(self.outcomes, own, *(self._stored(label).drawn for label in labels))

    @property
    def _beside(self) -> dict[str, Floats]:
        stored = {name: self.study.read(name, PlainScores) for name in self.study.settings.scorers}
        return {name: scores.test for name, scores in stored.items() if scores}

    @property
    def test_scores(self) -> dict[str, Floats]:
        """The test rows' PDs, by the name of each scorer beside the grid and the label of each cell."""
        return self._beside | {label: self._test(label) for label in self.cells}

    @cached_property
    def _groups(self) -> pd.Series | None:
        loans = self.study.loans
        if not self.grouping:
            return None
        return groups_by(loans.portfolio, self.grouping).iloc[loans.test]

    def _figures(self, pds: Floats, weights: Weights) -> dict[str, Any]:
        summary = summarize(self.outcomes, pds, _THRESHOLD, weights)
        fairness = dict.fromkeys(("statistical_parity", "equal_opportunity"), Estimate.undefined("no protected column"))
        if self._groups is not None:
            found = disparities(subgroups(self.outcomes, pds, self._groups, _THRESHOLD, weights))
            fairness = {name: found[name] for name in fairness}
        return {
            "n": summary.n,
            **{name: summary.figures[name] for name in ("auc", "ece", "weighted_f1")},
            **fairness,
        }

    def _cell_row(self, label: str) -> dict[str, Any]:
        cell = self.cells[label]
        result, pds, weights = self._stored(label), self._test(label), self._weights(label)
        repeats, totals = result.test, result.totals
        held = cell.vote(result.validation)
        held_rows, held = self._stored(label).validation_rows[~np.isnan(held)], held[~np.isnan(held)]
        held_labels = Labels.of(self.study.loans, held_rows)
        calibrated = Estimate.undefined("too few validation rows")
        if held_labels.has_both_outcomes:
            calibrator = Calibrator.fit("platt", held_labels.outcomes, held, held_labels.weights)
            calibrated = summarize(self.outcomes, calibrator.apply(pds), weights=weights).figures["ece"]
        areas = pd.Series([auc(self.outcomes, own, weights).value for own in repeats], dtype=float)
        versus = delong(self.outcomes, pds, self._test(self.baseline), self._weights(label, self.baseline))
        majority = summarize(self.outcomes, majority_vote(repeats), weights=weights)
        is_baseline = label == self.baseline
        return {
            "cell": label,
            **cell.levels,
            **self._figures(pds, weights),
            "validation_auc": held_labels.auc(held),
            "ece_calibrated": calibrated,
            "auc_difference": Estimate.undefined(Benchmark.PROMPT.value) if is_baseline else versus.difference,
            "repeats": len(repeats),
            "auc_mean": areas.mean(),
            "auc_sd": areas.std(),
            "flip_rate": flip_rate(repeats, _THRESHOLD, weighted_back(self.outcomes, None, result.drawn)),
            "majority_weighted_f1": majority.figures["weighted_f1"],
            "rationale_consistency": self._consistency(cell, result.rationales),
            "mean_pd": Weighted.of(pds, each_weight(weights, len(pds))).mean(),
            "reading": cell.scorers(self.study)[0].prompt_.reading,
            "failed": totals.failed,
            "tokens": totals.prompt_tokens + totals.completion_tokens,
            "cost": cell.llm.cost(totals.prompt_tokens, totals.completion_tokens, totals.cache_write_tokens),
            "seconds_per_applicant": totals.seconds / totals.applicants,
        }

    def _consistency(self, cell: Cell, texts_by_repeat: list[list[str | None]]) -> float:
        if len(texts_by_repeat) < 2:
            return np.nan
        columns = with_drafts(self.study.loans.schema.features, drafts_for(self.study, cell.llm, cell.prompt))
        audit, by_applicant = RationaleAudit(columns), zip(*texts_by_repeat, strict=True)
        overlaps = [consistency([audit.mentions(text) for text in own if text]) for own in by_applicant]
        return pd.Series(overlaps, dtype=float).mean()

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row of figures for each cell."""
        return pd.DataFrame([self._cell_row(label) for label in self.cells])

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """A paired test for each two cells, with Holm's correction over all of them."""
        return cell_pairs(self.outcomes, {label: self._test(label) for label in self.cells}, self._weights)

    @cached_property
    def references(self) -> pd.DataFrame:
        """The ML scorers and the baselines, on all test rows."""
        weights = self._weights()
        return pd.DataFrame([{"scorer": name, **self._figures(pds, weights)} for name, pds in self._beside.items()])

    @cached_property
    def winner(self) -> dict[str, Any] | None:
        """By validation AUC. A cell that lost over a tenth of its calls is passed over if any other is whole."""
        rows = [row for row in self.table.to_dict("records") if row["validation_auc"].value is not None]
        whole = 0.9 * len(self.study.llm_rows)
        return max(rows, key=lambda row: (row["n"] >= whole, row["validation_auc"].value), default=None)

    @property
    def verdict(self) -> Message:
        """Which cells the test rows tell apart, and the winner on validation rows."""
        return paragraph([*differences(self.pairs), self.about_the_winner])

    @property
    def about_the_winner(self) -> Message:
        """The cell that did best on validation rows, and how it does on the test rows."""
        if (won := self.winner) is None:
            return Message("no-winner")
        held = len(self._stored(won["cell"]).validation_rows)
        sentences = [Message("winner", cell=won["cell"], rows=held, auc=won["auc"])]
        if not won["auc"].above(0.5):
            sentences.append(Message("winner-at-chance"))
        if len(self.pairs) > MOST_PAIRS_SPELLED_OUT:
            sentences += against_the_others(won["cell"], self.pairs, quoted)
        if len(self.references):
            best = max(self.references.to_dict("records"), key=lambda row: row["auc"].value or 0)
            sentences.append(Message("for-scale", scorer=in_sentence(best["scorer"]), auc=best["auc"]))
        return paragraph(sentences)

    @property
    def effects(self) -> pd.DataFrame:
        """Each level's mean test AUC, against the mean of all cells."""
        areas = self.table["auc"].map(lambda area: area.value).astype(float)
        return pd.DataFrame(
            {
                "factor": factor,
                "level": str(level),
                "cells": own.count(),
                "auc_mean": own.mean(),
                "effect": own.mean() - areas.mean(),
            }
            for factor in self.factors
            for level, own in areas.groupby(self.table[factor], sort=False)
        )

    def prompt(self, cell: str) -> str:
        """A cell's messages for the first test row, with any leads that the score is read from."""
        scorer = self.cells[cell].scorers(self.study)[0]
        messages = scorer.questions(self.study.loans.features(self.study.loans.test[:1]))[0].messages
        return transcript(messages, scorer.prompt_.leads)

    def prompt_diff(self, first: str, second: str) -> str:
        """Of the two cells' prompts."""
        before, after = self.prompt(first).splitlines(), self.prompt(second).splitlines()
        return "\n".join(difflib.unified_diff(before, after, first, second, lineterm="", n=50))


def ablation_summary(study: StoredStudy[AblationSettings]) -> dict[str, Any]:
    """The ablation's own part of its JSON summary."""
    results = AblationResults(study)
    return {
        "verdict": results.verdict,
        "winner": results.winner and results.winner["cell"],
        "cells": records(results.table),
        "pairs": records(results.pairs),
        "scorers": {row.pop("scorer"): row for row in records(results.references)},
        "warnings": sampling_notes(study),
    }


def ablation_scores(study: StoredStudy[AblationSettings]) -> dict[str, Floats]:
    """The columns of its table of predictions."""
    return AblationResults(study).test_scores
