"""The papers' plots. Each function takes its table first, and the axes to draw on last."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from creditbench.app.charts.style import marker
from creditbench.app.figures import estimate_parts
from creditbench.assets import load_toml
from creditbench.studies.results.wording import title

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_THEME = load_toml("theme.toml")
_MARKERS = "osD^vP*X"
_MOST_TICKS = 5


def _with_intervals(axes: "Axes", estimates: pd.Series, label: str) -> None:
    parts = estimate_parts(estimates)
    reach = [parts["value"] - parts["low"], parts["high"] - parts["value"]]
    axes.errorbar(range(len(parts)), parts["value"], reach, fmt="o", color=_THEME["safer"], markersize=4, label=label)


def _name_the_ticks(axes: "Axes", names: pd.Series) -> None:
    places = np.arange(0, len(names), len(names) // _MOST_TICKS + 1) if names.str.len().max() > 3 else range(len(names))
    axes.set_xticks(places, names.iloc[places])


def observed_and_expected(table: pd.DataFrame, by: str, axes: "Axes") -> None:
    """Each grade's or vintage's default rate with its interval, against its mean PD."""
    axes.bar(range(len(table)), table["mean_pd"], color="#D5DCE3", label="Expected: the mean PD")
    _with_intervals(axes, table["default_rate"], "Observed default rate")
    _name_the_ticks(axes, table[by])
    axes.set_xlabel(by.capitalize())
    axes.yaxis.set_major_formatter("{x:.0%}")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0)


def gini_over_time(table: pd.DataFrame, by: str, reference: float | None, axes: "Axes") -> None:
    """With the test rows' Gini as a line."""
    _with_intervals(axes, table["gini"], "Gini")
    if reference is not None:
        axes.axhline(reference, color=_THEME["neutral"], linestyle="--", label="At validation")
    _name_the_ticks(axes, table[by])
    axes.set_xlabel(by.capitalize())
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0)


def curves(table: pd.DataFrame, x: tuple[str, str], y: tuple[str, str], axes: "Axes") -> None:
    """A line for each scorer, beside the diagonal. `x` and `y` are each a column and its title."""
    axes.plot([0, 1], [0, 1], ":", color=_THEME["neutral"], linewidth=0.8)
    for place, (name, rows) in enumerate(table.groupby("scorer", sort=False)):
        look = {"color": marker(name, place)["color"], "marker": _MARKERS[place % len(_MARKERS)], "markersize": 3}
        axes.plot(rows[x[0]], rows[y[0]], label=title(name), linewidth=1, markevery=len(rows) // 10 + 1, **look)
    axes.set(xlabel=x[1], ylabel=y[1])
    axes.legend(fontsize=6.5)
