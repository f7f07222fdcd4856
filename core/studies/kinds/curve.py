"""A learning curve: every scorer at each budget of labels, on the same draws and the same test rows."""

from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from creditbench.errors import InputError
from creditbench.estimators.base import Scorer
from creditbench.estimators.registry import BASELINES, MACHINE_LEARNING, SCORERS
from creditbench.llm.questions import Question
from creditbench.messages import Message
from creditbench.metrics.estimate import Z_95, Floats
from creditbench.metrics.ranking import placements, standard_error
from creditbench.portfolio.book import Book
from creditbench.portfolio.sample.target import UNLABELLED
from creditbench.portfolio.split import stratified_order
from creditbench.store.runs import Result
from creditbench.studies.fitting import new_scorer, training_sample
from creditbench.studies.results.wording import in_sentence
from creditbench.studies.settings import CurveSettings
from creditbench.studies.study import Bench, Study
from creditbench.studies.tasks import LLMCalls, Task

# With no labels a scorecard needs some default rate, but its ranking is the same for any.
_ANY_RATE = 0.1


def budgets(bench: Bench) -> list[int]:
    most = len(bench.book.train)
    return sorted({most if budget == "all" else min(budget, most) for budget in bench.settings.budgets})


def _draws(bench: Bench, name: str, budget: int) -> int:
    """With no labels or with all of them every draw is the same, except for an LLM's examples."""
    varies = budget > 0 and (budget < len(bench.book.train) or (name == "llm" and bench.settings.max_shots))
    return bench.settings.repeats if varies else 1


def _fit(bench: Bench, name: str, budget: int, draw: int) -> Scorer:
    """The scorer sees no label beyond the budget, for any purpose. Larger budgets extend smaller ones."""
    book, settings = bench.book, bench.settings
    drawn = book.train[
        stratified_order(book.outcomes(book.train), settings.split.seed + draw, each_first=True)[:budget]
    ]
    y = np.where(np.isin(book.reference, drawn), book.outcomes(book.reference), UNLABELLED)
    prompt = settings.prompt.replace(shots=min(budget, settings.max_shots), repeat=draw)
    rate = settings.default_rate
    if rate is None and budget < 2:
        rate = _ANY_RATE
    sample = replace(training_sample(bench, book.reference), y=y.astype(np.int8))
    return new_scorer(bench, name, {"prompt": prompt, "default_rate": rate}).fit_sample(sample)


def check(book: Book, settings: CurveSettings) -> None:
    book.check_labelled()
    if len(np.unique(book.outcomes(book.test))) < 2:
        raise InputError("A learning curve needs both outcomes among the test rows.")


def tasks(bench: Bench) -> list[Task]:
    """One for each point that is not stored whole."""
    found = []
    for name, budget in product([name for name in SCORERS if name in bench.settings.scorers], budgets(bench)):
        stored = bench.results.get(f"point/{name}/{budget}")
        if stored and not np.isnan(stored.arrays["test"]).any():
            continue
        calls = LLMCalls(bench.settings.llm, partial(_questions, bench, name, budget))
        work = partial(_fit_point, name=name, budget=budget)
        found.append(Task("Fitting the curve's points", work, calls if SCORERS[name].uses_llm else None))
    return found


def _questions(bench: Bench, name: str, budget: int) -> list[Question]:
    book = bench.book
    if name != "llm":
        return new_scorer(bench, name).questions(training_sample(bench, book.reference).X)
    try:
        scorers = [_fit(bench, name, budget, draw) for draw in range(_draws(bench, name, budget))]
    except InputError:
        return []
    return [question for scorer in scorers for question in scorer.questions(book.features(book.test))]


def _fit_point(study: Study, name: str, budget: int) -> None:
    """A scorer that cannot be fitted at this budget gets a point with no draws, and the reason."""
    test, reason = study.book.features(study.book.test), None
    try:
        pds = [_fit(study, name, budget, draw).predict_pd(test) for draw in range(_draws(study, name, budget))]
    except InputError as error:
        pds, reason = [], str(error)
    study.save(f"point/{name}/{budget}", Result({"test": np.reshape(pds, (len(pds), len(test)))}, {"reason": reason}))


def test_scores(study: Study) -> dict[str, Floats]:
    """The test rows' PDs from each fit, under a name such as `logistic, 20 labels, draw 1`."""
    scores = {}
    for name, budget in product(study.settings.scorers, budgets(study)):
        if result := study.results.get(f"point/{name}/{budget}"):
            for draw, pds in enumerate(result.arrays["test"], 1):
                scores[f"{name}, {budget} labels, draw {draw}"] = pds
    return scores


