"""Plots side by side as one picture, which HTML and Word can both show. All lengths are in points."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from creditbench.app.report.pen import POINTS_AN_INCH, Pen, Point, text_width
from creditbench.app.report.plots import Numbers, Plot, Series

CHART_INCHES = 6.9
_AXES_HEIGHT = 121
# The room around each plot's axes. The legend comes above them.
_LEFT, _RIGHT, _BELOW, _ABOVE = 38, 12, 27, 7
_LEGEND_ROW, _KEY_WIDTH, _GAP = 10, 14, 8
_TICK = 3
_MOST_STEPS = 6
_MARKERS_A_LINE = 10
_LONGEST_LABEL = 32
_BAR_WIDTH = 0.8
_GRID_COLOUR = "#ECEFF2"


@dataclass(frozen=True)
class Axis:
    """The values at an axis's two ends, and the label of each tick by its value."""

    low: float
    high: float
    ticks: dict[float, str]

    def share(self, value: float) -> float:
        """How far along the axis the value lies, from 0 to 1."""
        return (value - self.low) / (self.high - self.low)


def number_axis(values: Numbers, is_share: bool = False) -> Axis:
    """An axis that holds all finite values, and ends on round ticks.

    >>> list(number_axis(np.array([0, 0.013]), is_share=True).ticks.values())
    ['0.0%', '0.5%', '1.0%', '1.5%']
    """
    finite = values[np.isfinite(values)]
    low, high = (finite.min(), finite.max()) if finite.size else (0, 1)
    if math.isclose(low, high, abs_tol=1e-9):
        high = low + 0.1
    least_step = (high - low) / _MOST_STEPS
    power = 10 ** math.floor(math.log10(least_step))
    step = next(each * power for each in (1, 2, 5, 10) if each * power >= least_step)
    # Rounding keeps a value that lies on a tick from asking for one more.
    counts = range(math.floor(round(low / step, 9)), math.ceil(round(high / step, 9)) + 1)
    decimals = -math.floor(round(math.log10(step), 9))
    form = f".{max(decimals - 2, 0)}%" if is_share else f".{max(decimals, 0)}f"
    return Axis(counts[0] * step, counts[-1] * step, {count * step: format(count * step, form) for count in counts})


