"""The analyst's edits, and the file that holds them."""

import pytest

from creditbench import InputError
from creditbench.binning.bins import Bins
from creditbench.binning.edits import FactorEditor
from creditbench.binning.plan import BinPlan, FactorPlan, read_bins

PLAN = BinPlan(
    factors={
        "income": FactorPlan(bins=Bins(edges=[10, 20, 30], specials=[99])),
        "housing": FactorPlan(bins=Bins(groups=[["own"], ["rent", "family"], ["other"]])),
    }
)
INCOME, HOUSING = FactorEditor(PLAN, "income", " policy "), FactorEditor(PLAN, "housing")


def test_ranges_are_merged_split_and_moved():
    assert INCOME.merge([2, 0, 1]).kept["income"] == Bins(edges=[30], specials=[99])
    assert INCOME.split(15).kept["income"].edges == (10, 15, 20, 30)
    assert INCOME.move(20, 25).kept["income"].edges == (10, 25, 30)


def test_groups_are_merged_and_regrouped():
    assert HOUSING.merge([0, 2]).kept["housing"].groups == (("own", "other"), ("rent", "family"))
    assert HOUSING.regroup(["family", "other"], 0).kept["housing"].groups == (("own", "family", "other"), ("rent",))
    assert HOUSING.regroup(["family"], None).kept["housing"].groups == (("own",), ("rent",), ("other",), ("family",))


def test_a_dropped_factor_comes_back_with_its_bins_and_both_edits_are_recorded():
    dropped = INCOME.drop()
    kept = FactorEditor(dropped, "income").keep()
    assert list(dropped.kept) == ["housing"]
    assert kept.factors == PLAN.factors
    assert [(edit.change, edit.note) for edit in kept.edits] == [("dropped", "policy"), ("kept", "")]


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda: INCOME.merge([0, 2]), "neighbouring"),
        (lambda: INCOME.merge([3, 4]), "special codes keep"),
        (lambda: INCOME.split(20), "already"),
        (lambda: INCOME.move(20, 30), "between its two neighbours"),
        (lambda: HOUSING.split(1), "holds categories"),
        (lambda: FactorEditor(INCOME.drop(), "housing").drop(), "at least one factor"),
    ],
)
def test_an_impossible_edit_names_its_cause(edit, cause):
    with pytest.raises(InputError, match=cause):
        edit()


def test_the_file_gives_the_plan_back_however_an_editor_saved_it():
    plan = INCOME.move(20, 20.1)
    assert read_bins(plan.as_json().encode()).plan == plan
    assert read_bins(plan.as_json().replace("\n", "\r\n").encode("utf-8-sig")).plan == plan


@pytest.mark.parametrize("text", ["", "[]", PLAN.as_json().replace("20.0", "5.0")])
def test_a_broken_file_is_refused(text):
    with pytest.raises(InputError, match="no bins file"):
        read_bins(text.encode())
