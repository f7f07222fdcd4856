"""A run: each scorer fitted on the training rows and scored on the test rows.

Its tasks are whatever is not stored, so doing a run again resumes it, or adds what its settings now ask for.
"""

from functools import partial

import numpy as np

from creditbench.binning.plan import BinPlan
from creditbench.errors import InputError
from creditbench.estimators.registry import SCORERS, tags_of
from creditbench.estimators.tuning import Objective, out_of_fold, search
from creditbench.llm.questions import Question
from creditbench.messages import listing
from creditbench.portfolio.groups import groups_by
from creditbench.portfolio.split_portfolio import SplitPortfolio
from creditbench.studies.drafts import drafting_tasks
from creditbench.studies.fitting import new_scorer, training_sample, with_inferred
from creditbench.studies.heritage import inherited
from creditbench.studies.labels import Labels
from creditbench.studies.refused import comparison
from creditbench.studies.run_tasks import llm_scoring, probes, robustness, suspects, text_swaps, without_text
from creditbench.studies.run_tasks.saving import scorer_result
from creditbench.studies.settings import RunSettings
from creditbench.studies.study import PlannedStudy, StoredStudy
from creditbench.studies.tasks import Task

_ROWS_FOR_THE_GAP = 10_000


def check(loans: SplitPortfolio, settings: RunSettings) -> None:
    """Raise if the run cannot be done."""
    loans.check_usable()
    scored = loans.schema.feature_names
    for name in settings.factor_edits:
        if loans.schema.column(name).name not in scored:
            raise InputError(f"{name!r} is not scored, so it cannot be flipped or dropped.")
    if list(settings.factor_edits.values()).count("drop") >= len(scored):
        raise InputError("Every factor is dropped, so no scorecard is left.")
    for grouping in settings.group:
        groups_by(loans.portfolio, grouping)
    if settings.bins:
        _check_bins(loans, settings.bins)
    if loans.refused is None and (settings.reject_odds or settings.reject_method != "fuzzy"):
        raise InputError("There are no refused applicants to infer outcomes for (--rejects, --refused-when).")
    inherited(loans, settings)
    robustness.check(loans, settings)
    if loans.schema.target:
        return
    if needy := [name for name in settings.scorers if tags_of(name).needs_labels]:
        raise InputError(
            f"No target column is given (--target), and {needy[0]} needs outcomes to learn from. Without "
            "outcomes, use the scorecard and state a default rate."
        )
    if settings.default_rate is None and any(tags_of(name).starts_from_beliefs for name in settings.scorers):
        raise InputError("No target column is given (--target). Without one, state a default rate (--default-rate).")
    if settings.llm_scores_training or settings.cross_validate or settings.sensitivity:
        raise InputError("Calibration, a learned threshold and refits need a target column (--target).")


def _check_bins(loans: SplitPortfolio, plan: BinPlan) -> None:
    columns = {column.name: column for column in loans.schema.features}
    if absent := [name for name in plan.kept if name not in columns]:
        raise InputError(
            f"The bins have the factor {listing(absent)}, which is not among the scored columns here. A derived one "
            "must be derived again (--derive)."
        )
    plan.check_kinds(columns)


def tasks(study: PlannedStudy[RunSettings]) -> list[Task]:
    """The quickest results first: ML, a first stage of the LLM's scores, the scorecards, and then the rest."""
    missing = [name for name in study.settings.fitted_scorers if name != study.llm_name and name not in study.results]
    drafting, scoring = [], []
    if study.settings.asks_about_applicants:
        drafting = drafting_tasks(study, study.settings.llm, study.settings.prompt, study.llm_name in study.results)
        scoring = llm_scoring.tasks(study)
    return [
        *comparison.tasks(study),
        *(_fitting(study, name) for name in missing if not tags_of(name).needs_llm),
        *suspects.tasks(study),
        *drafting,
        *scoring[:1],
        *(_fitting(study, name) for name in missing if tags_of(name).needs_llm),
        *without_text.tasks(study),
        *scoring[1:],
        *robustness.tasks(study),
        *probes.tasks(study),
        *text_swaps.tasks(study),
    ]


def _fitting(study: PlannedStudy[RunSettings], name: str) -> Task:
    def questions() -> list[Question]:
        return new_scorer(study, name).questions(training_sample(study, study.loans.reference).X)

    work = partial(fit_scorer, name=name)
    return Task(f"Fitting {SCORERS[name].title}", work, study.settings.llm_of(name), questions)


def fit_scorer(study: StoredStudy[RunSettings], name: str) -> None:
    """Tune it if asked, fit it, score the test rows and the held-out training rows, and store all that."""
    loans, settings = study.loans, study.settings
    if tags_of(name).needs_labels:
        rows = loans.train
    else:
        rows = loans.reference
    observed, seed, tuned = training_sample(study, rows), settings.split.seed, {}
    sample = with_inferred(study, observed)
    if tags_of(name).needs_labels and (settings.tune or settings.protocol == "paper"):
        objective: Objective = "weighted_f1" if settings.protocol == "paper" else "log_loss"
        tuned = search(new_scorer(study, name), sample, objective, settings.trials, seed, study.progress)
    scorer = new_scorer(study, name, tuned).fit_sample(sample)
    training, refused, train_auc = np.full(len(rows), np.nan), None, None
    if len(loans.train):
        if study.inference:
            training, pds = study.inference.out_of_fold(scorer, observed)
            refused = comparison.Comparison.required(study).scored(pds)
        else:
            training = out_of_fold(scorer, sample, seed)
        seen = study.some_of(loans.train, _ROWS_FOR_THE_GAP)
        train_auc = Labels.of(loans, seen).auc(scorer.predict_pd(loans.features(seen))).value
    test = scorer.predict_pd(loans.features(loans.test))
    result = scorer_result(loans, settings, name, test, rows, training, refused=refused)
    result = result.replace(params=scorer.settled_numbers(), tuned=bool(tuned), train_auc=train_auc)
    result = result.replace(warnings=[*map(str, scorer.fit_warnings()), *result.warnings])
    result = result.replace(teacher_test=scorer.teacher_pds(loans.features(loans.test)))
    # A card with a parent was edited on these very loans.
    if tags_of(name).has_whole_points and settings.bins and not settings.parent and len(loans.train):
        fresh = new_scorer(study, name, {"bins": None}).fit_sample(sample)
        result = result.replace(fresh_bins_test=fresh.predict_pd(loans.features(loans.test)))
    study.save(name, result, scorer.dump())
