"""Some test rows scored again, with the names and gendered words of their texts swapped."""

from functools import cached_property, partial

import numpy as np
import pandas as pd

from creditbench.estimators.registry import SCORERS, tags_of
from creditbench.explain.gendered_words import swap_gender
from creditbench.llm.questions import Question
from creditbench.models.answering import Answering
from creditbench.portfolio.audit.texts.findings import texts_behind
from creditbench.portfolio.questions import as_answers
from creditbench.portfolio.split import Rows
from creditbench.portfolio.values.answers import CALL_FAILED
from creditbench.portfolio.values.free_text import clean_text
from creditbench.studies.fitting import current_llm
from creditbench.studies.models import stored_scorer
from creditbench.studies.payloads import TextSwap
from creditbench.studies.settings import RunSettings
from creditbench.studies.study import PlannedStudy, StoredStudy
from creditbench.studies.tasks import Task
from creditbench.studies.text_sources import text_sources

_MOST_ROWS, _MOST_ROWS_FOR_AN_LLM, _MOST_ROWS_SEARCHED = 300, 24, 3_000
_STAGE = "Swapping gendered words"


def tasks(study: PlannedStudy[RunSettings]) -> list[Task]:
    """If the run reads a text, a task for each scorer whose result is not stored whole."""
    if not texts_behind(study.described_columns):
        return []
    found = []
    for name in study.settings.fitted_scorers:
        if not tags_of(name).is_yardstick and not (swap := _Swap(study, name)).is_stored:
            llm = study.settings.llm if swap.calls_an_llm else None
            found.append(Task(f"{_STAGE} for {SCORERS[name].title}", partial(_score, name=name), llm, swap.questions))
    return found


class _Swap:
    """The test rows that one scorer is given again, and their changed texts."""

    def __init__(self, study: PlannedStudy[RunSettings], name: str) -> None:
        self._study, self._name = study, name
        self._asked = {column.name: column.question for column in study.described_columns if column.question}
        self.calls_an_llm = bool(self._asked) or tags_of(name).asks_about_applicants

    @property
    def is_stored(self) -> bool:
        stored = self._study.read(f"text-swap/{self._name}", TextSwap)
        if stored is None or not stored.columns or not self.calls_an_llm:
            return stored is not None
        return np.array_equal(stored.rows, self.texts.index) and not np.isnan(stored.after).any()

    @cached_property
    def texts(self) -> pd.DataFrame:
        """The swapped texts of a random sample of the rows in which anything changes, by row number."""
        study = self._study
        most = max(_MOST_ROWS_FOR_AN_LLM, study.settings.probe_rows) if self.calls_an_llm else _MOST_ROWS
        table = study.loans.portfolio.table[texts_behind(study.described_columns)]
        changed = {}
        for row, *cells in table.iloc[self._rows_to_search()].astype("str").fillna("").itertuples():
            texts = list(map(clean_text, cells))
            if (swapped := list(map(swap_gender, texts))) != texts:
                changed[row] = [text or None for text in swapped]
            if len(changed) == most:
                break
        return pd.DataFrame(list(changed.values()), pd.Index(changed, dtype=int), table.columns, dtype="str")

    def _rows_to_search(self) -> Rows:
        study = self._study
        shuffled = np.random.default_rng(study.settings.split.seed).permutation(study.loans.test)
        return shuffled[np.isin(shuffled, study.tested_rows(self._name))][:_MOST_ROWS_SEARCHED]

    def _answering(self) -> Answering:
        asked = {name: (question.words, self.texts[question.column]) for name, question in self._asked.items()}
        return Answering(self._study.session(), asked)

    def _with_texts(self) -> pd.DataFrame:
        X = self._study.loans.features(self.texts.index.to_numpy())
        scored = self._study.loans.schema.text_features
        return X.assign(**{name: texts for name, texts in self.texts.items() if name in scored})

    def questions(self) -> list[Question]:
        """For an estimate. The prompts hold the old answers, since the new ones are not known yet."""
        questions = self._answering().questions if self._asked else []
        if tags_of(self._name).asks_about_applicants and len(self.texts):
            questions += current_llm(self._study).questions(self._with_texts())
        return questions

    def applicants(self) -> pd.DataFrame:
        """The rows with their swapped texts and new answers, but for any that a failed call left unanswered."""
        X = self._with_texts()
        if not self._asked:
            return X
        cells = pd.DataFrame(self._answering().ask().cells)
        return X.assign(**{name: as_answers(own) for name, own in cells.items()})[(cells != CALL_FAILED).all(axis=1)]


def _score(study: StoredStudy[RunSettings], name: str) -> None:
    swap, columns = _Swap(study, name), text_sources(study, name)
    after = pd.Series(np.nan, swap.texts.index if columns else pd.Index([], dtype=int))
    if len(after) and len(X := swap.applicants()):
        after[X.index] = stored_scorer(study, name).predict_pd(X)
    study.save(f"text-swap/{name}", TextSwap(columns=columns, rows=after.index.to_numpy(), after=after.to_numpy()))
