"""New applicants' texts, put to the LLM whose answers a model learned from."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from creditbench.errors import CancelledError, InputError, StoppedError
from creditbench.llm.session import LLMSession
from creditbench.llm.settings import LLMSettings, without_folder
from creditbench.messages import Message, paragraph
from creditbench.models.answering import Answered, Answering
from creditbench.models.applicants import (
    ApplicantFile,
    ApplicantReading,
    Conventions,
    match_names,
    read_applicants,
    record_cells,
)
from creditbench.models.inputs import InputRules
from creditbench.portfolio.audit.findings import Finding
from creditbench.portfolio.files.layout import RawTable
from creditbench.portfolio.files.reader import Source
from creditbench.portfolio.loading import open_source
from creditbench.portfolio.values.answers import TOO_LONG, Answerer
from creditbench.portfolio.values.cells import Cells
from creditbench.portfolio.values.free_text import MOST_CHARACTERS
from creditbench.store.archives.portable import KEY_VARIABLE
from creditbench.studies.models import StaleModelError
from creditbench.text.steering import only_counting_calls

if TYPE_CHECKING:
    from creditbench.workbench.model import Model

_DTYPES = ("int8", "float32", "bfloat16")


class Questioning:
    """What is to be asked for some applicants' cells. An answer that they bring stands, and needs no LLM.

    `rules` are the model's, unless a form serves several scorers of its run.
    """

    def __init__(self, model: "Model", cells: pd.DataFrame, rules: InputRules | None = None) -> None:
        self.model, self._rules = model, rules or model.credit_model.inputs
        self._file_names = match_names(self._rules, list(cells)) if self._rules.questions else {}
        self._brought: dict[str, pd.Series] = {}
        self._asked: dict[str, tuple[str, pd.Series]] = {}
        self.warnings: list[Message] = []
        for name, question in self._rules.questions.items():
            if self._file_names.keys().isdisjoint([name, question.column]):
                raise InputError(str(Message("lacks-text-and-answers", text=question.column, name=name)))
            if question.column not in self._file_names or not question.answered_by:
                continue
            brought = cells[self._file_names[name]] if name in self._file_names else pd.Series("", cells.index)
            is_open = self._values(name, brought).isna()
            written = cells[self._file_names[question.column]]
            is_too_long = is_open & (written.str.len() > MOST_CHARACTERS)
            self._brought[name] = brought.mask(is_open, "").mask(is_too_long, TOO_LONG)
            self._asked[name] = question.words, self._values(question.column, written).where(is_open & ~is_too_long)
            self._answerer: Answerer = question.answered_by

    @classmethod
    def of_record(cls, model: "Model", record: Mapping[str, Any], rules: InputRules | None = None) -> "Questioning":
        """For one applicant's values by column."""
        cells = record_cells(rules or model.credit_model.inputs, record)
        return cls(model, pd.DataFrame([cells], dtype="str"), rules)

    def _values(self, name: str, cells: pd.Series) -> pd.Series:
        return Cells(cells).read(self._rules.column(name), self._rules.spellings.get(name))[0]

    # The LLM, and consent to use it

    @cached_property
    def _runs_llm(self) -> LLMSettings | None:
        """The settings of the run that this store made the model in, if that run's LLM gave the answers."""
        model = self.model
        is_imported = model.version and "portfolio_id" not in (model.store.versions.facts(model.version) or {})
        if is_imported or not model.has_run:
            return None
        llm = LLMSettings(**model.store.runs.get(model.run).settings["llm"])
        is_the_same = (without_folder(llm.model), llm.destination) == (self._answerer.model, self._answerer.base_url)
        return llm if is_the_same else None

    @property
    def is_foreign(self) -> bool:
        """Whether a file or an archive names the LLM, and no run that this user made."""
        return self._runs_llm is None or self._runs_llm.api_key_env == KEY_VARIABLE

    @cached_property
    def session(self) -> LLMSession:
        """Its calls are stored with the run's portfolio. Without one, nothing could erase them, so none is stored."""
        model, named = self.model, self._answerer
        if llm := self._runs_llm:
            return LLMSession(llm, model.store.calls(model.store.runs.get(model.run).portfolio_id), model.progress)
        dtype = named.dtype if named.dtype in _DTYPES else "auto"
        llm = LLMSettings(model=named.model, base_url=named.base_url, dtype=dtype, api_key_env=KEY_VARIABLE)
        return LLMSession(llm, model.unstored_calls, model.progress)

    @cached_property
    def calls(self) -> int:
        """The most calls that it takes."""
        if all(texts.isna().all() for _, texts in self._asked.values()):
            return 0
        with only_counting_calls():
            return len(Answering(self.session, self._asked).questions)

    @cached_property
    def is_allowed(self) -> bool:
        """Whether the LLM may be asked. A caller that has asked the user sets it."""
        return self.model.llm_is_allowed or not self.is_foreign

    def needs_consent(self) -> bool:
        """Whether a person should be asked first."""
        return self.is_foreign or self.session.leaves_machine()

    @property
    def _texts(self) -> list[str]:
        return list(dict.fromkeys(self._rules.questions[name].column for name in self._asked))

    def disclosure(self) -> Message:
        """The calls, and where the texts go. A foreign server is not even asked whether it passes them on."""
        llm = self.session.settings
        sentences = [Message("texts-to-ask", calls=self.calls, model=llm.shown_name)]
        if llm.destination:
            where = llm.url if self.is_foreign else self.session.place()
            sentences.append(Message("texts-sent", where=where, columns=self._texts))
        if self.is_foreign:
            sentences.append(Message("llm-not-chosen"))
        return paragraph(sentences)

    # The answers

    def answers(self) -> dict[str, pd.Series]:
        """The cells of each column of answers, under the file's name for it. Some may be `DOUBTFUL`."""
        if not self.calls:
            return self._in_the_file(self._brought)
        answered = self._ask()
        if len(failed := answered.failed):
            self.warnings.append(Message("applicants-unanswered", rows=len(failed), cause=answered.first_error))
        if len(steered := answered.steered):
            self.warnings.append(Message("instructions-not-shown", rows=len(steered), row=steered[0]))
        return self._in_the_file(
            {name: own.mask(own == "", answered.for_deciding(name)) for name, own in self._brought.items()}
        )

    def _in_the_file(self, cells: dict[str, pd.Series]) -> dict[str, pd.Series]:
        return {self._file_names.get(name, name): own.astype("str") for name, own in cells.items()}

    def _ask(self) -> Answered:
        llm, names = self.session.settings, list(self._asked)
        if not self.is_allowed:
            where = llm.destination or llm.shown_name
            raise InputError(str(Message("llm-not-allowed", columns=self._texts, where=where, names=names)))
        before, now = self._answerer.revision, self.session.identity.get("revision")
        if before and now and before != now:
            raise StaleModelError(str(Message("answerer-changed", model=llm.shown_name, names=names)))
        answering = Answering(self.session, self._asked)
        try:
            return answering.ask()
        except CancelledError:
            raise
        except StoppedError as fault:
            return replace(answering.stored(), first_error=str(fault))

    def answered(self, record: Mapping[str, Any]) -> dict[str, Any]:
        """The record that it was made `of_record`, with the answers."""
        return {**record, **{name: own.iloc[0] or None for name, own in self.answers().items()}}

    def read(self, name: str, raw: RawTable, stated: Conventions) -> ApplicantFile:
        """Read the file that it was made for, with the answers among its columns."""

        def with_cells(cells: dict[str, pd.Series]) -> ApplicantFile:
            table = raw.cells.copy(deep=False)
            for column, own in cells.items():
                table[column] = own
            return read_applicants(self._rules, name, RawTable(table, raw.layout), stated)

        if self.calls:
            # A file that cannot be read is refused before any of it is sent.
            with_cells(self._in_the_file(self._brought))
        file = with_cells(self.answers())
        schema = file.portfolio.schema
        schema = schema.replace(findings=[*schema.findings, *map(Finding.of, self.warnings)])
        added = tuple(column for column in self._asked if column not in self._file_names)
        return replace(file, portfolio=replace(file.portfolio, schema=schema), added=added)


Consent = Callable[[Questioning], object]
"""Is called before any text is sent. It may ask the user, and set `is_allowed`."""


def load_with_answers(
    model: "Model", source: Source, reading: ApplicantReading, consent: Consent | None = None
) -> ApplicantFile:
    """Read applicants from a path, bytes or a data frame, and have the model's questions about their texts answered."""
    rules = model.credit_model.inputs
    name, raw, _ = open_source(source, reading, [*rules.asked_names, *rules.questioned_texts])
    questioning = Questioning(model, raw.cells)
    if consent and questioning.calls:
        consent(questioning)
    return questioning.read(name, raw, Conventions(decimal=reading.decimal, date_order=reading.date_order))
