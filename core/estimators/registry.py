"""Every scorer by name, in the order in which a run fits them: the quick ones first."""

from collections.abc import Iterable
from inspect import signature

from creditbench.estimators.base import Scorer
from creditbench.estimators.baselines import ApproveAll, DenyAll, RandomScore
from creditbench.estimators.card.scorecard import Scorecard
from creditbench.estimators.hybrid import Hybrid
from creditbench.estimators.llm import LLMScorer
from creditbench.estimators.logistic import Logistic
from creditbench.estimators.short_card import ShortCard
from creditbench.estimators.tags import ScorerTags
from creditbench.estimators.trees.boosters import FixedLightGBM, HistogramBoosting, LightGBM, XGBoost
from creditbench.estimators.trees.forest import RandomForest
from creditbench.estimators.woe import WoECard

# The scorers that stand in where the analyst names none: for prompts, for given bins, and for a book without outcomes.
LLM = "llm"
WOE_CARD = "woe"
SCORECARD = "scorecard"

SCORERS: dict[str, type[Scorer]] = {
    "approve-all": ApproveAll,
    "deny-all": DenyAll,
    "random": RandomScore,
    "logistic": Logistic,
    WOE_CARD: WoECard,
    "lightgbm": LightGBM,
    "lightgbm-fixed": FixedLightGBM,
    "xgboost": XGBoost,
    "hist-gb": HistogramBoosting,
    "random-forest": RandomForest,
    SCORECARD: Scorecard,
    "hybrid": Hybrid,
    "short-card": ShortCard,
    LLM: LLMScorer,
}


def tags_of(name: str) -> ScorerTags:
    """The named scorer's tags. A column of scores from elsewhere has the defaults."""
    return SCORERS.get(name, Scorer).tags


def llm_scorer_among(names: Iterable[str]) -> str | None:
    """The one that asks an LLM about each applicant, if there is one."""
    return next((name for name in names if tags_of(name).asks_about_applicants), None)


def whole_cards() -> list[str]:
    """The scorers whose bins can be edited and given."""
    return [name for name in SCORERS if tags_of(name).has_whole_points]


def settings_taken_by(name: str) -> list[str]:
    """The parameters of the named scorer's constructor. A study passes it those of its settings that are among them."""
    return list(signature(SCORERS[name]).parameters)
