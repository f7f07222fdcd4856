"""Why an applicant was not approved: from the model's own contributions, never from prose."""

import numpy as np
import pandas as pd

from creditbench.lending.policy import Policy
from creditbench.messages import Message
from creditbench.metrics.estimate import Floats
from creditbench.models.credit_model import CreditModel
from creditbench.prompts.serializations import value_text

MOST_REASONS = 4
_PEERS = 30
_NEGLIGIBLE = 1e-9
# A reason must weigh at least this share of the applicant's weightiest.
_MATERIAL = 0.1


def just_approved(model: CreditModel, policy: Policy) -> pd.DataFrame:
    """The peers whose PDs lie nearest below the cut-off; if none does, the safest."""
    pds = model.at_rate(model.peers.pds, policy.true_default_rate)
    if np.isnan(pds).all():
        return model.peers.X
    safest_first = np.argsort(pds, kind="stable")
    end = (pds < policy.cutoff).sum() or min(_PEERS, (~np.isnan(pds)).sum())
    return model.peers.X.iloc[safest_first[max(end - _PEERS, 0) : end]]


def reasons(model: CreditModel, policy: Policy, X: pd.DataFrame) -> list[list[Message] | None]:
    """For each row, where it falls furthest short of those who are just approved. None where an LLM call failed."""
    shortfalls = model.shortfalls(X, just_approved(model, policy))
    columns = [model.inputs.column(name) for name in shortfalls]
    found: list[list[Message] | None] = []
    for sizes, values in zip(shortfalls.to_numpy(), X[list(shortfalls)].itertuples(index=False), strict=True):
        if np.isnan(sizes).any():
            found.append(None)
            continue
        named = [
            Message("reason", label=columns[index].label, value=value_text(columns[index], values[index]))
            for index in _weightiest(sizes)
        ]
        found.append(named or [Message("no-single-reason")])
    return found


def _weightiest(sizes: Floats) -> list[int]:
    smallest = max(_NEGLIGIBLE, _MATERIAL * sizes.max())
    return [index for index in np.argsort(-sizes, kind="stable")[:MOST_REASONS] if sizes[index] >= smallest]
