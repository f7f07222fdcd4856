"""An ablation: a grid of prompts and models, all on the same applicants."""

from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from creditbench.errors import InputError, StoppedError
from creditbench.estimators.base import State
from creditbench.estimators.llm import Answers, LLMScorer
from creditbench.estimators.registry import LLM, SCORERS, tags_of
from creditbench.llm.questions import Question
from creditbench.llm.settings import LLMSettings
from creditbench.metrics.estimate import Floats
from creditbench.metrics.stability import soft_vote
from creditbench.portfolio.groups import groups_by
from creditbench.portfolio.split import Rows
from creditbench.portfolio.split_portfolio import SplitPortfolio
from creditbench.prompts.settings import PromptSettings
from creditbench.studies.centring import centring_map, centring_rows
from creditbench.studies.drafts import drafting_tasks
from creditbench.studies.fitting import fit_llm, new_llm, new_scorer, training_sample
from creditbench.studies.llm_rows import drawn
from creditbench.studies.payloads import CellResult, PlainScores
from creditbench.studies.settings import AblationSettings, RunSettings
from creditbench.studies.study import PlannedStudy, StoredStudy
from creditbench.studies.tasks import Task

FACTORS = ("model", "serialization", "prompt", "shots", "paraphrase")
_STAGE = "Scoring the grid"


@dataclass(frozen=True)
class Cell:
    """One model with one prompt."""

    llm: LLMSettings
    prompt: PromptSettings

    @property
    def levels(self) -> dict[str, str | int]:
        """Its level of each factor."""
        prompt = self.prompt
        values = (self.llm.model, prompt.serialization, prompt.variant, prompt.shots, prompt.paraphrase)
        return dict(zip(FACTORS, values, strict=True))

    @property
    def key(self) -> str:
        """What its result is stored under."""
        return "/".join(["cell", *map(str, self.levels.values())])

    def repeats(self, asked: int) -> int:
        """Repeats differ in the examples that are drawn, so without a draw there is one."""
        if self.prompt.shots and self.prompt.examples != "similar":
            return asked
        return 1

    def vote(self, repeats: Floats) -> Floats:
        """The cell's PDs, from a row of PDs for each repeat."""
        return soft_vote(repeats, self.prompt.is_centred)

    def scorers(self, study: PlannedStudy[AblationSettings]) -> list[LLMScorer]:
        """A scorer for each repeat. A repeat that has been scored keeps the prompt that it was scored with."""
        stored = (study.stored_state(self.key) or {}).get("repeats", [])
        count = self.repeats(study.settings.repeats)
        kept = [new_llm(study, self.llm).load(state) for state in stored[:count]]
        return kept + [fit_llm(study, self.prompt.replace(repeat=n), self.llm) for n in range(len(kept), count)]


def cells(settings: AblationSettings) -> list[Cell]:
    """Every combination of the grid's levels."""
    grid = product(settings.models, settings.serializations, settings.prompts, settings.shots, settings.paraphrases)
    return [
        Cell(
            llm,
            settings.prompt.replace(
                serialization=form,
                variant=variant,
                template=settings.templates.get(variant),
                shots=shots,
                paraphrase=wording,
            ),
        )
        for llm, form, variant, shots, wording in grid
    ]


def validation_rows(study: PlannedStudy[AblationSettings]) -> Rows:
    """As many of the partition's validation rows as the settings ask for."""
    return study.some_of(study.loans.partition.validation, study.settings.validation_rows or len(study.llm_rows))


def check(loans: SplitPortfolio, settings: AblationSettings) -> None:
    """Raise if the ablation cannot be done."""
    loans.check_labelled()
    if settings.group:
        groups_by(loans.portfolio, settings.group)
    if any(tags_of(name).needs_llm for name in settings.scorers):
        raise InputError("Beside the cells of an ablation stand ML scorers and baselines only.")


def _applicants(study: PlannedStudy[AblationSettings], cell: Cell) -> pd.DataFrame:
    """The LLM's test rows, the validation rows, and any rows for centring the cell's PDs."""
    rows = [study.llm_rows.rows, validation_rows(study), centring_rows(study, cell.prompt)]
    return study.loans.features(np.concatenate(rows))


