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
from creditbench.metrics.estimate import Benchmark, Estimate, Floats, each_weight
from creditbench.metrics.fairness import disparities, subgroups
from creditbench.metrics.paired import delong
from creditbench.metrics.ranking import auc
from creditbench.metrics.stability import flip_rate, majority_vote
from creditbench.metrics.summary import summarize
from creditbench.metrics.weighted import Weighted
from creditbench.portfolio.groups import protected_groupings
from creditbench.prompts.prompt import transcript
from creditbench.studies.drafts import drafts_for
from creditbench.studies.kinds.ablation import FACTORS, Cell, cells
from creditbench.studies.labels import Labels
from creditbench.studies.payloads import CellResult, PlainScores
from creditbench.studies.results.records import records
from creditbench.studies.results.scores import Scores
from creditbench.studies.results.verdicts import MOST_PAIRS_SPELLED_OUT, against_the_others, differences, pair_verdict
from creditbench.studies.results.warnings import sampling_notes
from creditbench.studies.results.wording import in_sentence, quoted
from creditbench.studies.settings import AblationSettings
from creditbench.studies.study import StoredStudy

_THRESHOLD = 0.5
_PAIR_COLUMNS = ["a", "b", "n", "auc_difference", "gap_ruled_out", "delong_p", "delong_p_holm"]


class AblationResults:
    """The tables and verdicts of an ablation. A cell's score is the soft vote of its repeats."""

    def __init__(self, study: StoredStudy[AblationSettings]) -> None:
        self.study = study
        grid = cells(study.settings)
        self.factors = [factor for factor in FACTORS if len({cell.levels[factor] for cell in grid}) > 1]
        self.cells = {self._label(cell): cell for cell in grid if cell.key in study.results}
        self._stored = {label: CellResult.of(study.results[cell.key]) for label, cell in self.cells.items()}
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

    @cached_property
    def scores(self) -> Scores:
        """The cells' scores, by label."""
        votes = {label: cell.vote(self._stored[label].test) for label, cell in self.cells.items()}
        drawn = {label: result.drawn for label, result in self._stored.items() if result.drawn is not None}
        return Scores(self.study.loans, votes, {}, dict.fromkeys(votes, _THRESHOLD), drawn=drawn)

    @cached_property
    def beside(self) -> Scores:
        """The scores of the scorers beside the grid."""
        stored = {name: self.study.read(name, PlainScores) for name in self.study.settings.scorers}
        pds = {name: scores.test for name, scores in stored.items() if scores}
        return Scores(self.study.loans, pds, {}, dict.fromkeys(pds, _THRESHOLD))

    @cached_property
    def _groups(self) -> pd.Series | None:
        if not self.grouping:
            return None
        return self.scores.groups(self.grouping)

    def _figures(self, scores: Scores, name: str) -> dict[str, Any]:
        summary = scores.summaries[name]
        fairness = dict.fromkeys(("statistical_parity", "equal_opportunity"), Estimate.undefined("no protected column"))
        if self._groups is not None:
            by_group = subgroups(scores.outcomes, scores.values[name], self._groups, _THRESHOLD, scores.weights(name))
            found = disparities(by_group)
            fairness = {gap: found[gap] for gap in fairness}
        return {"n": summary.n, **{key: summary.figures[key] for key in ("auc", "ece", "weighted_f1")}, **fairness}

    def _cell_row(self, label: str) -> dict[str, Any]:
        cell, result, scores = self.cells[label], self._stored[label], self.scores
        outcomes, pds, weights = scores.outcomes, scores.values[label], scores.weights(label)
        repeats, totals = result.test, result.totals
        held = cell.vote(result.validation)
        held_rows, held = result.validation_rows[~np.isnan(held)], held[~np.isnan(held)]
        held_labels = Labels.of(self.study.loans, held_rows)
        calibrated = Estimate.undefined("too few validation rows")
        if held_labels.has_both_outcomes:
            calibrator = Calibrator.fit("platt", held_labels.outcomes, held, held_labels.weights)
            calibrated = summarize(outcomes, calibrator.apply(pds), weights=weights).figures["ece"]
        areas = pd.Series([auc(outcomes, own, weights).value for own in repeats], dtype=float)
        versus = delong(outcomes, pds, scores.values[self.baseline], scores.weights(label, self.baseline))
        majority = summarize(outcomes, majority_vote(repeats), weights=weights)
        is_baseline = label == self.baseline
        return {
            "cell": label,
            **cell.levels,
            **self._figures(scores, label),
            "validation_auc": held_labels.auc(held),
            "ece_calibrated": calibrated,
            "auc_difference": Estimate.undefined(Benchmark.PROMPT.value) if is_baseline else versus.difference,
            "repeats": len(repeats),
            "auc_mean": areas.mean(),
            "auc_sd": areas.std(),
            "flip_rate": flip_rate(repeats, _THRESHOLD, weighted_back(outcomes, None, result.drawn)),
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
        pairs = self.scores.pairs.reindex(columns=_PAIR_COLUMNS)
        return pairs.assign(verdict=[pair_verdict(pair, quoted) for pair in pairs.to_dict("records")])

    @cached_property
    def references(self) -> pd.DataFrame:
        """The ML scorers and the baselines, on all test rows."""
        return pd.DataFrame([{"scorer": name, **self._figures(self.beside, name)} for name in self.beside.values])

    @cached_property
    def winner(self) -> dict[str, Any] | None:
        """The row with the best validation AUC. A cell that lost over a tenth of its calls yields to a whole one."""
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
        held = len(self._stored[won["cell"]].validation_rows)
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
        """A unified diff of the two cells' prompts."""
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
    results = AblationResults(study)
    return results.beside.values | results.scores.values
