import json

import numpy as np
import pytest
import shap
from scipy.special import expit
from sklearn.base import clone, is_classifier
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

import creditbench
from creditbench.estimators.registry import SCORERS
from creditbench.llm.settings import LLMSettings
from creditbench.metrics.ranking import auc
from creditbench.store.store import Store
from creditbench.studies.fitting import new_scorer
from creditbench.studies.settings import RunSettings
from creditbench.studies.study import PlannedStudy
from tests.books import ML, book_of, loans, public_file

AWKWARD = 'income, [EUR] {"x"}'


@pytest.fixture(scope="module")
def awkward_loans():
    table = loans().rename(columns={"income": AWKWARD}).assign(seldom=[1.5] + [np.nan] * 299)
    table.loc[book_of(table).test[0], "housing"] = "boat"
    return book_of(table)


@pytest.fixture
def bench(awkward_loans, endpoint):
    llm = LLMSettings(model="openai:fake", base_url=endpoint.url)
    return PlannedStudy(Store(), awkward_loans, RunSettings(llm=llm))


def fitted(bench, name):
    book = bench.loans
    return new_scorer(bench, name).fit_sample(book.sample(book.train)), book.features(book.test)


@pytest.mark.parametrize("name", SCORERS)
def test_every_scorer_keeps_the_contract(bench, name):
    scorer, X = fitted(bench, name)
    pds = scorer.predict_proba(X)[:, 1]
    assert is_classifier(scorer)
    assert clone(scorer).get_params() == scorer.get_params()
    assert ((pds >= 0) & (pds <= 1)).all()
    assert X.isna().any().any()
    assert "boat" in X["housing"].tolist()
    np.testing.assert_allclose([scorer.predict_pd(X.iloc[[row]])[0] for row in range(6)], pds[:6], atol=1e-12)
    np.testing.assert_array_equal(scorer.predict_pd(X[X.columns[::-1]]), pds)
    np.testing.assert_array_equal(
        new_scorer(bench, name).load(json.loads(json.dumps(scorer.dump()))).predict_pd(X), pds
    )
    if scorer.tags.explains:
        parts = scorer.contributions(X)
        total = parts.base + parts.values.sum(axis=1)
        # A card of whole points needs only the columns that it keeps.
        assert list(parts.values) == (scorer.needed_columns if scorer.tags.has_whole_points else list(X))
        np.testing.assert_allclose(expit(total) if parts.scale == "log-odds" else total, pds, atol=1e-5)


def test_the_stored_forest_is_scikit_learns_and_its_values_are_shaps(bench):
    scorer, X = fitted(bench, "random-forest")
    book, encode = bench.loans, scorer.encoder_.transform
    y = book.outcomes(book.train)
    forest = RandomForestClassifier(criterion="entropy", random_state=1, **scorer.params_).fit(
        encode(book.features(book.train)), y
    )
    np.testing.assert_allclose(scorer.predict_pd(X), 0.99 * forest.predict_proba(encode(X))[:, 1] + 0.01 * y.mean())
    expected = scorer.encoder_.gather(shap.TreeExplainer(forest).shap_values(encode(X))[:, :, 1], X.index)
    np.testing.assert_allclose(scorer.contributions(X).values, 0.99 * expected, atol=1e-6)


def test_the_stored_histogram_boosting_is_scikit_learns(bench, monkeypatch):
    models, fit = [], HistGradientBoostingClassifier.fit
    monkeypatch.setattr(
        HistGradientBoostingClassifier, "fit", lambda self, *data: models.append(self) or fit(self, *data)
    )
    scorer, X = fitted(bench, "hist-gb")
    np.testing.assert_allclose(scorer.predict_pd(X), models[0].predict_proba(scorer.encoder_.transform(X))[:, 1])


@pytest.mark.parametrize("name", ML)
def test_twelve_rows_are_enough_to_learn_something(bench, name):
    rows = bench.some_of(bench.loans.train, 12)
    scorer = SCORERS[name]().fit(bench.loans.features(rows), bench.loans.outcomes(rows))
    assert np.ptp(scorer.predict_pd(bench.loans.features(bench.loans.test))) > 0.01


@pytest.mark.parametrize("name", ["logistic", "lightgbm"])
def test_categories_called_none_and_na_reach_the_model(name):
    table = loans(400).assign(default=lambda t: ((t["housing"] == "None") | (t.index % 9 == 0)).astype(int))
    book = book_of(table, dictionary=b"column,role\nhousing,feature")
    scorer, X = fitted(PlannedStudy(Store(), book, RunSettings()), name)
    assert auc((X["housing"] == "None").to_numpy(int), scorer.predict_pd(X)).value > 0.99


@pytest.mark.parametrize(
    ("name", "target", "bad", "floor"), [("hmeq.csv", "BAD", 1, 0.95), ("credit-g.csv", "class", "bad", 0.76)]
)
@pytest.mark.slow
@pytest.mark.exhaustive
def test_lightgbm_on_public_files(name, target, bad, floor):
    portfolio = creditbench.load(public_file(name), target=target, bad=bad)
    runs = [creditbench.run(portfolio, scorers="lightgbm", seed=seed) for seed in (1, 2, 3)]
    assert np.mean([run.summary()["scorers"]["lightgbm"]["auc"] for run in runs]) >= floor
