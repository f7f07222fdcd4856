"""Why an applicant was not approved: from the model's own contributions, never from prose."""

import numpy as np
import pandas as pd

from creditbench.messages import Message
from creditbench.models.credit_model import CreditModel
from creditbench.prompts.serializations import value_text

MOST_REASONS = 4
_NEGLIGIBLE = 1e-9


def reasons(model: CreditModel, X: pd.DataFrame) -> list[list[Message] | None]:
    """For each row, the columns that raise its risk most, the weightiest first. None where an LLM call failed."""
    effects = model.effects(X)
    columns = [model.inputs.column(name) for name in effects]
    found: list[list[Message] | None] = []
    for sizes, values in zip(effects.to_numpy(), X[list(effects)].itertuples(index=False), strict=True):
        if np.isnan(sizes).any():
            found.append(None)
            continue
        weightiest = [index for index in np.argsort(-sizes, kind="stable")[:MOST_REASONS] if sizes[index] > _NEGLIGIBLE]
        found.append(
            [Message("reason", label=columns[i].label, value=value_text(columns[i], values[i])) for i in weightiest]
        )
    return found
