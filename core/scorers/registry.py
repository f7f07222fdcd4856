"""Every scorer by name, in the order in which a run fits them: the quick ones first."""

from creditbench.scorers.base import Scorer
from creditbench.scorers.baselines import ApproveAll, Baseline, DenyAll, RandomScore
from creditbench.scorers.boosters import FixedLightGBM, HistogramBoosting, LightGBM, XGBoost
from creditbench.scorers.forest import RandomForest
from creditbench.scorers.hybrid import Hybrid
from creditbench.scorers.llm import LLMScorer
from creditbench.scorers.logistic import Logistic
from creditbench.scorers.scorecard import Scorecard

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