def _name_axis(names: list[str], length: float) -> Axis:
    """A place for each name. Where their labels would touch, only every second or third one has a tick, and so on."""
    labels = list(map(_label, names))
    widest = max(map(text_width, labels)) + _GAP
    stride = math.ceil(widest * len(labels) / length)
    return Axis(-0.5, len(labels) - 0.5, {place: labels[place] for place in range(stride // 2, len(labels), stride)})


def _label(text: str) -> str:
    """A user's text as one short line."""
    line = " ".join(text.split())
    return line if len(line) <= _LONGEST_LABEL else line[: _LONGEST_LABEL - 1] + "…"


def _heights(series: Series) -> Numbers:
    """All that the y axis must hold. A bar rises from zero."""
    return np.concatenate([series.y, *(series.interval or ()), [0] if series.kind == "bars" else []])


class _Frame:
    """One plot's axes, at their place in the picture."""

    def __init__(self, pen: Pen, plot: Plot, top_left: Point, width: float) -> None:
        self._pen = pen
        self._plot = plot
        self._left, self._top = top_left
        self._width = width
        self._y = number_axis(np.concatenate([_heights(each) for each in plot.series]), plot.y_is_share)
        if plot.names:
            self._x = _name_axis(plot.names, width)
        else:
            self._x = number_axis(np.concatenate([each.x for each in plot.series]))

    def _at(self, x: float, y: float) -> Point:
        return self._left + self._x.share(x) * self._width, self._top + (1 - self._y.share(y)) * _AXES_HEIGHT

    def draw(self) -> None:
        """Draw the axes, and the series over them."""
        self._draw_axes()
        for series in self._plot.series:
            self._draw_series(series)
        corner = self._at(self._x.low, self._y.low)
        self._pen.line([self._at(self._x.low, self._y.high), corner, self._at(self._x.high, self._y.low)])

    def _draw_axes(self) -> None:
        pen = self._pen
        for value, label in self._y.ticks.items():
            x, y = self._at(self._x.low, value)
            pen.line([(x, y), (x + self._width, y)], _GRID_COLOUR, width=0.5)
            pen.line([(x - _TICK, y), (x, y)])
            pen.text((x - _TICK - 2, y), label, "rm")
        for value, label in self._x.ticks.items():
            x, y = self._at(value, self._y.low)
            pen.line([(x, y), (x, y + _TICK)])
            pen.text((x, y + _TICK + 2), label, "ma")
        pen.text((self._left + self._width / 2, self._top + _AXES_HEIGHT + _BELOW - 1), self._plot.x_title, "md")
        pen.upright_text((self._left - _LEFT + _GAP, self._top + _AXES_HEIGHT / 2), self._plot.y_title)

    def _draw_series(self, series: Series) -> None:
        pen = self._pen
        values = [(x, y) for x, y in zip(series.x, series.y, strict=True) if math.isfinite(x + y)]
        points = [self._at(x, y) for x, y in values]
        match series.kind:
            case "bars":
                for x, y in values:
                    pen.box(self._at(x - _BAR_WIDTH / 2, 0), self._at(x + _BAR_WIDTH / 2, y), series.colour)
            case "guide" if points:
                pen.dashes(points[0], points[-1], series.colour)
            case "line" if points:
                pen.line(points, series.colour, width=1)
                for point in points[:: len(points) // _MARKERS_A_LINE + 1]:
                    pen.marker(point, series.symbol, series.colour)
            case "points":
                for point in points:
                    pen.marker(point, series.symbol, series.colour)
        if series.interval:
            for x, low, high in zip(series.x, *series.interval, strict=True):
                if math.isfinite(low + high):
                    pen.line([self._at(x, low), self._at(x, high)], series.colour, width=1.3)


def _legend(plot: Plot, width: float) -> list[tuple[Series, Point]]:
    """Where each series' key begins, from the legend's top left corner. Keys fill one row after another."""
    placed = []
    x, y = 0.0, _LEGEND_ROW / 2
    for series in (each for each in plot.series if each.label):
        needed = _KEY_WIDTH + _TICK + text_width(_label(series.label))
        if x and x + needed > width:
            x = 0
            y += _LEGEND_ROW
        placed.append((series, (x, y)))
        x += needed + _GAP
    return placed


def _draw_key(pen: Pen, series: Series, x: float, y: float) -> None:
    end = x + _KEY_WIDTH
    match series.kind:
        case "bars":
            pen.box((x, y - _TICK), (end, y + _TICK), series.colour)
        case "guide":
            pen.dashes((x, y), (end, y), series.colour)
        case "line":
            pen.line([(x, y), (end, y)], series.colour, width=1)
    if series.kind in ("line", "points"):
        pen.marker(((x + end) / 2, y), series.symbol, series.colour)
    pen.text((end + _TICK, y), _label(series.label), "lm")


def as_png(plots: Sequence[Plot]) -> bytes:
    """A picture that is `CHART_INCHES` wide, and as high as its longest legend needs."""
    whole_width = CHART_INCHES * POINTS_AN_INCH
    each_width = whole_width / len(plots)
    axes_width = each_width - _LEFT - _RIGHT
    legends = [_legend(plot, axes_width + _RIGHT) for plot in plots]
    top = max((y for legend in legends for _, (_, y) in legend), default=0) + _LEGEND_ROW / 2 + _ABOVE
    pen = Pen(whole_width, top + _AXES_HEIGHT + _BELOW)
    for place, (plot, legend) in enumerate(zip(plots, legends, strict=True)):
        left = place * each_width + _LEFT
        for series, (x, y) in legend:
            _draw_key(pen, series, left + x, y)
        _Frame(pen, plot, (left, top), axes_width).draw()
    return pen.png()
