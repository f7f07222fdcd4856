"""Contributions for a scorer that has none of its own."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from creditbench.estimators import Logistic
from creditbench.estimators.attribution import contributions_by_replacing, typical_values
from creditbench.estimators.base import Scorer
from creditbench.estimators.tags import ScorerTags
from creditbench.portfolio.sample.sample import Sample
from tests.books import loans


class SilentLogistic(Logistic):
    tags = ScorerTags()
    _contributions = Scorer._contributions


def test_an_interaction_is_shared_equally_and_an_ignored_column_gets_nothing():
    X = pd.DataFrame({"a": [1.0], "b": [2.0], "c": [5.0]})

    def pds_of(rows):
        return expit(-2 + rows["a"] + rows["a"] * rows["b"]).to_numpy()

    values, base = contributions_by_replacing(pds_of, X, {"a": 0.0, "b": 0.0, "c": 0.0})
    assert values.iloc[0].to_dict() == pytest.approx({"a": 2, "b": 1, "c": 0})
    assert base == pytest.approx(-2)


def test_they_add_up_and_tell_applicants_apart_as_a_regressions_own_do():
    table = loans()
    X, y = table[["income", "amount", "housing"]], table["default"]
    silent = SilentLogistic().fit(X, y)
    found = SilentLogistic().load(silent.dump()).contributions(X)
    own = Logistic().fit(X, y).contributions(X).values
    assert found.base + found.values.sum(axis=1).to_numpy() == pytest.approx(logit(silent.predict_pd(X)))
    assert np.allclose(found.values - found.values.mean(), own - own.mean())


def test_a_typical_number_is_no_special_code_and_no_borrowers_own():
    X = pd.DataFrame({"income": [-1.0, -1.0, -1.0, 1234.56, 2345.67, 9876.54], "empty": np.nan})
    typical = typical_values(Sample(X, np.zeros(6, np.int8), special_codes={"income": (-1.0,)}))
    assert typical["income"] == pytest.approx(2345.67, rel=0.01)
    assert typical["income"] not in X["income"].tolist()
    assert typical["empty"] is None
