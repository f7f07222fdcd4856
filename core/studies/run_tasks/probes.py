"""Further questions to a run's LLM: its rationales, what it really uses, and whether sex moves it."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from creditbench.explain.drivers import blocks
from creditbench.explain.replacement import shuffled, swapped_sex, with_values
from creditbench.llm.questions import Question, Reply
from creditbench.portfolio.groups import sex_column
from creditbench.portfolio.split import Rows
from creditbench.studies.fitting import current_llm
from creditbench.studies.llm_rows import LLMRows
from creditbench.studies.models import stored_llm
from creditbench.studies.payloads import SEX_SWAP, Probes, RationaleTexts
from creditbench.studies.results import rationales
from creditbench.studies.settings import RunSettings
from creditbench.studies.study import PlannedStudy, StoredStudy
from creditbench.studies.tasks import Task


def _changed_records(llm_rows: LLMRows, size: int) -> tuple[Rows, dict[tuple[str, str], pd.DataFrame]]:
    """The probed test rows, and their records with one column, one block or the sex changed."""
    loans, seed = llm_rows.loans, llm_rows.seed
    rows = llm_rows.typical(size)
    X = loans.features(rows)
    changed = {("column", name): shuffled(X, [name], seed) for name in X}
    changed |= {("block", block): shuffled(X, names, seed) for block, names in blocks(loans.schema.features).items()}
    if (sex := sex_column(loans.portfolio)) is not None and sex in X:
        changed[SEX_SWAP, sex] = with_values(X, sex, swapped_sex(X[sex], loans.portfolio.table[sex]))
    return rows, changed


def tasks(study: PlannedStudy[RunSettings]) -> list[Task]:
    """The tasks that the settings ask for. Every attempt lists them, and their calls then come from the cache."""
    if not study.settings.asks_about_applicants:
        return []
    settings, found = study.settings, []
    if settings.llm.task == "json":
        found.append(Task("Collecting rationales", _keep_rationales))
    elif settings.rationales:
        found.append(Task("Writing rationales", _keep_rationales, settings.llm, partial(_rationale_questions, study)))
    if settings.probe_rows:
        found.append(Task("Scoring changed records", _probe, settings.llm, partial(_probe_questions, study)))
    return found


def _raw_pds(study: StoredStudy[RunSettings]) -> pd.Series:
    return pd.Series(study.llm_result().test_raw, study.loans.test)


def _rationale_questions(study: PlannedStudy[RunSettings]) -> list[Question]:
    rows = study.llm_rows.some(study.settings.rationales)
    # The scores may not be known yet; any will do to count calls and tokens.
    return current_llm(study).rationale_questions(study.loans.features(rows), np.zeros(len(rows), bool))


def _keep_rationales(study: StoredStudy[RunSettings]) -> None:
    # In JSON mode every score came with its rationale.
    is_free, loans = study.settings.llm.task == "json", study.loans
    scored = _raw_pds(study)[study.llm_rows.some(None if is_free else study.settings.rationales)].dropna()
    if scored.empty:
        return
    asked = rationales.questions_about(study, loans.features(scored.index), scored.to_numpy())
    replies: Sequence[Reply | None]
    if is_free:
        replies = study.session().stored(asked)
    else:
        replies = study.session().ask(asked, "Writing rationales")
    texts = [(reply or Reply()).text for reply in replies]
    study.save(rationales.WRITTEN_WITH_THE_RUN, RationaleTexts(rows=scored.index.to_numpy(), texts=texts))


def _probe_questions(study: PlannedStudy[RunSettings]) -> list[Question]:
    _, changed = _changed_records(study.llm_rows, study.settings.probe_rows)
    return current_llm(study).questions(pd.concat(changed.values()))


def _probe(study: StoredStudy[RunSettings]) -> None:
    rows, changed = _changed_records(study.llm_rows, study.settings.probe_rows)
    after = stored_llm(study).answers(pd.concat(changed.values()), "Scoring changed records").pds
    before = _raw_pds(study)[rows].to_numpy()
    study.save("probes", Probes(rows=rows, before=before, after=after.reshape(len(changed), -1), changes=list(changed)))
