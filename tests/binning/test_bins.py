"""Bins and their evidence, against optbinning, brute force and hand calculations."""

import os
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest
from scipy.special import xlogy

from creditbench.binning.bins import Bins
from creditbench.binning.evidence import Tally, bin_table
from creditbench.binning.optimal import best_cuts
from creditbench.binning.search import BinRules, find_bins
from creditbench.portfolio.dictionary import Column
from tests.books import loans


def tally(y):
    return Tally(np.array(y, float), 1 - np.array(y, float))


def found(values, y, kind="number", **fields):
    return find_bins(Column(name="x", label="x", kind=kind, **fields), pd.Series(values), tally(y), BinRules())


def by_level(bad_of_hundred):
    levels = np.repeat(list(bad_of_hundred), 100)
    return levels, np.concatenate([np.arange(100) < bad for bad in bad_of_hundred.values()])


@pytest.mark.slow
def test_woe_and_information_value_equal_optbinnings_on_given_bins():
    if not os.environ.get("CI"):
        pytest.importorskip("optbinning", reason="needs the benchmark extra")
    from optbinning import OptimalBinning

    table, edges = loans(2000), [2000.5, 3000.5, 4500.5]
    table.loc[:59, "income"] = -9
    theirs = OptimalBinning(user_splits=edges, user_splits_fixed=[True] * 3, monotonic_trend=None, special_codes=[-9])
    expected = theirs.fit(table["income"], table["default"]).binning_table.build(add_totals=False)
    ours = bin_table(Bins(edges=edges, specials=[-9]), table["income"], tally(table["default"]))
    assert ours["loans"].tolist() == expected["Count"].tolist()
    assert ours["woe"].tolist() == pytest.approx(expected["WoE"].tolist(), abs=1e-9)
    assert ours["information_value"].tolist() == pytest.approx(expected["IV"].tolist(), abs=1e-9)


def test_each_value_falls_in_the_bin_that_its_label_names():
    ranges, groups = Bins(edges=[10, 20], specials=[15]), Bins(groups=[["own", "family"], ["rent"]])
    assert [ranges.labels[each] for each in ranges.positions(pd.Series([10, 10.01, 15, 21, None]))] == [
        "up to 10",
        "over 10, up to 20",
        "code 15",
        "over 20",
        "not provided",
    ]
    assert groups.positions(pd.Series(["family", "rent", None, "boat"])).tolist() == [0, 1, 2, 3]


def fit_of(narrow, cuts, sign, may_turn):
    spans = list(pairwise([0, *cuts, len(narrow.bad)]))
    bad, good = (np.array([counts[low:high].sum() for low, high in spans]) for counts in (narrow.bad, narrow.good))
    rate = bad / (bad + good)
    steps = np.sign(sign * np.diff(rate)).tolist()
    allowed = {1, -1} if may_turn else {1}
    if (bad + good < 25).any() or not set(steps) <= allowed or steps != sorted(steps, reverse=True):
        return -np.inf
    return (xlogy(bad, rate) + xlogy(good, 1 - rate) - 0.5).sum()


@pytest.mark.parametrize("may_turn", [False, True])
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("seed", range(8))
def test_no_other_cuts_of_that_shape_fit_better(seed, sign, may_turn):
    narrow = Tally(*np.random.default_rng(seed).integers(1, 20, (2, 8)).astype(float))
    every = [cuts for size in range(8) for cuts in combinations(range(1, 8), size)]
    cuts, fit = best_cuts(narrow, sign, 25, 0.5, may_turn)
    assert fit == pytest.approx(max(fit_of(narrow, each, sign, may_turn) for each in every))
    assert fit == pytest.approx(fit_of(narrow, cuts, sign, may_turn))


@pytest.mark.parametrize("seed", range(4))
def test_bins_are_monotone_large_enough_and_have_round_edges(seed):
    book = loans(1500, seed)
    bins = found(book["income"], book["default"])
    table = bin_table(bins, book["income"], tally(book["default"]))[: bins.size]
    assert bins.size > 2
    assert table["bad_rate"].is_monotonic_decreasing
    assert table["loans"].min() >= 30
    assert all(edge % 10 == 0 for edge in bins.edges)


def test_a_stated_direction_is_never_turned_round():
    assert found(*by_level({1: 50, 2: 30, 3: 10})).edges == (1, 2)
    assert found(*by_level({1: 50, 2: 30, 3: 10}), direction="+").edges == ()


def test_a_special_code_has_a_bin_of_its_own():
    book = loans(1000)
    book.loc[:49, "income"] = 99999999
    assert "code 99999999" in found(book["income"], book["default"]).labels


def test_bands_keep_their_order_and_other_categories_go_by_risk():
    bands = found(*by_level({"0-5": 10, "5-10": 45, "10-20": 30, "20+": 70}), "category")
    assert bands.groups == (("0-5",), ("5-10", "10-20"), ("20+",))
    assert found(*by_level({"a": 50, "b": 10, "c": 11}), "category").groups == (("b", "c"), ("a",))


def test_rare_categories_share_a_bin():
    levels, y = by_level({"a": 50, "b": 10})
    groups = found([*levels, "x", "x", "y", "y"], [*y, 1, 1, 0, 0], "category").groups
    assert any({"x", "y"} <= set(group) for group in groups)
