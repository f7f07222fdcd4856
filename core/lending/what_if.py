"""One applicant with one value changed."""

import numpy as np
import pandas as pd

from creditbench.errors import StoppedError
from creditbench.estimators.encoding import common_levels
from creditbench.explain.replacement import with_values
from creditbench.lending.decisions import new_pds
from creditbench.lending.policy import Policy, corrected
from creditbench.lending.strategy import column_about
from creditbench.prompts.serializations import value_text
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
    return pd.DataFrame({"value": values, "pd": corrected(study, scorer, policy, new_pds(study, scorer, copies))})


def levers(study: Study, policy: Policy) -> tuple[str | None, str | None]:
    """The scored columns that hold the amount and the term."""
    features = study.book.schema.features
    is_scored = any(column.name == policy.amount_column for column in features)
    return policy.amount_column if is_scored else column_about(features, "amount"), column_about(features, "term")


def counter_offers(study: Study, scorer: str, policy: Policy, applicant: pd.DataFrame) -> dict[str, pd.Series | None]:
    """For the amount and the term, the nearest value that would be approved, with its PD; or None."""
    amount, term = levers(study, policy)
    offers = {}
    for name in filter(None, [amount, term]):
        curve, current = pd_curve(study, scorer, policy, applicant, name), applicant[name].iloc[0]
        if curve["pd"].isna().any():
            raise StoppedError(f"{curve['pd'].isna().sum()} LLM calls failed, so no offer can be named. Try again.")
        # A larger loan is no remedy for someone who was not approved, whatever the model says.
        is_change = curve["value"] < current if name == amount else curve["value"] != current
        distance = (curve["value"] - current).abs()[is_change & (curve["pd"] < policy.cutoff)].dropna()
        offers[name] = curve.loc[distance.idxmin()] if len(distance) else None
    return offers


def offers_in_words(study: Study, scorer: str, policy: Policy, applicant: pd.DataFrame) -> list[str]:
    if corrected(study, scorer, policy, new_pds(study, scorer, applicant))[0] < policy.cutoff:
        return []
    sentences = []
    for name, offer in counter_offers(study, scorer, policy, applicant).items():
        column = study.book.schema.column(name)
        if offer is None:
            sentences.append(f"No change of {column.label} alone would be approved.")
        else:
            sentences.append(
                f"Approved with a {column.label} of {value_text(column, offer['value'])}: PD {offer['pd']:.1%}."
            )
    return sentences
