"""One look for all charts."""

import html
from collections.abc import Iterable
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from creditbench.app.figures import estimate_parts
from creditbench.assets import load_toml
from creditbench.studies.results.wording import title

THEME = load_toml("theme.toml")
GUIDE = {"color": THEME["neutral"], "dash": "dot", "width": 1}
# An axis of names that reads from the top down.
TOP_DOWN = {"type": "category", "autorange": "reversed"}
_SYMBOLS = ("circle", "square", "diamond", "star", "cross", "pentagon", "hourglass", "hexagon")


def text(value: object) -> str:
    """Escape a value for a label, because Plotly reads HTML in any label."""
    return html.escape(str(value), quote=False)


def texts(values: Iterable[object]) -> list[str]:
    """Each value, safe for a label."""
    return [text(value) for value in values]


def marker(name: str, position: int = 0) -> dict[str, Any]:
    """A scorer's own colour and symbol; anything else goes by its position."""
    fallback = THEME["palette"][position % len(_SYMBOLS)], _SYMBOLS[position % len(_SYMBOLS)]
    colour, symbol = THEME["scorers"].get(name, fallback)
    return {"color": colour, "symbol": symbol, "size": 9}


def series(name: str, position: int, **line: Any) -> dict[str, Any]:
    """The arguments that give a trace its scorer's name and look."""
    own = marker(name, position)
    return {
        "name": text(title(name)),
        "legendgroup": text(name),
        "marker": own,
        "line": {"color": own["color"], **line},
    }


def band(x: list[float], low: list[float], high: list[float], name: str, position: int) -> go.Scatter:
    """A shaded interval in its scorer's colour."""
    return go.Scatter(
        x=x + x[::-1],
        y=high + low[::-1],
        mode="lines",
        fill="toself",
        fillcolor=marker(name, position)["color"],
        opacity=0.12,
        line={"width": 0},
        hoverinfo="skip",
        showlegend=False,
        legendgroup=text(name),
    )


def error_bars(parts: pd.DataFrame) -> dict[str, Any]:
    """The intervals of `estimate_parts`, as Plotly takes them."""
    return {"array": parts["high"] - parts["value"], "arrayminus": parts["value"] - parts["low"], "width": 0}


def dots(estimates: pd.Series, labels: pd.Series, name: str, colour: str = THEME["safer"]) -> go.Scatter:
    """A dot with its interval above each label."""
    parts = estimate_parts(estimates)
    look = {"mode": "markers", "marker": {"color": colour, "size": 9}}
    return go.Scatter(x=texts(labels), y=parts["value"], error_y=error_bars(parts), name=name, **look)


def bar_chart(labels: pd.Series, values: pd.Series, colours: object, **look: Any) -> go.Figure:
    """A horizontal bar for each label, with the first at the top."""
    bars = go.Bar(y=texts(labels), x=values, orientation="h", marker_color=colours, **look)
    return go.Figure(bars, layout={"yaxis": TOP_DOWN})


def laid_out(figure: go.Figure, x: str = "", y: str = "", height: int = 380, **layout: Any) -> go.Figure:
    """Give a chart these axis titles, and the margins and legend that all charts have."""
    figure.update_layout(
        height=height,
        margin={"l": 10, "r": 10, "t": 18, "b": 10},
        legend={"orientation": "h", "yanchor": "bottom", "y": 1.0, "x": 0},
        xaxis_title=text(x) if x else None,
        yaxis_title=text(y) if y else None,
    )
    figure.update_layout(**layout)
    # Otherwise an axis's title is drawn over long tick labels.
    return figure.update_xaxes(automargin=True, title_standoff=8).update_yaxes(automargin=True, title_standoff=8)


def diagonal(figure: go.Figure, **where: Any) -> None:
    """Add the line from (0, 0) to (1, 1)."""
    figure.add_shape(type="line", x0=0, y0=0, x1=1, y1=1, line=GUIDE, **where)
