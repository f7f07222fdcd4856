"""Every scorer by name, in the order in which a run fits them: the quick ones first."""

from creditbench.estimators.base import Scorer
from creditbench.estimators.baselines import ApproveAll, Baseline, DenyAll, RandomScore
from creditbench.estimators.card.scorecard import Scorecard, StartsFromBeliefs
from creditbench.estimators.hybrid import Hybrid
from creditbench.estimators.llm import LLMScorer
from creditbench.estimators.logistic import Logistic
from creditbench.estimators.short_card import ShortCard
from creditbench.estimators.tags import ScorerTags
from creditbench.estimators.trees.boosters import FixedLightGBM, HistogramBoosting, LightGBM, XGBoost
from creditbench.estimators.trees.forest import RandomForest
from creditbench.estimators.whole_points import WholePoints
from creditbench.estimators.woe import WoECard

SCORERS: dict[str, type[Scorer]] = {
    "approve-all": ApproveAll,
    "deny-all": DenyAll,
    "random": RandomScore,
    "logistic": Logistic,
    "woe": WoECard,
    "lightgbm": LightGBM,
    "lightgbm-fixed": FixedLightGBM,
    "xgboost": XGBoost,
    "hist-gb": HistogramBoosting,
    "random-forest": RandomForest,
    "scorecard": Scorecard,
    "hybrid": Hybrid,
    "short-card": ShortCard,
    "llm": LLMScorer,
}


def tags_of(name: str) -> ScorerTags:
    """The named scorer's tags. A column of scores from elsewhere has the defaults."""
    return SCORERS.get(name, Scorer).tags


BASELINES = tuple(name for name, scorer in SCORERS.items() if issubclass(scorer, Baseline))
MACHINE_LEARNING = tuple(name for name, scorer in SCORERS.items() if scorer.tags.needs_labels)
FROM_BELIEFS = tuple(name for name, scorer in SCORERS.items() if issubclass(scorer, StartsFromBeliefs))
WHOLE_CARDS = tuple(name for name, scorer in SCORERS.items() if issubclass(scorer, WholePoints))
