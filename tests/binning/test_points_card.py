import numpy as np
import pandas as pd
import pytest

from creditbench.binning.bins import Bins
from creditbench.binning.card import CardFactor, PointsCard
from creditbench.binning.scaling import Scaling
from creditbench.estimators import Hybrid, Scorecard, WoECard
from tests.books import loans

HOUSING = CardFactor(
    name="housing",
    label="housing",
    bins=Bins(groups=[["boat"], ["own"], ["tent"]]),
    points=[-10, 4, -30, 1, 0],
    rows=[3, 90, 1, 6, 0],
)


def test_pooled_categories_get_the_mean_points_of_their_rows():
    pooled = HOUSING.pooling({"own"})
    assert pooled.rows == (90, 6, 4)
    # Three boats at -10 and one tent at -30.
    assert pooled.points_of(pd.Series(["own", None, "boat", "castle"])).tolist() == [4, 1, -15, -15]


def test_a_blank_takes_the_points_of_its_stand_in():
    card = PointsCard(base=500, factors=[HOUSING], scaling=Scaling())
    applicants = pd.DataFrame({"housing": [None, "own"]})
    assert card.scoring_blanks_as({"housing": "tent"}).totals(applicants).tolist() == [470, 504]


@pytest.mark.parametrize(
    "scorer", [WoECard(), Scorecard(), Hybrid(dictionary={"income": {"direction": "-"}}, default_rate=0.1)]
)
def test_every_cards_points_give_its_pds(scorer):
    table = loans(200)
    outcomes = table.pop("default")
    scorer.fit(table, np.full(200, -1) if isinstance(scorer, Hybrid) else outcomes)
    applicants = loans(30, 1).assign(housing="castle")
    applicants.loc[:9, "income"] = np.nan
    assert scorer.is_a_card
    good_to_bad = 20 * 2 ** ((scorer.points_card().totals(applicants) - 600) / 20)
    np.testing.assert_allclose(scorer.predict_pd(applicants), 1 / (1 + good_to_bad))
