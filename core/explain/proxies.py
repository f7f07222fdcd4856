"""How well the scored columns reveal a protected one."""

from dataclasses import replace

import numpy as np
import pandas as pd

from creditbench.estimators.base import Context
from creditbench.estimators.trees.boosters import LightGBM
from creditbench.estimators.trees.boosting import shallow_trees
from creditbench.estimators.tuning import out_of_fold
from creditbench.metrics.estimate import Estimate
from creditbench.metrics.ranking import auc

_MOST_GROUPS = 4
_FEWEST_MEMBERS = 10


def proxy_strength(context: Context, X: pd.DataFrame, groups: pd.Series, left_out: str) -> dict[str, object]:
    """The cross-validated AUC for the group that is easiest to recognise, and the columns that give it away."""
    context = replace(context, columns=[c for c in context.columns if c.name != left_out], class_weights=False)
    sizes = groups.value_counts()
    names = sizes[(sizes >= _FEWEST_MEMBERS) & (sizes <= len(groups) - _FEWEST_MEMBERS)].index
    if names.empty or not context.columns:
        return {"group": "", "auc": Estimate.undefined("no two groups of ten or more"), "revealed_by": ""}
    trials = []
    for name in names[: 1 if len(names) == 2 else _MOST_GROUPS]:
        member = (groups == name).to_numpy(np.int8)
        model = LightGBM(context, shallow_trees(len(X)) | {"rounds": 100, "rate": 0.08}).fit(X, member)
        trials.append((auc(member, out_of_fold(model, X, member, folds=3)), name, model))
    strength, name, model = max(trials, key=lambda trial: trial[0].value or 0)
    strongest = model.contributions(X.head(300)).values.abs().mean().nlargest(3).index
    labels = {column.name: column.label for column in context.columns}
    return {
        "group": name,
        "auc": strength,
        "revealed_by": ", ".join(strongest.map(labels)) if strength.above(0.55) else "",
    }
