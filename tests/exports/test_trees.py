"""An export of trees takes the same way through them as LightGBM, which scores them all."""

import numpy as np
import pandas as pd
import pytest

import creditbench
from creditbench.estimators.encoding import Encoder
from creditbench.estimators.trees.tree_format import Tree, model_text
from creditbench.exports.program import Steps
from creditbench.exports.trees import Splits
from creditbench.portfolio.expressions.terms import column
from tests.books import ROOT
from tests.exports import targets
from tests.exports.test_equality import Trial

FILE = ROOT / "tests" / "fixtures" / "faults" / "zeros_and_negatives.csv"
TINY = float(np.float32(1e-35))


@pytest.mark.slow
def test_columns_with_zeros_and_negatives_are_exported(tmp_path):
    portfolio = creditbench.load(FILE, target="default", bad="1")
    book = portfolio, FILE, pd.read_csv(FILE), {"cutoff": 0.3}
    trial = Trial(creditbench.run(portfolio, scorers="lightgbm"), book, "lightgbm", tmp_path)
    trial.check(targets.in_sqlite, "sql", most=300)


@pytest.mark.parametrize("threshold", [-2e-35, -TINY, -1e-45, 0.0, 1e-36, TINY, 2e-35])
def test_a_number_beside_zero_goes_the_same_way_as_in_lightgbm(threshold):
    import lightgbm

    nodes = [[False, True, True], [0] * 3, [threshold] * 3, [False] * 3, [1, 0, 0], [2, 0, 0], [0.0, 1.0, 0.0], [1] * 3]
    booster = lightgbm.Booster(model_str=model_text([Tree(*map(np.array, nodes))], 1))
    sizes = np.array([0, 1e-45, 1e-36, TINY * (1 - 1e-7), TINY, TINY * (1 + 1e-9), TINY * (1 + 1e-7), 2e-35, 3e-35, 1])
    values = np.concatenate([sizes, -sizes])
    test = Splits(Steps(), Encoder().fit(pd.DataFrame({"x": values})), {"x": column("x")}, {}).goes_left(
        0, threshold, False
    )
    goes_left = {"le": np.less_equal, "lt": np.less}[test.operation](values, test.parts[1].value)
    assert goes_left.tolist() == (booster.predict(values.astype(np.float32)[:, None]) == 1).tolist()
