"""What a learning curve found: its points, and where one scorer overtakes another."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from creditbench.estimators.registry import tags_of
from creditbench.messages import Message, paragraph
from creditbench.metrics.estimate import Z_95, Floats
from creditbench.metrics.ranking import area_of, placements, standard_error
from creditbench.metrics.weighted import Weighted
from creditbench.studies.kinds.curve import budgets, draws, labels_used, stored_point
from creditbench.studies.labels import Labels
from creditbench.studies.payloads import CurvePoint
from creditbench.studies.results.records import records
from creditbench.studies.results.scores import without_yardsticks
from creditbench.studies.results.warnings import sampling_notes
from creditbench.studies.results.wording import in_sentence
from creditbench.studies.settings import CurveSettings
from creditbench.studies.study import StoredStudy


def curve_scores(study: StoredStudy[CurveSettings]) -> dict[str, Floats]:
    """The test rows' PDs from each fit, under a name such as `logistic, 20 labels, draw 1`."""
    scores = {}
    for name, budget in product(study.settings.scorers, budgets(study.loans, study.settings)):
        if result := stored_point(study, name, budget):
            for draw, pds in enumerate(result.test, 1):
                scores[f"{name}, {budget} labels, draw {draw}"] = pds
    return scores


def _placements(labels: Labels, point: CurvePoint | None) -> np.ndarray | None:
    """A row for each draw; NaN for a test row that a draw did not score."""
    rows = []
    for pds in point.test if point else []:
        is_scored = ~np.isnan(pds)
        scored = labels.where(is_scored)
        if scored.has_both_outcomes:
            rows.append(np.full(len(labels), np.nan))
            rows[-1][is_scored] = placements(scored.outcomes, pds[is_scored], scored.weights)
    return np.array(rows) if rows else None


def curve_table(study: StoredStudy[CurveSettings]) -> pd.DataFrame:
    """A row for each scorer and budget: the mean AUC over the draws, or why there is none."""
    labels = study.test_labels
    bad = labels.outcomes == 1
    rows = []
    for name, budget in product(study.settings.scorers, budgets(study.loans, study.settings)):
        if not (result := stored_point(study, name, budget)):
            continue
        failed = result.asked * len(result.test) - int(np.isfinite(result.test).sum())
        row: dict[str, Any] = {"scorer": name, "labels": budget, "n": result.asked, "draws": 0, "failed": failed}
        row["labels_used"] = labels_used(study.settings, name, budget)
        if (components := _placements(labels, result)) is not None:
            areas = np.array([Weighted.of(own[bad], labels.where(bad).weights).mean() for own in components])
            all_draws_alike = draws(study.loans, study.settings, name, budget) < study.settings.repeats
            if len(areas) > 1:
                spread = areas.std(ddof=1)
            else:
                spread = 0.0 if all_draws_alike else None
            row |= {"auc": areas.mean(), "auc_sd": spread, "draws": len(areas)}
            if margin := _mean_and_margin(labels, components):
                row |= {"auc_low": max(areas.mean() - margin[1], 0), "auc_high": min(areas.mean() + margin[1], 1)}
        lost = None
        if failed and components is None:
            lost = "the LLM's calls failed"
        rows.append(row | {"reason": result.reason or lost})
    figures = ["auc", "auc_low", "auc_high", "auc_sd"]
    table = pd.DataFrame(rows, columns=["scorer", "labels", "labels_used", "n", *figures, "draws", "failed", "reason"])
    return table.astype(dict.fromkeys(figures, float))


def _lead(labels: Labels, first: CurvePoint | None, second: CurvePoint | None) -> tuple[float, float] | None:
    """The first point's mean lead in AUC, and its margin for both the draws and the test rows."""
    ahead, behind = _placements(labels, first), _placements(labels, second)
    if ahead is None or behind is None or len({len(ahead), len(behind)} - {1}) > 1:
        return None
    return _mean_and_margin(labels, ahead - behind)


