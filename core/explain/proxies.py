"""How well the scored columns reveal a protected one."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from creditbench.estimators.text_scores import TextScores
from creditbench.estimators.trees.boosters import LightGBM
from creditbench.metrics.estimate import Estimate
from creditbench.metrics.ranking import auc
from creditbench.portfolio.sample.sample import Sample

_MOST_GROUPS = 4
_FEWEST_MEMBERS = 10
_FOLDS = 3
_TELLING_AUC = 0.55


@dataclass(frozen=True)
class Proxy:
    """The group that is easiest to recognise, the cross-validated AUC for it, and the columns that give it away."""

    group: str
    auc: Estimate
    revealed_by: list[str]


def proxy_strength(sample: Sample, groups: pd.Series, seed: int) -> Proxy:
    """Measure how well the sample's columns predict `groups`: each row's protected group, which is not among them."""
    sizes = groups.value_counts()
    names = sizes[(sizes >= _FEWEST_MEMBERS) & (sizes <= len(groups) - _FEWEST_MEMBERS)].index
    if len(names) == 2:
        # Recognising one of two groups is recognising the other.
        names = names[:1]
    model = LightGBM(rounds=100, learning_rate=0.08, leaves=8, leaf_rows=10, column_share=0.3, l2=5, random_state=seed)
    trials = []
    for name in names[:_MOST_GROUPS]:
        members = replace(sample, y=(groups == name).to_numpy(np.int8), weights=None, periods=None)
        folds = members.folds(_FOLDS, seed)
        if len(folds) == _FOLDS and len(sample.X.columns):
            # A text is scored for how well it tells this group, and not for risk.
            members = TextScores().learn(members)
            chances = np.empty(len(members))
            for fit, held in folds:
                # The rules for rare values protect a lender, and would only hide what gives a group away.
                chances[held] = model.fit_part(members.take(fit)).predict_pd(members.X.iloc[held])
            trials.append((auc(members.y, chances), name, members))
    if not trials:
        return Proxy("", Estimate.undefined("no two groups of ten or more"), [])
    strength, name, members = max(trials, key=lambda trial: trial[0].value or 0)
    if not strength.above(_TELLING_AUC):
        return Proxy(name, strength, [])
    sizes = model.fit_part(members).contributions(members.X.head(300)).values.abs().mean()
    return Proxy(name, strength, sizes.nlargest(3).index.tolist())
