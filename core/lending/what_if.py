"""One applicant with one value changed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from creditbench.explain.replacement import with_values
from creditbench.lending.decisions import new_pds
from creditbench.lending.policy import Policy, corrected
from creditbench.lending.strategy import column_about
from creditbench.scorers.encoding import common_levels
from creditbench.studies.study import Study

_STEPS, _LLM_STEPS = 200, 8


def pd_curve(study: Study, scorer: str, policy: Policy, applicant: pd.DataFrame, name: str) -> pd.DataFrame:
    """The PD at values of one column that training rows have."""
    seen = study.book.portfolio.table[name].iloc[study.book.reference].dropna()
    steps = _LLM_STEPS if scorer == "llm" else _STEPS
    if seen.empty:
        return pd.DataFrame({"value": [], "pd": []})
    if study.book.schema.column(name).kind == "number":
        values = np.unique(np.quantile(seen, np.linspace(0.005, 0.995, steps), method="nearest")).tolist()
    else:
        values = common_levels(seen, min(steps, 20))
    copies = with_values(applicant.iloc[[0] * len(values)].reset_index(drop=True), name, values)
    return pd.DataFrame({"value": values, "pd": corrected(study, policy, new_pds(study, scorer, copies))})


@dataclass(frozen=True)
class Offer:
    column: str
    value: float
    pd: float


def counter_offers(study: Study, scorer: str, policy: Policy, applicant: pd.DataFrame) -> dict[str, Offer | None]:
    """For the amount and the term, the nearest value that would be approved, if any."""
    features = study.book.schema.features
    amount = policy.amount_column if policy.amount_column in applicant else column_about(features, "amount")
    offers: dict[str, Offer | None] = {}
    for name in filter(None, [amount, column_about(features, "term")]):
        curve, current = pd_curve(study, scorer, policy, applicant, name), applicant[name].iloc[0]
        # A larger loan is no remedy for someone who was not approved, whatever the model says.
        allowed = curve[
            (curve["pd"] < policy.cutoff) & (curve["value"] < current if name == amount else curve["value"] != current)
        ]
        if np.isnan(current) or allowed.empty:
            offers[name] = None
        else:
            offers[name] = Offer(name, *allowed.loc[(allowed["value"] - current).abs().idxmin()])
    return offers