def _mean_and_margin(labels: Labels, components: np.ndarray) -> tuple[float, float] | None:
    """Of placements with a row for each draw, on the test rows that every draw scored."""
    whole = ~np.isnan(components).any(axis=0)
    labels = labels.where(whole)
    if not labels.has_both_outcomes:
        return None
    components = components[:, whole]
    by_draw = np.array([area_of(labels.outcomes, own, labels.weights) for own in components])
    draw_error = 0.0
    if len(by_draw) > 1:
        draw_error = by_draw.std(ddof=1) / np.sqrt(len(by_draw))
    row_error = standard_error(labels.outcomes, components.mean(axis=0), labels.weights)
    return float(by_draw.mean()), Z_95 * float(np.hypot(draw_error, row_error))


def llm_notes(study: StoredStudy[CurveSettings]) -> list[Message]:
    """Says so if the LLM saw fewer labels than some budgets allow, or fewer test rows than the others."""
    if not study.settings.asks_about_applicants:
        return []
    notes, largest = [], budgets(study.loans, study.settings)[-1]
    if (used := labels_used(study.settings, study.llm_name, largest)) != largest:
        notes.append(Message("llm-fewer-labels", labels=used))
    if (tested := len(study.llm_rows)) < len(study.loans.test):
        notes.append(Message("curve-on-llm-rows", n=tested))
    return notes


def crossovers(study: StoredStudy[CurveSettings]) -> list[Message]:
    """The ML scorer that ends best, against each scorer that needs no labels."""
    table = curve_table(study).dropna(subset="auc")
    learners = _learners(table)
    names = without_yardsticks(table)["scorer"].unique()
    rivals = [name for name in names if not tags_of(name).needs_labels]
    return [_crossover(study, learners[0], rival) for rival in (rivals or learners[1:]) if learners]


def llm_crossover(study: StoredStudy[CurveSettings]) -> Message | None:
    """The ML scorer that ends best, against the LLM. None if the curve has no ML scorer."""
    learners = _learners(curve_table(study).dropna(subset="auc"))
    if not learners:
        return None
    return paragraph([_crossover(study, learners[0], study.llm_name), *llm_notes(study)])


def _learners(table: pd.DataFrame) -> list[str]:
    """The ML scorers, the best at the largest budget first."""
    last = table[table["labels"] == table["labels"].max()].sort_values("auc", ascending=False)
    return [name for name in last["scorer"] if tags_of(name).needs_labels]


def _crossover(study: StoredStudy[CurveSettings], learner: str, rival: str) -> Message:
    leads = {}
    for budget in budgets(study.loans, study.settings):
        if lead := _lead(study.test_labels, stored_point(study, learner, budget), stored_point(study, rival, budget)):
            leads[budget] = lead
    names = {"learner": in_sentence(learner), "rival": in_sentence(rival)}
    if not leads:
        return Message("no-shared-budget", **names)
    behind = [budget for budget, (gap, _) in leads.items() if gap <= 0]
    ahead = [budget for budget in leads if budget > max(behind, default=-1)]
    if clear := [budget for budget in ahead if leads[budget][0] > leads[budget][1]]:
        if clear[0] == ahead[0]:
            return Message("overtakes", labels=ahead[0], **names)
        return Message("overtakes-slowly", labels=ahead[0], clearly=clear[0], **names)
    if trailing := [budget for budget, (gap, margin) in leads.items() if gap < -margin]:
        return Message("never-overtakes", labels=max(trailing), **names)
    return Message("level-at-any-budget", n=len(study.tested_rows(rival)), **names)


def curve_summary(study: StoredStudy[CurveSettings]) -> dict[str, Any]:
    """The curve's own part of its JSON summary."""
    points = records(curve_table(study))
    for point in points:
        ends = [point.pop("auc_low"), point.pop("auc_high")]
        point["auc_ci"] = None if pd.isna(ends).any() else ends
    warnings = sampling_notes(study) + llm_notes(study)
    return {"verdict": paragraph(crossovers(study)), "curve": points, "warnings": warnings}
