"""What any scorer uses, measured by changing its input and scoring again."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from creditbench.estimators.base import Scorer
from creditbench.metrics.calibration import log_odds
from creditbench.metrics.estimate import Estimate, Floats, Weights
from creditbench.metrics.paired import delong
from creditbench.metrics.ranking import area_of, placements, standard_error
from creditbench.portfolio.sample.sample import Sample
from creditbench.portfolio.sample.target import Outcomes
from creditbench.portfolio.values.text import words
from creditbench.portfolio.values.vocabulary import sex_of


def shuffled(X: pd.DataFrame, names: list[str], seed: int) -> pd.DataFrame:
    """Shuffle the named columns between the rows. They move together, so a block keeps its inner correlations."""
    order = np.random.default_rng(seed).permutation(len(X))
    changed = X.copy()
    changed[names] = X[names].iloc[order].set_axis(X.index)
    return changed


def permutation_importance(
    scorer: Scorer, sample: Sample, units: Mapping[str, list[str]], repeats: int, seed: int
) -> pd.DataFrame:
    """The mean fall in AUC when a unit is shuffled. Its interval covers the choice of applicants."""
    y = sample.y
    weights = sample.weights
    intact = placements(y, scorer.predict_pd(sample.X), weights)
    rows: list[dict[str, Any]] = []
    for unit, names in units.items():
        copies = pd.concat([shuffled(sample.X, names, seed + repeat) for repeat in range(repeats)])
        by_repeat = scorer.predict_pd(copies).reshape(repeats, -1)
        lost = intact - np.mean([placements(y, pds, weights) for pds in by_repeat], axis=0)
        loss = Estimate.normal(area_of(y, lost, weights), standard_error(y, lost, weights))
        rows.append({"unit": unit, "auc_loss": loss})
    return pd.DataFrame(sorted(rows, key=lambda row: -row["auc_loss"].value))


def reliance(y: Outcomes, before: Floats, after: Floats, weights: Weights = None) -> dict[str, Estimate]:
    """How far the probed rows' PDs moved, and how much AUC was lost, when something was replaced."""
    moved = pd.Series(np.abs(after - before)).dropna()
    if len(moved):
        change = Estimate.normal(moved.mean(), moved.sem(), 0)
    else:
        change = Estimate.undefined("no scored rows")
    return {"pd_change": change, "auc_loss": delong(y, before, after, weights).difference}


def typical_applicant(training: pd.DataFrame) -> dict[str, Any]:
    """Each number's median and each category's commonest value."""
    return {
        name: values.median() if pd.api.types.is_float_dtype(values) else next(iter(values.mode()), None)
        for name, values in training.items()
    }


def with_values(X: pd.DataFrame, name: str, values: Any) -> pd.DataFrame:
    """A copy with one column set to these values, in that column's type."""
    changed = X.copy()
    changed[name] = pd.Series(
        values, index=X.index, dtype=float if pd.api.types.is_float_dtype(X[name]) else "category"
    )
    return changed


def replacement_effects(scorer: Scorer, X: pd.DataFrame, typical: Mapping[str, Any]) -> pd.DataFrame:
    """In log-odds, how much each value adds against the typical applicant's. They need not add up."""
    copies = pd.concat([X, *(with_values(X, name, value) for name, value in typical.items())], ignore_index=True)
    own, *replaced = log_odds(scorer.predict_pd(copies)).reshape(-1, len(X))
    return pd.DataFrame((own - np.array(replaced)).T, index=X.index, columns=list(typical))


def swapped_sex(values: pd.Series, known: pd.Series) -> pd.Series:
    """Each value's counterpart among the known ones: the other sex, and otherwise as alike as there is."""
    levels = known.dropna().unique().tolist()
    if len(levels) == 2:
        return values.astype(object).map(dict(zip(levels, levels[::-1], strict=True)))

    def counterpart(value: Any) -> Any:
        sex = sex_of(str(value))
        others = [level for level in levels if sex and sex_of(str(level)) not in (sex, None)]
        if not others:
            return value
        own = str(value).split()
        other = str(others[0]).split()
        other_word = next((word for word in other if sex_of(word)), None)
        if len(own) > 1 and other_word and any(map(sex_of, own)):
            return " ".join(other_word if sex_of(word) else word for word in own)
        return max(others, key=lambda level: len(set(words(str(level)).split()) & set(words(str(value)).split())))

    return values.astype(object).map(counterpart, na_action="ignore")
