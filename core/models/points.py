"""A scorecard in points, where more is safer."""

import numpy as np
import pandas as pd

from creditbench.estimators.card.factors import Factor
from creditbench.estimators.card.scorecard import Scorecard
from creditbench.models.scaling import Scaling

BASE_ROW = "(base points)"


def points_table(card: Scorecard, scaling: Scaling) -> pd.DataFrame:
    """An applicant's score is the base points plus the points of their bin in each factor."""
    rows = [{"factor": BASE_ROW, "bin": "every applicant", "points": scaling.score(card.intercept_)}]
    for factor in card.factors_:
        points = scaling.per_log_odds * np.array(factor.log_odds) + 0.0
        for label, count, value in zip(factor.bin_labels, factor.counts, points, strict=False):
            rows.append({"factor": factor.label, "bin": label, "points": value, "training_rows": count})
    return pd.DataFrame(rows).astype({"training_rows": "Int64"})


def factor_table(card: Scorecard, scaling: Scaling) -> pd.DataFrame:
    """Each factor's prior in words and its range of points, the widest first."""
    rows = [
        {
            "column": factor.name,
            "factor": factor.label,
            "prior": _prior_in_words(factor),
            "points_range": float(np.ptp(factor.log_odds) * abs(scaling.per_log_odds)),
            "objection": factor.objection,
        }
        for factor in card.factors_
    ]
    return pd.DataFrame(rows).sort_values("points_range", ascending=False)


def _prior_in_words(factor: Factor) -> str:
    if factor.belief is None:
        if not np.ptp(factor.prior):
            return "no view"
        return f"riskiest: {factor.levels[int(np.argmax(factor.prior[: factor.size]))]}"
    if not factor.belief:
        return "no view"
    sureness = "enforced"
    if not factor.enforced:
        sureness = "sure" if abs(factor.belief) > 0.6 else "unsure"
    subject = "yes"
    if factor.edges is not None or factor.bands:
        subject = "more"
    return f"{subject} is {'riskier' if factor.belief > 0 else 'safer'} ({sureness})"
