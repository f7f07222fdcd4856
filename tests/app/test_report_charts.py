"""The papers' charts, read back from their pixels."""

import io

import numpy as np
import pytest
from PIL import Image, ImageColor

from creditbench.app.report.drawing import as_png, number_axis
from creditbench.app.report.plots import Plot, Series

RED, BLUE = "#FF0000", "#0000FF"


def pixels_of(colour, *series, names):
    image = np.array(Image.open(io.BytesIO(as_png([Plot(list(series), "Grade", names=names)]))))
    return (image == ImageColor.getrgb(colour)).all(axis=2)


def test_bars_and_intervals_are_drawn_to_one_scale():
    places = np.arange(3.0)
    bars = Series("bars", "", RED, places, np.array([0.1, 0.4, np.nan]))
    interval = np.array([np.nan, np.nan, 0.1]), np.array([np.nan, np.nan, 0.3])
    points = Series("points", "", BLUE, places, np.array([np.nan, np.nan, 0.2]), interval)
    red, blue = (pixels_of(colour, bars, points, names=["A", "B", "C"]) for colour in (RED, BLUE))
    heights = red.sum(axis=0)[red.any(axis=0)]
    assert heights[0] == pytest.approx(heights[-1] / 4, abs=2)
    zero = np.flatnonzero(red.any(axis=1))[-1]
    reach = zero - np.flatnonzero(blue.any(axis=1))[[-1, 0]]
    assert reach / heights[-1] * 0.4 == pytest.approx([0.1, 0.3], abs=0.005)


@pytest.mark.parametrize("values", [[np.nan], [0.0], [0.3, 0.3], [-0.2, np.inf], [0.5] * 200])
@pytest.mark.parametrize("kind", ["points", "line"])
def test_any_values_and_names_give_a_picture(kind, values):
    names = [f"Março\n$x$ {'long' * 50}"] * len(values)
    series = Series(kind, "Gini", BLUE, np.arange(len(values), dtype=float), np.array(values))
    assert pixels_of(BLUE, series, names=names).any()


def test_an_axis_holds_its_values_and_each_label_says_its_ticks_value():
    random = np.random.default_rng(0)
    for _ in range(300):
        values = random.normal(size=3) * 10.0 ** random.integers(-4, 2)
        axis = number_axis(values, is_share=True)
        assert axis.low <= values.min()
        assert values.max() <= axis.high
        assert 2 <= len(axis.ticks) <= 8
        assert [float(label[:-1]) / 100 for label in axis.ticks.values()] == pytest.approx(list(axis.ticks))
