"""A run's LLM on why it scored an applicant as it did: written on request, checked, and kept."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from creditbench.errors import InputError, StoppedError
from creditbench.estimators.meanings import with_drafts
from creditbench.explain.rationales import RationaleAudit
from creditbench.llm.questions import Question
from creditbench.messages import Message, listing
from creditbench.metrics.estimate import Floats
from creditbench.portfolio.dictionary import Column
from creditbench.prompts.serializations import value_text
from creditbench.store.runs import Result
from creditbench.studies.drafts import stored_drafts
from creditbench.studies.models import check_same_llm, stored_llm
from creditbench.studies.payloads import RationaleTexts, ScorerResult
from creditbench.studies.study import StoredStudy

# The key of those that a run wrote at once. One that was asked for later has a key of its own.
WRITTEN_WITH_THE_RUN = "rationales"
_ON_REQUEST = "rationale/"


@dataclass(frozen=True)
class Rationale:
    """A rationale with the PD that it explains, and the result of checking one against the other."""

    pd: float
    text: str
    mentions: list[str]
    """The columns that it cites."""
    flags: list[Message]
    """What is wrong with it; empty if it cites the applicant's own facts and agrees with the score."""


def questions_about(study: StoredStudy, X: pd.DataFrame, raw_pds: Floats) -> list[Question]:
    """The call for each applicant's rationale. None of the PDs may be missing."""
    return stored_llm(study).rationale_questions(X, _is_risky(study, raw_pds))


def _is_risky(study: StoredStudy, raw_pds: Floats) -> np.ndarray:
    """A centred score is explained against the average applicant. Any other is the model's own yes or no."""
    if not study.settings.prompt.is_centred or study.default_rate is None:
        return raw_pds >= 0.5
    return _shown(study.llm_result(), raw_pds) >= study.default_rate


def _shown(llm: ScorerResult, raw_pds: Floats) -> Floats:
    """The PDs after any centring or calibration."""
    if llm.calibrator:
        return llm.calibrator.apply(raw_pds)
    return raw_pds


def stream(study: StoredStudy, applicant: pd.DataFrame, raw_pd: float, write: bool) -> Iterator[str]:
    """The stored rationale; or with `write` a new one, again each time that it grows."""
    (question,) = questions_about(study, applicant, np.array([raw_pd]))
    if reply := study.session().stored([question], may_connect=write or not study.settings.llm.is_remote)[0]:
        yield reply.text or ""
    elif write:
        check_same_llm(study)
        yield from study.session().stream(question)


def checked(study: StoredStudy, X: pd.DataFrame, raw_pds: Floats, texts: list[str]) -> list[Rationale]:
    """Each text beside its applicant's record and score."""
    columns = with_drafts(study.loans.schema.features, stored_drafts(study))
    audit, prompt = RationaleAudit(columns), stored_llm(study).prompt_
    found = []
    for text, (_, record), raw, shown, is_risky in zip(
        texts, X.iterrows(), raw_pds, _shown(study.llm_result(), raw_pds), _is_risky(study, raw_pds), strict=True
    ):
        flags = audit.flags(text, record, raw, is_risky if prompt.settings.is_centred else None)
        flags += audit.grounding_flags(text, record, prompt.standing_words(record))
        found.append(Rationale(float(shown), text, audit.mentions(text), flags))
    return found


def applicants_in_words(columns: list[Column], X: pd.DataFrame) -> list[str]:
    """For each applicant, the values that the LLM was given, which a rationale is read against."""
    columns = [column for column in columns if column.name in X]
    return [
        "; ".join(f"{column.label}: {value_text(column, record[column.name])}" for column in columns)
        for record in X.to_dict("records")
    ]


def applicant_at(study: StoredStudy, position: int) -> tuple[pd.DataFrame, float]:
    """The record and the LLM's raw PD of the test row at that position, from 0."""
    test = study.loans.test
    study.require_scorer(study.llm_name)
    if not 0 <= position < len(test):
        raise InputError(f"There is no test row {position}: they run from 0 to {len(test) - 1}.")
    if test[position] not in (rows := study.llm_rows.rows):
        raise InputError(
            f"Test row {position} is not among the {len(rows):,} that the LLM scores, such as "
            f"{listing(np.searchsorted(test, rows).tolist())}. To score more: creditbench resume RUN --llm-rows N."
        )
    raw_pd = study.llm_result().test_raw[position]
    if np.isnan(raw_pd):
        raise StoppedError(
            f"The LLM has not scored row {test[position]} of the file (--row {position}). Resume the run first."
        )
    return study.loans.features(test[[position]]), float(raw_pd)


def for_test_row(study: StoredStudy, position: int) -> Rationale:
    """The rationale of the test row at that position. One that had to be written is kept with the run."""
    applicant, raw_pd = applicant_at(study, position)
    row = int(applicant.index[0])
    text = kept_texts(study.results).get(row)
    if text is None:
        *_, text = stream(study, applicant, raw_pd, write=True)
        keep(study, row, text)
    return checked(study, applicant, np.array([raw_pd]), [text])[0]


def keep(study: StoredStudy, row: int, text: str) -> None:
    """Keep a test row's rationale with the run."""
    study.save(f"{_ON_REQUEST}{row}", RationaleTexts(rows=np.array([row]), texts=[text]))


def kept_texts(results: dict[str, Result]) -> pd.Series:
    """The run's rationales, by the portfolio's row number."""
    texts: dict[int, str] = {}
    for key, result in results.items():
        if key == WRITTEN_WITH_THE_RUN or key.startswith(_ON_REQUEST):
            kept = RationaleTexts.of(result)
            texts |= {row: text for row, text in zip(kept.rows, kept.texts, strict=True) if text}
    return pd.Series(texts, dtype=object).sort_index()
