"""A study's scorers, set up from its settings."""

from dataclasses import replace

import numpy as np
import pandas as pd

from creditbench.estimators.base import Params, Scorer
from creditbench.estimators.llm import LLMScorer
from creditbench.estimators.registry import SCORERS, settings_taken_by
from creditbench.llm.settings import LLMSettings
from creditbench.portfolio.groups import groups_by, protected_groupings, sex_column
from creditbench.portfolio.portfolio import Portfolio
from creditbench.portfolio.sample.sample import Sample
from creditbench.portfolio.split import Rows
from creditbench.prompts.settings import PromptSettings
from creditbench.studies.drafts import drafts_for
from creditbench.studies.settings import RunSettings
from creditbench.studies.study import PlannedStudy


def new_scorer(study: PlannedStudy, name: str, params: Params | None = None) -> Scorer:
    """An unfitted scorer. It is given whichever of the study's settings its constructor names, and then `params`."""
    schema, settings = study.loans.schema, study.settings
    offered: Params = {
        "random_state": settings.split.seed,
        "class_weight": settings.class_weight,
        "llm": study.session(),
        "prompt": settings.prompt,
        "dictionary": {column.name: column for column in schema.columns},
        "text": tuple(name for name in schema.text_features if name in study.columns),
        "target_means": schema.meaning,
        "guidance": schema.setup.guidance,
        "default_rate": settings.default_rate,
        "flip": [schema.column(column).name for column in settings.edited("flip")],
    }
    if isinstance(settings, RunSettings):
        offered |= {"scaling": settings.scaling, "teacher": settings.teacher, "bins": settings.bins}
    offered |= params or {}
    taken = settings_taken_by(name)
    return SCORERS[name](**{key: value for key, value in offered.items() if key in taken})


def training_sample(study: PlannedStudy, rows: Rows, columns: list[str] | None = None) -> Sample:
    """These rows with the study's scored columns, unless others are named."""
    sample = study.loans.sample(rows, columns or study.columns)
    return replace(sample, example_groups=_example_groups(study.loans.portfolio, study.settings.prompt))


def with_inferred(study: PlannedStudy, loans: Sample) -> Sample:
    """What a scorer learns from: these loans, and any refused applicants with their inferred outcomes."""
    return study.inference.added_to(loans) if study.inference else loans


def _example_groups(portfolio: Portfolio, prompt: PromptSettings) -> pd.Series | None:
    if prompt.examples != "balanced":
        return None
    if prompt.balance_by:
        return groups_by(portfolio, prompt.balance_by)
    if (sex := sex_column(portfolio)) is None:
        return None
    return groups_by(portfolio, next(name for name in protected_groupings(portfolio) if name.startswith(sex)))


def new_llm(study: PlannedStudy, llm: LLMSettings | None = None) -> LLMScorer:
    """An unfitted LLM scorer, with the study's model unless another is given."""
    scorer = new_scorer(study, study.llm_name, {"llm": study.session(llm)})
    assert isinstance(scorer, LLMScorer)
    return scorer


def fit_llm(
    study: PlannedStudy,
    prompt: PromptSettings | None = None,
    llm: LLMSettings | None = None,
    columns: list[str] | None = None,
) -> LLMScorer:
    """An LLM scorer whose prompt has learned from all training rows but the validation rows."""
    sample = training_sample(study, np.setdiff1d(study.loans.reference, study.loans.partition.validation), columns)
    prompt = prompt or study.settings.prompt
    drafts = drafts_for(study, llm or study.settings.llm, prompt)
    # Hints name columns by their labels, so other drafts need other hints.
    subject = (*sample.X, *(drafts.get(name, "") for name in sample.X))
    scorer = new_llm(study, llm).set_params(prompt=prompt, drafts=drafts, hints=study.hints.get(subject))
    study.hints[subject] = scorer.fit_sample(sample).hints_
    return scorer


def current_llm(study: PlannedStudy) -> LLMScorer:
    """A run's LLM scorer: the stored one, whose wording never changes, or else a new one."""
    if stored := study.stored_state(study.llm_name):
        return new_llm(study).load(stored)
    return fit_llm(study)
