"""Columns that give the outcome away alone. Only training rows are passed in."""

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from creditbench.messages import Message
from creditbench.portfolio.audit.findings import Finding
from creditbench.portfolio.audit.observed import auc, auc_by_chance
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.groups import grouped
from creditbench.portfolio.rare_values import rounded_up
from creditbench.portfolio.sample.target import Outcomes
from creditbench.portfolio.values.numbers import format_number
from creditbench.portfolio.values.vocabulary import name_suggests

_SEPARATING_AUC = 0.95
_SUSPECT_AUC = 0.8
_STRONG_AUC = 0.75
_NEARLY_ALWAYS = 0.97
_FEWEST_OF_EACH_OUTCOME = 10
_SCORE_IT = {"Score it anyway": {"role": "feature"}}
_EXCLUDE_IT = {"Treat as outcome-adjacent": {"role": "outcome-adjacent"}}


def audit_column(column: Column, values: pd.Series, outcomes: Outcomes) -> tuple[Column, list[Finding]]:
    """The column, excluded if it leaks and no role is stated, and what was found."""
    name = column.name
    if column.role == "outcome-adjacent":
        return column, [left_out(column)]
    if column.role not in ("feature", "date") or column.is_text_feature or len(np.unique(outcomes)) < 2:
        return column, []
    has_enough_outcomes = min(np.bincount(outcomes)) >= _FEWEST_OF_EACH_OUTCOME
    area = 0.5
    if column.role != "date":
        area = auc_alone(values, outcomes)
    evidence = _implication(column, values, outcomes)
    if area >= _SEPARATING_AUC:
        evidence = Message("separates-alone", auc=area, rows=len(values))
    elif evidence and name_suggests(name, "before_lending"):
        return column, [Finding.of(Message("strong-predictor", column=name, evidence=evidence), _EXCLUDE_IT)]
    if evidence:
        if column.role_is_stated or not has_enough_outcomes:
            return column, [possible_leak(name, evidence)]
        return audit_column(column.replace(role="outcome-adjacent", reason=str(evidence)), values, outcomes)
    if column.role == "date":
        return column, []
    findings = _predictive_blanks(name, values, outcomes)
    if area >= _STRONG_AUC and has_enough_outcomes:
        is_very_strong = area - auc_by_chance(outcomes) / 2 >= _SUSPECT_AUC
        # Instalments in arrears are none on most good loans.
        is_like_arrears = column.kind == "number" and (values[outcomes == 0] == 0).mean() > 0.5
        message = Message("strong-predictor", column=name, evidence=Message("ranks-alone", auc=area))
        findings.append(Finding.of(message, _EXCLUDE_IT, is_suspect=bool(is_very_strong or is_like_arrears)))
    return column, findings


def audit_presence(column: Column, texts: pd.Series, outcomes: Outcomes) -> tuple[Message | None, list[Finding]]:
    """For a text: the evidence if having one at all gives the outcome away, and any milder finding about its blanks."""
    if len(np.unique(outcomes)) < 2:
        return None, []
    return _implication(column, texts, outcomes), _predictive_blanks(column.name, texts, outcomes)


def left_out(column: Column) -> Finding:
    """Says why a column is outcome-adjacent or protected, and offers to score it."""
    if column.role == "protected":
        return Finding.of(Message("protected-recode", column=column.name, reason=column.reason), _SCORE_IT)
    return Finding.of(Message("outcome-adjacent", column=column.name, reason=column.reason), _SCORE_IT)


def possible_leak(name: str, evidence: Message) -> Finding:
    """The finding for a column that is scored although it is suspect."""
    return Finding.of(Message("possible-leak", column=name, evidence=evidence), _EXCLUDE_IT, is_suspect=True)


def auc_alone(values: pd.Series, outcomes: Outcomes) -> float:
    """A column's AUC. Each half is scored by its group's bad rate in the other, so rare groups gain nothing."""
    codes = grouped(values, bands=int(np.clip(len(values) // 20, 4, 20))).cat.codes.to_numpy(int)
    half = np.empty(len(codes), dtype=int)
    half[np.argsort(outcomes, kind="stable")] = np.arange(len(codes)) % 2
    cell, size = 2 * codes + half, 2 * codes.max() + 2
    rates = (np.bincount(cell, outcomes, size) + outcomes.mean()) / (np.bincount(cell, minlength=size) + 1)
    by_group = auc(rates[cell ^ 1], outcomes)
    if not pd.api.types.is_float_dtype(values) or values.isna().all():
        return by_group
    by_size = auc(values.fillna(values.median()).to_numpy(), outcomes)
    return max(by_group, by_size, 1 - by_size)


def _implication(column: Column, values: pd.Series, outcomes: Outcomes) -> Message | None:
    facts = [(Message("is-filled"), values.notna()), (Message("is-blank"), values.isna())]
    if column.kind == "number":
        facts.append((Message("is-not-zero"), values.fillna(0) != 0))
        # Arrears may be a few days on a good loan, and are then long on most bad ones.
        # The limit is rounded, because the finding travels in a model's report.
        (highest_good,) = rounded_up([values[outcomes == 0].max()], values.max() - values.min())
        facts.append((Message("is-above", value=format_number(highest_good)), values > highest_good))
    if column.kind == "category":
        facts += [(Message("is-level", level=level), values == level) for level in values.value_counts().index[:20]]
    all_bad, all_good = int(outcomes.sum()), int((outcomes == 0).sum())
    for fact, rows in facts:
        size, bad = int(rows.sum()), int(outcomes[rows.to_numpy()].sum())
        # A blank or a high value leaks only if it marks most bad loans. A few are to be expected.
        share = 0.5 if fact.code in ("is-blank", "is-above") else 0.1
        implies_bad = bad >= max(_NEARLY_ALWAYS * size, share * all_bad)
        # Safe groups with few defaults are normal; one that holds most good loans and no bad one is not.
        implies_good = size - bad >= 0.6 * all_good and bad <= 0.005 * all_bad
        if (implies_bad or implies_good) and _chance(bad, size, outcomes.mean()) < 1e-6:
            return Message("implies-outcome", fact=fact, bad=bad, rows=size, rate=outcomes.mean())
    return None


def _predictive_blanks(name: str, values: pd.Series, outcomes: Outcomes) -> list[Finding]:
    blank = values.isna().to_numpy()
    if blank.sum() < _FEWEST_OF_EACH_OUTCOME or blank.all():
        return []
    size, bad = int(blank.sum()), int(outcomes[blank].sum())
    blank_rate, filled_rate = outcomes[blank].mean(), outcomes[~blank].mean()
    far_apart = max(blank_rate, filled_rate) >= 2 * min(blank_rate, filled_rate)
    if (far_apart or abs(blank_rate - filled_rate) > 0.2) and _chance(bad, size, outcomes.mean()) < 1e-4:
        message = Message("predictive-blanks", column=name, rows=size, blank_rate=blank_rate, filled_rate=filled_rate)
        return [Finding.of(message, _EXCLUDE_IT)]
    return []


def _chance(bad: int, size: int, base_rate: float) -> float:
    """How likely a bad rate this far from the book's is among `size` rows, if they were picked at random."""
    if bad >= base_rate * size:
        return float(bdtrc(bad - 1, size, base_rate))
    return float(bdtrc(size - bad - 1, size, 1 - base_rate))
