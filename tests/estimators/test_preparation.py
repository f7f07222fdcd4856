"""An estimator reads a column alike in any pandas type, and applies the rules for rare values in every fit."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.model_selection import cross_val_predict, cross_val_score

import creditbench
from creditbench import InputError
from creditbench.estimators import Hybrid, LightGBM, Logistic, Scorecard, WoECard
from creditbench.studies.payloads import FoldScores
from creditbench.workbench.card_editor import CardEditor
from tests.books import loans, portfolio_of, study_of

FIELDS = ["amount", "term", "previous_late", "housing"]


def fitted_on(values, dtype):
    """A model of one column with two values. A fifth of the first are bad, and three fifths of the second."""
    X = pd.DataFrame({"x": pd.Series(values, dtype=dtype).repeat(100)})
    return Logistic(C=1e6).fit(X, [1] * 20 + [0] * 80 + [1] * 60 + [0] * 40)


def pds_of(scorer, values, dtype=object):
    return scorer.predict_pd(pd.DataFrame({"x": pd.Series(values, dtype=dtype)})).tolist()


@pytest.mark.parametrize(
    ("fitted", "fitted_type", "given", "given_type"),
    [
        ([1, 2], "category", [1.0, 2.0], float),
        ([1, 2], "category", [1, 2], "Int64"),
        ([1, 2], "category", [1.0, 2.0], "category"),
        ([1, 2], "category", [1.0, 2.0], "double[pyarrow]"),
        ([1, 2], "category", ["1.0", " 2"], "str"),
        ([1, 2], "category", [Decimal("1.00"), 2], object),
        ([1.0, 2.0], "category", [1, 2], int),
        ([0.1, 0.2], "category", [0.1, 0.2], "float32"),
        (["1.0", "2.0"], "str", [1, 2], int),
        (["01", "02"], "str", [1, 2], "int64[pyarrow]"),
        (["own", "rent"], object, ["Own ", "RENT"], "string[pyarrow]"),
        (["own", "rent"], "string", ["own", "rent"], pd.ArrowDtype(pa.dictionary(pa.int8(), pa.string()))),
        ([False, True], "category", [0.0, 1.0], float),
        ([False, True], bool, [False, True], object),
        ([False, True], object, [False, True], "boolean"),
        ([False, True], "bool[pyarrow]", ["false", "TRUE"], "str"),
        ([900, 1200], int, ["900", "1.2e3"], "str"),
        ([900, 1200], "Int64", [900, 1200], "category"),
        ([900, 1200], object, [900.0, 1200.0], "Float64"),
        ([Decimal(900), Decimal(1200)], pd.ArrowDtype(pa.decimal128(6, 2)), [900, 1200], object),
    ],
    ids=str,
)
def test_a_value_is_the_same_in_any_type(fitted, fitted_type, given, given_type):
    assert pds_of(fitted_on(fitted, fitted_type), given, given_type) == pytest.approx([0.2, 0.6], abs=0.001)


@pytest.mark.parametrize("fitted", [[1, 2], ["own", "rent"]], ids=str)
@pytest.mark.parametrize(
    ("blank", "dtype"),
    [(None, object), (np.nan, float), (pd.NA, object), (pd.NA, "Int64"), (None, "null[pyarrow]"), ("", "str")],
    ids=str,
)
def test_a_column_of_nothing_but_blanks_is_scored_as_the_riskiest_value(fitted, blank, dtype):
    assert pds_of(fitted_on(fitted, None), [blank] * 2, dtype) == pytest.approx([0.6, 0.6], abs=0.001)


def test_a_number_that_is_no_level_is_unseen():
    scorer = fitted_on([1, 2], "category")
    assert pds_of(scorer, [3.0, 1.5], float) == pds_of(scorer, ["other", "other"])


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (["1,200"], "'1,200' is not a number"),
        (["inf"], "'inf' is not a number"),
        (pd.to_datetime(["2020-01-01"]), "holds dates"),
        (pd.to_timedelta([3], "D"), "is not a number"),
        ([[1, 2]], "one number or text"),
    ],
)
def test_what_is_no_number_is_refused_by_name(values, cause):
    with pytest.raises(InputError, match=f"'x' .*{cause}"):
        pds_of(fitted_on([900, 1200], int), values, None)


def test_a_column_that_stands_twice_is_refused():
    with pytest.raises(InputError, match="more than once"):
        fitted_on([1, 2], int).predict_pd(pd.DataFrame([[1, 2]], columns=["x", "x"]))


@pytest.fixture
def lucky():
    """Eight loans lack their late payments, and four others are on a boat. All twelve happened to be repaid."""
    table = loans()[[*FIELDS, "default"]]
    repaid = table.index[table["default"] == 0]
    table["previous_late"] = table["previous_late"].mask(table.index.isin(repaid[:8]))
    table.loc[repaid[8:12], "housing"] = "boat"
    return table


@pytest.mark.parametrize("scorer", [Logistic(), LightGBM(), WoECard(), Scorecard()], ids=lambda scorer: scorer.title)
def test_a_users_own_fit_learns_nothing_good_from_a_few_lucky_loans(scorer, lucky):
    scorer.fit(lucky[FIELDS], lucky["default"])
    X = lucky[FIELDS].dropna()
    assert scorer.predict_pd(X.assign(previous_late=np.nan)).mean() > scorer.predict_pd(X).mean() + 0.05
    on_a_boat = scorer.predict_pd(X.assign(housing="boat"))
    assert on_a_boat.tolist() == scorer.predict_pd(X.assign(housing="never seen")).tolist()


def test_the_hybrids_own_out_of_fold_scores_doubt_rare_blanks(lucky):
    pds = Hybrid().fit(lucky[FIELDS], lucky["default"]).held_out_pds()
    assert pds[lucky["previous_late"].isna()].mean() > pds.mean() + 0.05


@pytest.mark.parametrize("name", ["logistic", "woe"])
def test_a_curves_last_point_is_the_runs_model(name, lucky):
    portfolio = portfolio_of(lucky)
    (point,) = creditbench.curve(portfolio, scorers=name, budgets=["all"]).summary()["curve"]
    assert point["auc"] == pytest.approx(creditbench.run(portfolio, scorers=name).summary()["scorers"][name]["auc"])


def test_a_runs_folds_are_those_of_scikit_learns_cross_validation(lucky):
    study = study_of(creditbench.run(portfolio_of(lucky), scorers="logistic", cross_validate=True))
    X, y = lucky[FIELDS], lucky["default"]

    def by_scikit_learn(rows):
        folds = study.loans.sample(rows).folds(5, seed=1)
        return cross_val_predict(Logistic(), X.iloc[rows], y.iloc[rows], cv=folds, method="predict_proba")[:, 1]

    out_of_fold = study.scored("logistic").train
    np.testing.assert_allclose(out_of_fold, by_scikit_learn(study.loans.train), atol=1e-9)
    assert out_of_fold[X["previous_late"].isna().iloc[study.loans.train]].mean() > y.mean()
    first_repeat = study.read("folds/logistic", FoldScores).pds[0]
    np.testing.assert_allclose(first_repeat, by_scikit_learn(np.arange(len(X))), atol=1e-9)


def test_the_bin_editor_judges_a_plan_by_the_cards_that_it_would_give(lucky):
    study = study_of(creditbench.run(portfolio_of(lucky), scorers="woe"))
    editor = CardEditor(study, "woe")
    training = lucky.iloc[study.loans.train]
    folds = study.loans.sample(study.loans.train).folds(5, seed=1)
    card = WoECard(bins=editor.saved)
    areas = cross_val_score(card, training[FIELDS], training["default"], scoring="roc_auc", cv=folds)
    assert editor.held_out_auc(editor.saved) == pytest.approx(areas.mean())
