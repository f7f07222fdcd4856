"""Every scorer gives one PD for a row, however it is fitted and used, and whatever types the columns have."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline

import creditbench
from creditbench.estimators.registry import SCORERS
from creditbench.estimators.trees.boosting import Booster
from creditbench.estimators.trees.forest import RandomForest
from creditbench.estimators.tuning import fit_and_score
from creditbench.studies.fitting import new_scorer, training_sample
from creditbench.studies.models import stored_scorer
from tests.books import loans, portfolio_of, study_of
from tests.worded_notes import worded_notes

DICTIONARY = b"column,kind,role\nguarantor,number,feature\nbranch,category,feature\nnote,text,feature"
NUMBERS = ["float64", "Float64", "Int64", "int64[pyarrow]", "double[pyarrow]", "object"]
TEXTS = ["str", "string", "string[pyarrow]", "object", "category"]
# In `fit`, a type says whether the column is a number or a category. Afterwards it says nothing.
TYPES_TO_FIT = {
    "income": NUMBERS,
    "previous_late": NUMBERS,
    "guarantor": [*NUMBERS, "boolean", "bool[pyarrow]"],
    "branch": ["category"],
    "housing": TEXTS,
    "note": TEXTS,
}
TYPES_TO_SCORE = TYPES_TO_FIT | {
    "income": NUMBERS + TEXTS,
    "previous_late": NUMBERS + TEXTS,
    "branch": NUMBERS + TEXTS,
}


def book():
    """Synthetic loans with rare blanks in each column, common ones in `income`, and rare categories, and a note."""
    random = np.random.default_rng(0)
    table = loans(160)
    table["guarantor"] = (random.random(160) < 0.5 - 0.3 * table["default"]).astype(int)
    table["branch"] = random.integers(1, 3, 160) + table["default"] * random.integers(0, 2, 160)
    table["note"] = worded_notes(table["default"], random)
    table.loc[:11, "housing"] = ["boat", "hostel", "van"] * 4
    for name in TYPES_TO_FIT:
        table[name] = table[name].mask(random.random(160) < (0.2 if name == "income" else 0.04))
    return table[[*TYPES_TO_FIT, "default"]]


def retyped(table, types, random):
    """The same values, with each column in one of its types at random, and any categories in any order."""
    table = table.astype({name: random.choice(own).item() for name, own in types.items()})
    for name, values in table.select_dtypes("category").items():
        table[name] = values.cat.reorder_categories(random.permutation(values.cat.categories))
    for name, values in table.items():
        if values.dtype == object:
            table[name] = values.where(values.notna(), [None, np.nan, pd.NA][random.integers(3)])
    return table


@pytest.fixture(autouse=True)
def small_models(monkeypatch):
    """The property holds for models of any size, and most of the time would go into refitting large ones."""
    monkeypatch.setattr("creditbench.estimators.tuning.FOLDS", 2)
    monkeypatch.setattr("creditbench.estimators.hybrid._FOREST_SIZE", 10)
    monkeypatch.setattr("creditbench.estimators.short_card._SYNTHETIC_ROWS", 1000)
    for constructor in (RandomForest.__init__, Booster.__init__):
        # The first parameter of both is the number of trees.
        monkeypatch.setattr(constructor, "__defaults__", (20, *constructor.__defaults__[1:]))


@pytest.mark.parametrize(("seed", "name"), list(enumerate(SCORERS)), ids=list(SCORERS))
@pytest.mark.slow
def test_a_row_has_one_pd(seed, name, endpoint):
    random = np.random.default_rng(seed)
    table = book()
    portfolio = portfolio_of(table, dictionary=DICTIONARY)
    run = creditbench.run(portfolio, scorers=name, teacher="scorecard", **endpoint.options)
    study = study_of(run)
    assert study.columns == list(TYPES_TO_FIT)
    tags = SCORERS[name].tags
    rows = study.loans.train
    if tags.asks_about_applicants:
        rows = np.setdiff1d(rows, study.loans.partition.validation)
    training = table.iloc[rows]
    tested = table.iloc[study.loans.test]
    assert tested.isna().any().sum() >= 3
    assert tested["housing"].isin(["boat", "hostel", "van"]).any()
    by_the_run = study.scored(name).test_raw

    by_a_fold = fit_and_score(new_scorer(study, name), training_sample(study, rows), tested)
    np.testing.assert_allclose(by_a_fold, by_the_run, atol=1e-9)

    choose = ColumnTransformer([("kept", "passthrough", list(TYPES_TO_FIT))], verbose_feature_names_out=False)
    pipeline = make_pipeline(choose.set_output(transform="pandas"), new_scorer(study, name))
    pipeline.fit(retyped(training, TYPES_TO_FIT, random), training["default"])
    for _ in range(5):
        by_a_pipeline = pipeline.predict_proba(retyped(tested, TYPES_TO_SCORE, random))[:, 1]
        np.testing.assert_allclose(by_a_pipeline, by_the_run, atol=1e-9)

    if tags.can_be_frozen:
        assert stored_scorer(study, name).text_columns == ["note"]
        run.choose_cutoff(name, cutoff=0.5)
        applicants = retyped(tested, TYPES_TO_SCORE | {"guarantor": NUMBERS}, random)
        by_a_version = run.freeze(name, "personal").score(applicants, reasons=False)["pd"]
        np.testing.assert_allclose(by_a_version, by_the_run, atol=1e-6)
