"""Why an applicant was not approved: from the model's own contributions, never from prose."""

import numpy as np
import pandas as pd

from creditbench.explain.replacement import replacement_effects, typical_applicant
from creditbench.prompts.serializations import value_text
from creditbench.studies.models import Model
from creditbench.studies.study import Study

REASON_COLUMNS = [f"reason_{number}" for number in range(1, 5)]
_NEGLIGIBLE = 1e-9


def effects(study: Study, model: Model, X: pd.DataFrame) -> pd.DataFrame:
    """How much each column raises each applicant's risk against the average applicant."""
    if model.name == "llm":
        values = replacement_effects(model.scorer, X, typical_applicant(study.book.features(study.book.reference)))
    elif model.scorer.explains:
        values = model.scorer.contributions(X).values
    else:
        values = pd.DataFrame(0.0, X.index, X.columns)
    return -values if model.calibrator and model.calibrator.reverses_ranking else values


def reasons(study: Study, model: Model, X: pd.DataFrame) -> pd.DataFrame:
    """Up to four for each row, the weightiest first. All are missing for a row where an LLM call failed."""
    texts = np.full((len(X), len(REASON_COLUMNS)), "", dtype=object)
    if len(X):
        found = effects(study, model, X)
        order = np.argsort(-found.to_numpy(), axis=1, kind="stable")[:, : len(REASON_COLUMNS)]
        for position, name in enumerate(found):
            column, raises_risk = study.book.schema.column(name), found[name].to_numpy() > _NEGLIGIBLE
            rows, ranks = np.nonzero((order == position) & raises_risk[:, None])
            texts[rows, ranks] = [f"{column.label}: {value_text(column, value)}" for value in X[name].iloc[rows]]
        texts[found.isna().any(axis=1)] = None
    return pd.DataFrame(texts, X.index, REASON_COLUMNS, dtype="str")
