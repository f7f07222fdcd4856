"""Columns that give the outcome away. Only training rows are passed in."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import bdtrc

from creditbench.portfolio.audit.findings import Finding
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.groups import grouped
from creditbench.portfolio.sample.target import Outcomes
from creditbench.portfolio.values.vocabulary import name_suggests

_SEPARATING_AUC = 0.95
_STRONG_AUC = 0.75
_NEARLY_ALWAYS = 0.97
_FEWEST_OF_EACH_OUTCOME = 10
_SCORE_IT = {"Score it anyway": {"role": "feature"}}
_EXCLUDE_IT = {"Treat as outcome-adjacent": {"role": "outcome-adjacent"}}


@dataclass(frozen=True)
class _Subset:
    """Rows picked out by one fact about a column."""

    size: int
    bad: int

    def chance(self, base_rate: float) -> float:
        """How likely a bad rate this far from the book's is, if the fact means nothing."""
        if self.bad >= base_rate * self.size:
            return float(bdtrc(self.bad - 1, self.size, base_rate))
        return float(bdtrc(self.size - self.bad - 1, self.size, 1 - base_rate))


def audit_column(column: Column, values: pd.Series, outcomes: Outcomes) -> tuple[Column, list[Finding]]:
    """The column, excluded if it leaks and no role is stated, and what was found."""
    name = column.name
    if column.role == "outcome-adjacent":
        message = f"{name!r} is outcome-adjacent and not scored: {column.reason}."
        return column, [Finding(code="outcome-adjacent", column=name, message=message, remedies=_SCORE_IT)]
    if column.role not in ("feature", "date") or len(np.unique(outcomes)) < 2:
        return column, []
    auc = 0.5 if column.role == "date" else _auc_alone(values, outcomes)
    evidence = _implication(column, values, outcomes)
    if auc >= _SEPARATING_AUC:
        evidence = f"alone it nearly separates the outcome (AUC {auc:.3f} on {len(values):,} training rows)"
    elif evidence and name_suggests(name, "before_lending"):
        return column, [_warning("strong-predictor", name, f"is a strong predictor: {evidence}")]
    if evidence:
        if column.role_is_stated or min(np.bincount(outcomes)) < _FEWEST_OF_EACH_OUTCOME:
            return column, [_warning("possible-leak", name, f"may leak the outcome: {evidence}")]
        return audit_column(column.replace(role="outcome-adjacent", reason=evidence), values, outcomes)
    findings = _predictive_blanks(name, values, outcomes) if column.role == "feature" else []
    if auc >= _STRONG_AUC and min(np.bincount(outcomes)) >= _FEWEST_OF_EACH_OUTCOME:
        findings.append(_warning("strong-predictor", name, f"is a strong predictor (AUC {auc:.2f} alone)"))
    return column, findings


def _warning(code: str, name: str, claim: str) -> Finding:
    message = f"{name!r} {claim}. It is scored: check that it was known when the loan was made."
    return Finding(code=code, column=name, message=message, remedies=_EXCLUDE_IT)


def _auc_alone(values: pd.Series, outcomes: Outcomes) -> float:
    """Each half of the rows is scored by its group's bad rate in the other, so rare groups gain nothing."""
    codes = grouped(values, bands=int(np.clip(len(values) // 20, 4, 20))).cat.codes.to_numpy(int)
    half = np.empty(len(codes), dtype=int)
    half[np.argsort(outcomes, kind="stable")] = np.arange(len(codes)) % 2
    cell, size = 2 * codes + half, 2 * codes.max() + 2
    rates = (np.bincount(cell, outcomes, size) + outcomes.mean()) / (np.bincount(cell, minlength=size) + 1)
    by_group = _auc(rates[cell ^ 1], outcomes)
    if not pd.api.types.is_float_dtype(values) or values.isna().all():
        return by_group
    by_size = _auc(values.fillna(values.median()).to_numpy(), outcomes)
    return max(by_group, by_size, 1 - by_size)


def _auc(scores: NDArray[np.float64], outcomes: Outcomes) -> float:
    mean_ranks = pd.Series(scores).rank().groupby(outcomes).mean()
    return float(0.5 + (mean_ranks[1] - mean_ranks[0]) / len(scores))


def _implication(column: Column, values: pd.Series, outcomes: Outcomes) -> str | None:
    facts = {"is filled": values.notna(), "is blank": values.isna()}
    if column.kind == "number":
        facts["is not zero"] = values.fillna(0) != 0
    if column.kind == "category":
        facts |= {f"is {level!r}": values == level for level in values.value_counts().index[:20]}
    all_bad, all_good = int(outcomes.sum()), int((outcomes == 0).sum())
    for fact, rows in facts.items():
        subset = _Subset(int(rows.sum()), int(outcomes[rows.to_numpy()].sum()))
        good = subset.size - subset.bad
        # A blank leaks only if it marks most bad loans; a few incomplete files that went bad are a warning.
        share = 0.5 if fact == "is blank" else 0.1
        implies_bad = subset.bad >= max(_NEARLY_ALWAYS * subset.size, share * all_bad)
        # Safe groups with few defaults are normal; one that holds most good loans and no bad one is not.
        implies_good = good >= 0.6 * all_good and subset.bad <= 0.005 * all_bad
        if (implies_bad or implies_good) and subset.chance(outcomes.mean()) < 1e-6:
            return (
                f"where it {fact}, {subset.bad:,} of {subset.size:,} training loans are bad, against "
                f"{outcomes.mean():.0%} of all"
            )
    return None


def _predictive_blanks(name: str, values: pd.Series, outcomes: Outcomes) -> list[Finding]:
    blank = values.isna().to_numpy()
    if blank.sum() < _FEWEST_OF_EACH_OUTCOME or blank.all():
        return []
    subset = _Subset(int(blank.sum()), int(outcomes[blank].sum()))
    blank_rate, filled_rate = outcomes[blank].mean(), outcomes[~blank].mean()
    far_apart = max(blank_rate, filled_rate) >= 2 * min(blank_rate, filled_rate)
    if (far_apart or abs(blank_rate - filled_rate) > 0.2) and subset.chance(outcomes.mean()) < 1e-4:
        claim = (
            f"has blanks that predict: {blank_rate:.0%} of the {subset.size:,} training loans where it is "
            f"blank are bad, against {filled_rate:.0%} where it is filled"
        )
        return [_warning("predictive-blanks", name, claim)]
    return []
