"""A study's first task: storing the vector of each text that its scorers will read."""

from functools import partial

import numpy as np
import pandas as pd

from creditbench.estimators.registry import tags_of
from creditbench.estimators.text_scores import FEWEST_OF_AN_OUTCOME
from creditbench.studies.study import StoredStudy
from creditbench.studies.tasks import Task
from creditbench.text.encoder import STAGE, TextEncoder

# A study that is stopped loses no more than these.
_TEXTS_BETWEEN_SAVES = 256


def tasks(study: StoredStudy) -> list[Task]:
    """One task if any vector is missing. A study in which nothing learns from a text never loads the encoder."""
    learns = any(tags_of(name).learns_risk for name in study.settings.scorers)
    names = [name for name in study.loans.schema.text_features if name in study.columns]
    if not (names and learns):
        return []
    if study.loans.sample(study.loans.train, names).scarcer_outcomes < FEWEST_OF_AN_OUTCOME:
        return []
    encoder, stored = TextEncoder(), study.store.text_vectors.keys_of(study.record.portfolio_id)
    texts = _distinct_texts(study, names)
    missing = [text for text in texts if encoder.key(text) not in stored]
    if not missing:
        return []
    return [Task("Loading the text encoder", partial(_encode, missing=missing, whole=len(texts)))]


def _distinct_texts(study: StoredStudy, names: list[str]) -> list[str]:
    loans = study.loans
    tables = [loans.portfolio.table[names].iloc[np.concatenate([loans.train, loans.reference, loans.test])]]
    if loans.refused is not None:
        tables.append(loans.refused.table)
    cells = pd.concat([table[name] for table in tables for name in names if name in table])
    return cells.dropna().unique().tolist()


def _encode(study: StoredStudy, missing: list[str], whole: int) -> None:
    encoder, stored = TextEncoder(), whole - len(missing)
    for start in range(0, len(missing), _TEXTS_BETWEEN_SAVES):
        texts = missing[start : start + _TEXTS_BETWEEN_SAVES]
        with study.progress.part_of(STAGE, stored + start, len(texts), whole):
            vectors = encoder.encode(texts, study.progress)
        keys = map(encoder.key, texts)
        study.store.text_vectors.add(study.record.portfolio_id, dict(zip(keys, vectors, strict=True)))
