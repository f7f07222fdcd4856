"""Every scorer by name, in the order in which a run fits them: the quick ones first."""

from creditbench.estimators.base import Scorer
from creditbench.estimators.baselines import ApproveAll, Baseline, DenyAll, RandomScore
from creditbench.estimators.card.scorecard import Scorecard
from creditbench.estimators.hybrid import Hybrid
from creditbench.estimators.llm import LLMScorer
from creditbench.estimators.logistic import Logistic
from creditbench.estimators.trees.boosters import FixedLightGBM, HistogramBoosting, LightGBM, XGBoost
from creditbench.estimators.trees.forest import RandomForest

SCORERS: dict[str, type[Scorer]] = {
    "approve-all": ApproveAll,
    "deny-all": DenyAll,
    "random": RandomScore,
    "logistic": Logistic,
    "lightgbm": LightGBM,
    "lightgbm-fixed": FixedLightGBM,
    "xgboost": XGBoost,
    "hist-gb": HistogramBoosting,
    "random-forest": RandomForest,
    "scorecard": Scorecard,
    "hybrid": Hybrid,
    "llm": LLMScorer,
}
BASELINES = tuple(name for name, scorer in SCORERS.items() if issubclass(scorer, Baseline))
MACHINE_LEARNING = tuple(name for name, scorer in SCORERS.items() if scorer.needs_labels)
