"""One file's bins, applied to another file."""

import numpy as np
import pandas as pd
import pytest

import creditbench
from creditbench.binning.bins import Bins
from creditbench.binning.plan import BinPlan, FactorPlan
from creditbench.estimators import WoECard
from creditbench.studies.results.cards import card_verdict, whole_card
from tests.books import FAULTS, fault, study_of, with_cutoff
from tests.wording import says


def plan_of(name):
    return whole_card(study_of(creditbench.run(fault(name), scorers="woe"))).plan_


def fitted(bins, bad_of_loans):
    """A card with these bins, on a column in which each value has so many bad loans of so many."""
    values = [value for value, (_, loans) in bad_of_loans.items() for _ in range(loans)]
    y = np.concatenate([np.arange(loans) < bad for bad, loans in bad_of_loans.values()])
    return WoECard(bins=BinPlan(factors={"x": FactorPlan(bins=bins)})).fit(pd.DataFrame({"x": values}), y)


def test_the_safest_bin_keeps_safe_points_when_no_loan_falls_in_it():
    run = creditbench.run(fault("empty_bin.later.csv"), bins=plan_of("empty_bin.csv"))
    (factor,) = (factor for factor in whole_card(study_of(run)).card_.factors if factor.name == "months_in_job")
    last = factor.bins.size - 1
    assert factor.rows[last] == 0
    assert factor.points[last] == factor.points[last - 1] == max(factor.points)
    assert "holds 0 training rows" in " ".join(run.summary()["warnings"])
    scored = with_cutoff(run, 0.3).score(FAULTS / "empty_bin.applicants.csv", "woe")
    assert scored["pd"][0] == scored["pd"][1]
    assert "decline" not in set(scored["decision"])


def test_a_range_with_too_few_loans_takes_its_nearest_neighbours_points_or_the_riskier_ones():
    card = fitted(Bins(edges=[1, 2, 3, 4, 5]), {2: (10, 100), 4: (50, 100), 5: (20, 100), 6: (2, 2)})
    first, safest, between, riskiest, middling, last = card.card_.factors[0].points[:6]
    assert safest > middling > riskiest
    assert (first, between, last) == (safest, riskiest, middling)
    assert [warning.params["rows"] for warning in card.fit_warnings()] == [0, 0, 2]


@pytest.mark.slow
def test_bins_give_the_same_card_on_a_file_in_capitals():
    plan = plan_of("rules.csv")
    plain, capitals = (creditbench.run(fault(name), bins=plan) for name in ("rules.csv", "rules.capitals.csv"))
    summary = capitals.summary()
    assert summary["scorers"]["woe"]["auc"] == plain.summary()["scorers"]["woe"]["auc"]
    assert summary["bins_fit"]["auc_cost"] == pytest.approx(0)
    assert not any(factor.rows[-1] for factor in whole_card(study_of(capitals)).card_.factors if factor.bins.groups)


@pytest.mark.parametrize(
    ("listed", "written"), [(("no", "yes"), ("N", "Y")), (("1", "Own home"), ("1.0", "OWN  HOME."))]
)
def test_categories_match_as_an_applicants_do(listed, written):
    card = fitted(Bins(groups=[[level] for level in listed]), {written[0]: (10, 100), written[1]: (50, 80)})
    assert card.card_.factors[0].rows == (100, 80, 0, 0)


def test_empty_groups_and_unlisted_categories_are_counted_in_warnings():
    card = fitted(Bins(groups=[["own"], ["rent"], ["boat"]]), {"own": (10, 100), "rent": (50, 100), "van": (9, 30)})
    empty, unlisted = map(str, card.fit_warnings())
    assert says(empty, "card-empty-groups", groups=1, name="x")
    assert "30 of the 230 training rows" in unlisted


@pytest.mark.slow
def test_the_result_says_what_bins_that_no_longer_fit_cost():
    plan = BinPlan(factors={"utilisation": FactorPlan(bins=Bins(edges=[50]))})
    given, afresh = creditbench.run(fault("valley.csv"), bins=plan), creditbench.run(fault("valley.csv"), scorers="woe")
    summary, fresh_auc = given.summary(), afresh.summary()["scorers"]["woe"]["auc"]
    assert summary["bins_fit"]["auc_cost"] == pytest.approx(fresh_auc - summary["scorers"]["woe"]["auc"])
    assert "clearly worse" in " ".join(summary["warnings"])
    assert f"test AUC of {fresh_auc:.3f}" in str(card_verdict(study_of(given), "woe"))
    assert afresh.summary()["bins_fit"] is None