def tasks(study: PlannedStudy[AblationSettings]) -> list[Task]:
    """The scorers beside the grid, any drafts, a check of every prompt's length, and then each unfinished cell."""
    beside = [name for name in study.settings.scorers if name not in study.results]
    missing = [cell for cell in cells(study.settings) if not _is_done(study, cell)]
    sizes = [cell.repeats(study.settings.repeats) * len(_applicants(study, cell)) for cell in missing]
    found = [Task(f"Fitting {SCORERS[name].title}", partial(_fit_beside, name=name)) for name in beside]
    found += _drafting(study)
    found.append(Task("Checking the prompts", partial(_check_lengths, missing=missing)))
    for index, cell in enumerate(missing):
        work = partial(_score, cell=cell, done=sum(sizes[:index]), whole=sum(sizes))
        found.append(Task("Preparing a cell", work, cell.llm, partial(_questions, study, cell)))
    return [*found, Task("Finishing", _require_a_score)]


def _drafting(study: PlannedStudy[AblationSettings]) -> list[Task]:
    found = []
    for llm in study.settings.models:
        if in_words := [cell for cell in cells(study.settings) if cell.llm == llm and cell.prompt.is_centred]:
            has_scores = any(cell.key in study.results for cell in in_words)
            found += drafting_tasks(study, llm, in_words[0].prompt, has_scores)
    return found


def _questions(study: PlannedStudy[AblationSettings], cell: Cell) -> list[Question]:
    return [question for scorer in cell.scorers(study) for question in scorer.questions(_applicants(study, cell))]


def _fit_beside(study: StoredStudy[AblationSettings], name: str) -> None:
    loans = study.loans
    scorer = new_scorer(study, name).fit_sample(training_sample(study, loans.train))
    study.save(name, PlainScores(test=scorer.predict_pd(loans.features(loans.test))))


def _check_lengths(study: StoredStudy[AblationSettings], missing: list[Cell]) -> None:
    for cell in missing:
        longest = max(_questions(study, cell), key=lambda question: len(repr(question.messages)))
        study.session(cell.llm).check_unasked([longest])


def _score(study: StoredStudy[AblationSettings], cell: Cell, done: int, whole: int) -> None:
    """`done` and `whole` count applicants over the whole grid, for its progress."""
    X, scorers, answers = _applicants(study, cell), cell.scorers(study), []
    for repeat, scorer in enumerate(scorers):
        with study.progress.part_of(_STAGE, done + repeat * len(X), len(X), whole):
            answers.append(scorer.answers(X, _STAGE))
    _save(study, cell, answers, {"repeats": [scorer.dump() for scorer in scorers]})


def _require_a_score(study: StoredStudy[AblationSettings]) -> None:
    if all(np.isnan(CellResult.of(study.results[cell.key]).test).all() for cell in cells(study.settings)):
        raise StoppedError(f"Every LLM call failed: {next(iter(study.llms.usage.errors), '')}. Resume to try again.")


def _is_done(study: PlannedStudy[AblationSettings], cell: Cell) -> bool:
    if not (result := study.read(cell.key, CellResult)):
        return False
    has_all_repeats = len(result.test) == cell.repeats(study.settings.repeats)
    return has_all_repeats and result.asked == len(study.llm_rows) and not result.totals.failed


def _centred(study: StoredStudy[AblationSettings], cell: Cell, raw_pds: Floats) -> Floats:
    """Each repeat's PDs of the test and validation rows, centred as a run with this prompt would centre their vote."""
    rows = centring_rows(study, cell.prompt)
    if not len(rows):
        return raw_pds
    scored, for_centring = raw_pds[:, : -len(rows)], raw_pds[:, -len(rows) :]
    centring = centring_map(study, cell.prompt, rows, cell.vote(for_centring))
    if centring:
        return centring.apply(scored)
    return np.full(scored.shape, np.nan)


def _save(study: StoredStudy[AblationSettings], cell: Cell, repeats: list[Answers], prompts: State) -> None:
    tested = study.llm_rows.rows
    size = len(tested)
    pds = _centred(study, cell, np.array([answers.pds for answers in repeats]))
    result = CellResult(
        test=study.llm_rows.on_test_rows(pds[:, :size]),
        drawn=drawn(study.loans.test, tested),
        validation=pds[:, size:],
        validation_rows=validation_rows(study),
        totals=Answers([own for answers in repeats for own in answers.replies], cell.prompt).totals,
        rationales=[[own[0].text for own in answers.replies[:size]] for answers in repeats],
    )
    study.save(cell.key, result, prompts)


def as_run(settings: AblationSettings, cell: Cell) -> RunSettings:
    """The cell beside the ML scorers, on the same split, so that its test calls come from the cache."""
    scorers = [name for name in settings.scorers if tags_of(name).needs_labels]
    return RunSettings(
        split=settings.split,
        llm=cell.llm,
        prompt=cell.prompt.replace(draws=cell.repeats(settings.repeats)),
        default_rate=settings.default_rate,
        llm_rows=settings.llm_rows,
        scorers=[*scorers, LLM],
    )
