"""A learning curve: every scorer at each budget of labels, on the same draws and the same test rows."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from creditbench.errors import InputError
from creditbench.estimators.base import Params, Scorer
from creditbench.estimators.registry import SCORERS, tags_of
from creditbench.llm.questions import Question
from creditbench.portfolio.sample.target import UNLABELLED
from creditbench.portfolio.split import stratified_order
from creditbench.portfolio.split_portfolio import SplitPortfolio
from creditbench.prompts.variants import needs_hints
from creditbench.studies.drafts import drafting_tasks, drafts_for
from creditbench.studies.fitting import new_scorer, training_sample
from creditbench.studies.llm_rows import drawn
from creditbench.studies.payloads import CurvePoint
from creditbench.studies.settings import CurveSettings
from creditbench.studies.study import PlannedStudy, StoredStudy
from creditbench.studies.tasks import Task

# With no labels a scorecard needs some default rate, but its ranking is the same for any.
_ANY_RATE = 0.1


def budgets(loans: SplitPortfolio, settings: CurveSettings) -> list[int]:
    """The numbers of labels, rising, and at most the training rows."""
    most = len(loans.train)
    return sorted({most if budget == "all" else min(budget, most) for budget in settings.budgets})


def draws(loans: SplitPortfolio, settings: CurveSettings, name: str, budget: int) -> int:
    """How many draws a point needs. With no labels or all, every draw is the same, but for an LLM's examples."""
    draws_examples = tags_of(name).asks_about_applicants and settings.max_shots
    varies = budget > 0 and (budget < len(loans.train) or draws_examples)
    return settings.repeats if varies else 1


def labels_used(settings: CurveSettings, name: str, budget: int) -> int:
    """The LLM sees labels only as examples, unless its hints or its choice of similar examples learn from them all."""
    prompt = settings.prompt
    has_hints = prompt.variant == "shap" or needs_hints(prompt.template or "")
    if not tags_of(name).asks_about_applicants or has_hints or (prompt.examples == "similar" and settings.max_shots):
        return budget
    return min(budget, settings.max_shots)


def _fits(study: PlannedStudy[CurveSettings], name: str, budget: int) -> Iterator[Scorer]:
    """The scorer on each draw in turn. It sees no label beyond the budget, and larger budgets extend smaller ones."""
    loans, settings = study.loans, study.settings
    rate = settings.default_rate
    if rate is None and budget < 2:
        rate = _ANY_RATE
    for draw in range(draws(loans, settings, name, budget)):
        order = stratified_order(loans.outcomes(loans.train), settings.split.seed + draw, each_first=True)
        y = np.where(np.isin(loans.reference, loans.train[order[:budget]]), loans.outcomes(loans.reference), UNLABELLED)
        sample = replace(training_sample(study, loans.reference), y=y.astype(np.int8))
        prompt = settings.prompt.replace(shots=min(budget, settings.max_shots), repeat=draw)
        params: Params = {"prompt": prompt, "default_rate": rate}
        if tags_of(name).asks_about_applicants:
            params["drafts"] = drafts_for(study, settings.llm, prompt)
        yield new_scorer(study, name, params).fit_sample(sample, only_for=loans.features(study.tested_rows(name)))


def stored_point(study: PlannedStudy[CurveSettings], name: str, budget: int) -> CurvePoint | None:
    """One scorer's result at one budget, if it is stored."""
    return study.read(f"point/{name}/{budget}", CurvePoint)


def check(loans: SplitPortfolio, settings: CurveSettings) -> None:
    """Raise if the curve cannot be drawn."""
    loans.check_labelled()
    if len(np.unique(loans.outcomes(loans.test))) < 2:
        raise InputError("A learning curve needs both outcomes among the test rows.")


def tasks(study: PlannedStudy[CurveSettings]) -> list[Task]:
    """Any drafts for the LLM, and then a task for each point that is not stored whole."""
    found = []
    sizes = budgets(study.loans, study.settings)
    if study.settings.asks_about_applicants:
        has_scores = any(stored_point(study, study.llm_name, budget) for budget in sizes)
        found += drafting_tasks(study, study.settings.llm, study.settings.prompt, has_scores)
    for name, budget in product([name for name in SCORERS if name in study.settings.scorers], sizes):
        stored = stored_point(study, name, budget)
        if stored and (np.isfinite(stored.test).sum(axis=1) == len(study.tested_rows(name))).all():
            continue
        work, questions = partial(_fit_point, name=name, budget=budget), partial(_questions, study, name, budget)
        found.append(Task("Fitting the curve's points", work, study.settings.llm_of(name), questions))
    return found


def _questions(study: PlannedStudy[CurveSettings], name: str, budget: int) -> list[Question]:
    loans = study.loans
    if not tags_of(name).asks_about_applicants:
        return new_scorer(study, name).questions(training_sample(study, loans.reference).X)
    try:
        scorers = list(_fits(study, name, budget))
    except InputError:
        return []
    return [question for scorer in scorers for question in scorer.questions(loans.features(study.llm_rows.rows))]


def _fit_point(study: StoredStudy[CurveSettings], name: str, budget: int) -> None:
    """A scorer that cannot be fitted at this budget gets a point with no draws, and the reason."""
    rows = study.tested_rows(name)
    test, reason = study.loans.features(rows), None
    try:
        pds = [scorer.predict_pd(test) for scorer in _fits(study, name, budget)]
    except InputError as error:
        pds, reason = [], str(error)
    by_draw = np.reshape(pds, (len(pds), len(rows)))
    if tags_of(name).asks_about_applicants:
        by_draw = study.llm_rows.on_test_rows(by_draw)
    study.save(f"point/{name}/{budget}", CurvePoint(test=by_draw, reason=reason, drawn=drawn(study.loans.test, rows)))
