"""What the papers' plots show. `drawing.py` turns them into pictures."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from creditbench.app.charts.style import THEME, marker
from creditbench.app.figures import estimate_parts
from creditbench.studies.results.wording import title

Numbers = NDArray[np.float64]
_BAR_COLOUR = "#D5DCE3"


@dataclass(frozen=True)
class Series:
    """Values that are drawn in one way. A value that is NaN is left out, and a series without a label has no key."""

    kind: Literal["bars", "points", "line", "guide"]
    label: str
    colour: str
    x: Numbers
    y: Numbers
    interval: tuple[Numbers, Numbers] | None = None
    """The low and high end of each value."""
    symbol: int = 0
    """Which marker it has, so that it can be told from others without colour."""


@dataclass(frozen=True)
class Plot:
    """Series on one pair of axes. With `names`, x counts them from zero."""

    series: list[Series]
    x_title: str
    y_title: str = ""
    names: list[str] | None = None
    y_is_share: bool = False


def _numbers(column: pd.Series) -> Numbers:
    return column.to_numpy(dtype=float)


def _with_intervals(estimates: pd.Series, label: str) -> Series:
    parts = estimate_parts(estimates)
    places = np.arange(len(parts), dtype=float)
    interval = _numbers(parts["low"]), _numbers(parts["high"])
    return Series("points", label, THEME["safer"], places, _numbers(parts["value"]), interval)


def observed_and_expected(table: pd.DataFrame, by: str) -> Plot:
    """Each grade's or vintage's default rate with its interval, against its mean PD."""
    observed = _with_intervals(table["default_rate"], "Observed default rate")
    expected = Series("bars", "Expected: the mean PD", _BAR_COLOUR, observed.x, _numbers(table["mean_pd"]))
    return Plot([expected, observed], by.capitalize(), names=list(map(str, table[by])), y_is_share=True)


def gini_over_time(table: pd.DataFrame, by: str, reference: float | None) -> Plot:
    """Each period's Gini with its interval, and the test rows' Gini as a line."""
    series = [_with_intervals(table["gini"], "Gini")]
    if reference is not None:
        across = np.array([-0.5, len(table) - 0.5])
        series.insert(0, Series("guide", "At validation", THEME["neutral"], across, np.full(2, reference)))
    return Plot(series, by.capitalize(), names=list(map(str, table[by])))


def curves(table: pd.DataFrame, x: tuple[str, str], y: tuple[str, str]) -> Plot:
    """A line for each scorer, beside the diagonal. `x` and `y` are each a column and its title."""
    ends = np.array([0.0, 1.0])
    series = [Series("guide", "", THEME["neutral"], ends, ends)]
    for place, (name, rows) in enumerate(table.groupby("scorer", sort=False)):
        colour = marker(name, place)["color"]
        series.append(Series("line", title(name), colour, _numbers(rows[x[0]]), _numbers(rows[y[0]]), symbol=place))
    return Plot(series, x_title=x[1], y_title=y[1])
