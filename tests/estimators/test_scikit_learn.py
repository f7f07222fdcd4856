"""The exported estimators, as scikit-learn's own checks and tools use them."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import skew
from sklearn.compose import ColumnTransformer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from creditbench import InputError, estimators
from creditbench.estimators import (
    HistogramBoosting,
    Hybrid,
    LightGBM,
    LLMScorer,
    Logistic,
    RandomForest,
    Scorecard,
    ShortCard,
    WoECard,
    XGBoost,
)
from creditbench.metrics.weighted import Weighted
from tests.books import loans

TABLE = loans(400)
X, Y = TABLE.drop(columns=["loan_id", "sex", "default"]), TABLE["default"]
BOOSTING = {"rounds": 20, "learning_rate": 0.3, "column_share": 1.0}
QUICK = [
    Logistic(),
    Scorecard(),
    WoECard(),
    RandomForest(10),
    LightGBM(**BOOSTING),
    XGBoost(**BOOSTING),
    HistogramBoosting(**BOOSTING),
]


def exceptions(estimator):
    reasons = {}
    if not isinstance(estimator, Logistic | WoECard):
        reasons["check_sample_weight_equivalence_on_dense_data"] = (
            "Bins and leaf sizes count rows, because a row is one observation however many loans it stands for."
        )
    if not estimator.tags.needs_labels:
        reasons["check_classifiers_classes"] = "As in scikit-learn's semi-supervised classifiers, -1 means unlabelled."
    return reasons


@parametrize_with_checks(QUICK, expected_failed_checks=exceptions)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.slow
@parametrize_with_checks([Hybrid(), ShortCard(teacher="scorecard")], expected_failed_checks=exceptions)
@pytest.mark.exhaustive
def test_scikit_learns_checks_of_the_slower_scorers(estimator, check):
    check(estimator)


@pytest.mark.slow
@parametrize_with_checks([LLMScorer(llm="openai:fake")], legacy=False)
def test_scikit_learns_checks_of_the_llms_interface(estimator, check, endpoint, monkeypatch):
    """The further checks need a classifier that learns made-up numbers, which a language model does not."""
    # Those checks number their classes as they like, which an LLM scorer refuses.
    monkeypatch.setattr(LLMScorer, "_holds_beliefs", False)
    check(estimator.set_params(base_url=endpoint.url))


@pytest.mark.slow
@pytest.mark.parametrize("name", estimators.__all__)
def test_each_works_in_a_pipeline_under_cross_validation(name, endpoint):
    estimator = getattr(estimators, name)()
    if estimator.tags.needs_llm:
        estimator.set_params(**endpoint.options)
    choose = ColumnTransformer([("kept", "passthrough", list(X))], verbose_feature_names_out=False)
    pipeline = make_pipeline(choose.set_output(transform="pandas"), estimator)
    assert cross_val_score(pipeline, TABLE.head(200), Y.head(200), scoring="roc_auc", cv=2).mean() > 0.6
    assert not estimator.tags.needs_llm or pickle.loads(pickle.dumps(estimator)).llm == "openai:fake"


def test_a_grid_search_sets_plain_parameters():
    search = GridSearchCV(Logistic(), {"C": [1e-6, 1]}, scoring="neg_log_loss").fit(X, Y)
    assert search.best_params_ == {"C": 1}


@pytest.mark.parametrize("estimator", [*QUICK, Hybrid()], ids=lambda estimator: estimator.title)
def test_weights_move_the_pds_to_the_weighted_rate(estimator):
    weights = np.where(Y, 1, 5)
    pds = estimator.fit(X, Y, sample_weight=weights).predict_pd(X)
    assert np.average(pds, weights=weights) == pytest.approx(np.average(Y, weights=weights), abs=0.04)


def test_a_scorer_with_beliefs_refuses_labels_whose_bad_side_it_cannot_know():
    with pytest.raises(InputError, match="which outcome is bad"):
        Scorecard(dictionary={"income": {"direction": "-"}}).fit(X, Y.map({0: "good", 1: "bad"}))


@pytest.mark.parametrize("seed", range(5))
def test_weighted_statistics_equal_those_of_repeated_values(seed):
    random = np.random.default_rng(seed)
    values, weights = random.lognormal(size=30).round(1), random.integers(0, 5, 30)
    found, repeated = Weighted.of(values, weights), pd.Series(np.repeat(values, weights))
    assert [found.quantile(0.37), found.mean(), found.deviation(), found.skewness()] == pytest.approx(
        [repeated.quantile(0.37), repeated.mean(), repeated.std(), skew(repeated, bias=False)]
    )
