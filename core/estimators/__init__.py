"""Creditbench's scorers as scikit-learn classifiers, for your own `Pipeline` or `cross_val_score`.

They take a data frame with numbers, text and blanks as it is. The names in `__all__` are public.

In `fit`, a column of numbers or truth values is a number, and one of text or of pandas' `category` type is a category.
Later tables are read as those kinds, whatever their types. Dates are refused, and so is text in place of a number.
All but `LLMScorer` treat rare values as a run does: a category that fewer than five training rows have is scored as
unseen, and a blank in a column that was seldom blank is scored as the column's riskiest value.

>>> import pandas as pd
>>> from sklearn.model_selection import cross_val_score
>>> X = pd.DataFrame({"income": [900, 1200, None, 4000, 5200, 6100] * 5, "housing": ["rent", "own"] * 15})
>>> y = [1, 1, 1, 0, 0, 0] * 5
>>> float(cross_val_score(Logistic(), X, y, scoring="roc_auc").mean())
1.0
"""

from creditbench.estimators.card.scorecard import Scorecard
from creditbench.estimators.hybrid import Hybrid
from creditbench.estimators.llm import LLMScorer
from creditbench.estimators.logistic import Logistic
from creditbench.estimators.short_card import ShortCard
from creditbench.estimators.trees.boosters import HistogramBoosting, LightGBM, XGBoost
from creditbench.estimators.trees.forest import RandomForest
from creditbench.estimators.woe import WoECard

__all__ = [
    "HistogramBoosting",
    "Hybrid",
    "LLMScorer",
    "LightGBM",
    "Logistic",
    "RandomForest",
    "Scorecard",
    "ShortCard",
    "WoECard",
    "XGBoost",
]
