"""An ablation: a grid of prompts and models, all on the same applicants."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from creditbench.errors import InputError, StoppedError
from creditbench.llm.questions import Question
from creditbench.llm.settings import LLMSettings
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.book import Book
from creditbench.portfolio.groups import groups_by
from creditbench.portfolio.split import Rows
from creditbench.prompts.settings import PromptSettings
from creditbench.scorers.llm import Answers, LLMScorer
from creditbench.scorers.registry import SCORERS
from creditbench.store.runs import Result
from creditbench.studies.settings import AblationSettings, RunSettings
from creditbench.studies.study import Bench, Study

FACTORS = ("model", "serialization", "prompt", "shots", "paraphrase")
_STAGE = "Scoring the grid"


@dataclass(frozen=True)
class Cell:
    llm: LLMSettings
    prompt: PromptSettings

    @property
    def levels(self) -> dict[str, str | int]:
        prompt = self.prompt
        values = (self.llm.model, prompt.serialization, prompt.variant, prompt.shots, prompt.paraphrase)
        return dict(zip(FACTORS, values, strict=True))

    @property
    def key(self) -> str:
        return "/".join(["cell", *map(str, self.levels.values())])

    def repeats(self, asked: int) -> int:
        """Repeats differ in the examples that are drawn, so without a draw there is one."""
        return asked if self.prompt.shots and self.prompt.examples != "similar" else 1

    def scorers(self, bench: Bench) -> list[LLMScorer]:
        repeats = range(self.repeats(bench.settings.repeats))
        return [bench.fit_llm(self.prompt.replace(repeat=repeat), self.llm) for repeat in repeats]


def cells(settings: AblationSettings) -> list[Cell]:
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


def validation_rows(bench: Bench) -> Rows:
    """As many of the partition's validation rows as the settings ask for."""
    return bench.sample(bench.book.partition.validation, bench.settings.validation_rows or len(bench.book.test))


def check(book: Book, settings: AblationSettings) -> None:
    book.check_labelled()
    if settings.group:
        groups_by(book.portfolio, settings.group)
    if any(SCORERS[name].uses_llm for name in settings.scorers):
        raise InputError("Beside the cells of an ablation stand ML scorers and baselines only.")


def _applicants(bench: Bench, cell: Cell) -> pd.DataFrame:
    """The test rows, the validation rows, and any rows for centring the cell's PDs."""
    rows = [bench.book.test, validation_rows(bench), bench.centring_rows(cell.prompt)]
    return bench.book.features(np.concatenate(rows))


def questions(bench: Bench) -> Iterator[tuple[LLMSettings, list[Question]]]:
    for cell in cells(bench.settings):
        X = _applicants(bench, cell)
        yield cell.llm, [question for scorer in cell.scorers(bench) for question in scorer.questions(X)]


def perform(study: Study) -> None:
    book, settings = study.book, study.settings
    for name in settings.scorers:
        if name not in study.results:
            scorer = SCORERS[name](study.context).fit(book.features(book.train), book.outcomes(book.train))
            study.save(name, Result({"test": scorer.predict_pd(book.features(book.test))}))
    missing = [cell for cell in cells(settings) if not _is_done(study, cell)]
    grid = [(cell, cell.scorers(study), _applicants(study, cell)) for cell in missing]
    for cell, scorers, X in grid:
        longest = (max(scorer.questions(X), key=lambda q: len(repr(q.messages))) for scorer in scorers)
        study.session(cell.llm).check_unasked(list(longest))
    done, total = 0, sum(len(scorers) * len(X) for _, scorers, X in grid)
    for cell, scorers, X in grid:
        answers = []
        for scorer in scorers:
            with study.part_of(_STAGE, done, len(X), total):
                answers.append(scorer.answers(X, _STAGE))
            done += len(X)
        _save(study, cell, answers)
    if all(np.isnan(study.results[cell.key].arrays["test"]).all() for cell in cells(settings)):
        raise StoppedError(f"Every LLM call failed: {next(iter(study.usage.errors), '')}. Resume to try again.")


def _is_done(study: Study, cell: Cell) -> bool:
    result = study.results.get(cell.key)
    has_all_repeats = result is not None and len(result.arrays["test"]) == cell.repeats(study.settings.repeats)
    return has_all_repeats and not study.results[cell.key].facts["totals"]["failed"]


def _centred(study: Study, cell: Cell, raw_pds: Floats) -> Floats:
    """The PDs of the test and validation rows, as a run with this prompt would show them."""
    rows = study.centring_rows(cell.prompt)
    if not len(rows):
        return raw_pds
    scored, for_centring = np.split(raw_pds, [len(raw_pds) - len(rows)])
    centring = study.centring(cell.prompt, rows, for_centring)
    return centring.apply(scored) if centring else np.full(len(scored), np.nan)


def _save(study: Study, cell: Cell, repeats: list[Answers]) -> None:
    size = len(study.book.test)
    pds = np.array([_centred(study, cell, answers.pds) for answers in repeats])
    facts = {
        "totals": Answers([own for answers in repeats for own in answers.replies]).totals,
        "rationales": [[own[0].text for own in answers.replies[:size]] for answers in repeats],
    }
    arrays = {"test": pds[:, :size], "validation": pds[:, size:], "validation_rows": validation_rows(study)}
    study.save(cell.key, Result(arrays, facts))


def as_run(settings: AblationSettings, cell: Cell) -> RunSettings:
    """The cell beside the ML scorers, on the same split, so that its test calls come from the cache."""
    scorers = [name for name in settings.scorers if SCORERS[name].needs_labels]
    return RunSettings(
        split=settings.split,
        llm=cell.llm,
        prompt=cell.prompt,
        default_rate=settings.default_rate,
        scorers=[*scorers, "llm"],
    )
