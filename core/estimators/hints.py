"""What a boosted model learns from training rows, in words for a SHAP-informed prompt."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from creditbench.estimators.text_scores import TextScores
from creditbench.estimators.trees.boosters import LightGBM
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.sample.sample import Sample
from creditbench.portfolio.sample.target import Outcomes
from creditbench.portfolio.split import stratified_sample
from creditbench.prompts.serializations import code_text
from creditbench.prompts.signs import Signs
from creditbench.prompts.variants import Driver, Hints

_MOST_DRIVERS = 8
_ROWS_FITTED, _ROWS_EXPLAINED = 20_000, 1_000
_CLEAR_TREND = 0.3
_FEWEST_BLANKS = 10


def shap_hints(columns: Sequence[Column], X: pd.DataFrame, y: Outcomes, seed: int) -> Hints:
    """The ranking, directions and signs of a LightGBM that is fitted on these labelled rows."""
    codes = {column.name: column.special_codes for column in columns if column.special_codes}
    texts = tuple(column.name for column in columns if column.kind == "text")
    sample = TextScores().learn(Sample(X[[column.name for column in columns]], y, special_codes=codes, texts=texts))
    fitted = sample.take(stratified_sample(np.arange(len(y)), y, _ROWS_FITTED, seed))
    explained = sample.take(stratified_sample(np.arange(len(y)), y, _ROWS_EXPLAINED, seed)).X
    effects = LightGBM(random_state=seed).fit_part(fitted).contributions(explained).values
    sizes = effects.abs().mean().sort_values(ascending=False).head(_MOST_DRIVERS)
    by_name = {column.name: column for column in columns}
    drivers = [
        Driver(label=by_name[name].label, effect=_effect(by_name[name], explained[name], effects[name]))
        for name in sizes.index[sizes > 0]
    ]
    # The prompt shows a text itself, and not the score that a sign would go by.
    signs = {
        name: Signs.from_effects(by_name[name], explained[name], effects[name]) for name in by_name if name not in texts
    }
    return Hints(base_rate=float(y.mean()), drivers=drivers, signs=signs)


def _effect(column: Column, values: pd.Series, effects: pd.Series) -> str:
    parts = []
    if column.kind == "text":
        parts.append("what it says bears on the risk")
    elif column.kind == "number":
        parts.append(_trend(column.quantities(values), effects))
    elif len(means := effects.groupby(values, observed=True).mean()) > 1:
        parts.append(f"riskiest when {means.idxmax()!r}, safest when {means.idxmin()!r}")
    gaps = {"not providing it": effects[values.isna()]}
    gaps |= {code_text(code): effects[values == code] for code in column.special_codes}
    for gap, own in gaps.items():
        if len(own) >= _FEWEST_BLANKS and abs(own.mean()) > effects.abs().mean():
            verb = "raises" if own.mean() > 0 else "lowers"
            parts.append(f"{gap} {verb} the risk")
    return "; ".join(parts) or "no steady direction"


def _trend(values: pd.Series, effects: pd.Series) -> str:
    if values.nunique() > 1 and effects[values.notna()].nunique() > 1:
        trend = values.corr(effects, method="spearman")
        if trend >= _CLEAR_TREND:
            return "higher values raise the risk"
        if trend <= -_CLEAR_TREND:
            return "higher values lower the risk"
    return "no steady direction"