def _placements(study: Study, name: str, budget: int) -> np.ndarray | None:
    """A row for each draw; NaN for a test row that a draw did not score."""
    result, y = study.results.get(f"point/{name}/{budget}"), study.book.outcomes(study.book.test)
    rows = []
    for pds in result.arrays["test"] if result else []:
        if len(np.unique(y[scored := ~np.isnan(pds)])) == 2:
            rows.append(np.full(len(y), np.nan))
            rows[-1][scored] = placements(y[scored], pds[scored])
    return np.array(rows) if rows else None


def curve_table(study: Study) -> pd.DataFrame:
    bad = study.book.outcomes(study.book.test) == 1
    rows = []
    for name, budget in product(study.settings.scorers, budgets(study)):
        if not (result := study.results.get(f"point/{name}/{budget}")):
            continue
        failed = int(np.isnan(result.arrays["test"]).sum())
        row: dict[str, Any] = {"scorer": name, "labels": budget, "draws": 0, "failed": failed}
        if (components := _placements(study, name, budget)) is not None:
            areas = np.nanmean(components[:, bad], axis=1)
            all_draws_alike = _draws(study, name, budget) < study.settings.repeats
            spread = areas.std(ddof=1) if len(areas) > 1 else 0.0 if all_draws_alike else None
            row |= {"auc": areas.mean(), "auc_sd": spread, "draws": len(areas)}
            if margin := _mean_and_margin(study, components):
                row |= {"auc_low": max(areas.mean() - margin[1], 0), "auc_high": min(areas.mean() + margin[1], 1)}
        lost = "the LLM's calls failed" if failed and components is None else None
        rows.append(row | {"reason": result.facts["reason"] or lost})
    figures = ["auc", "auc_low", "auc_high", "auc_sd"]
    table = pd.DataFrame(rows, columns=["scorer", "labels", *figures, "draws", "failed", "reason"])
    return table.astype(dict.fromkeys(figures, float))


def _lead(study: Study, first: str, second: str, budget: int) -> tuple[float, float] | None:
    """The first scorer's mean lead in AUC, and its margin for both the draws and the test rows."""
    ahead, behind = _placements(study, first, budget), _placements(study, second, budget)
    if ahead is None or behind is None or len({len(ahead), len(behind)} - {1}) > 1:
        return None
    return _mean_and_margin(study, ahead - behind)


def _mean_and_margin(study: Study, components: np.ndarray) -> tuple[float, float] | None:
    """Of placements with a row for each draw, on the test rows that every draw scored."""
    whole = ~np.isnan(components).any(axis=0)
    y, components = study.book.outcomes(study.book.test)[whole], components[:, whole]
    if len(np.unique(y)) < 2:
        return None
    by_draw = components[:, y == 1].mean(axis=1)
    draw_error = by_draw.std(ddof=1) / np.sqrt(len(by_draw)) if len(by_draw) > 1 else 0.0
    return float(by_draw.mean()), Z_95 * float(np.hypot(draw_error, standard_error(y, components.mean(axis=0))))


def crossovers(study: Study) -> list[Message]:
    """The ML scorer that ends best, against each scorer that needs no labels."""
    table = curve_table(study).dropna(subset="auc")
    learners = _learners(table)
    rivals = [name for name in table["scorer"].unique() if name not in (*MACHINE_LEARNING, *BASELINES)]
    return [_crossover(study, learners[0], rival) for rival in (rivals or learners[1:]) if learners]


def crossover_with(study: Study, rival: str) -> Message | None:
    """The ML scorer that ends best, against one rival. None if the curve has no ML scorer."""
    learners = _learners(curve_table(study).dropna(subset="auc"))
    return _crossover(study, learners[0], rival) if learners else None


def _learners(table: pd.DataFrame) -> list[str]:
    """The ML scorers, the best at the largest budget first."""
    last = table[table["labels"] == table["labels"].max()].sort_values("auc", ascending=False)
    return [name for name in last["scorer"] if name in MACHINE_LEARNING]


def _crossover(study: Study, learner: str, rival: str) -> Message:
    leads = {budget: lead for budget in budgets(study) if (lead := _lead(study, learner, rival, budget))}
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
    return Message("level-at-any-budget", n=len(study.book.test), **names)
