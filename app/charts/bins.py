"""Charts of one factor's bins."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from creditbench.app.charts.style import THEME, laid_out, marker, text, texts

_LONGEST_LABEL = 40


def evidence(table: pd.DataFrame) -> go.Figure:
    """Each bin's loans, bad rate and weight of evidence, side by side."""
    places = list(range(len(table)))
    bars = {"y": places, "orientation": "h", "hovertext": texts(table["bin"]), "hoverinfo": "text+x"}
    colours = np.where(table["woe"] < 0, THEME["riskier"], THEME["safer"])
    chart = make_subplots(1, 3, shared_yaxes=True, horizontal_spacing=0.08)
    chart.add_bar(x=table["loans"], marker_color=THEME["neutral"], row=1, col=1, **bars)
    chart.add_bar(x=table["bad_rate"], marker_color=colours, row=1, col=2, **bars)
    chart.add_bar(x=table["woe"], marker_color=colours, row=1, col=3, **bars)
    chart.update_xaxes(title="Bad rate", tickformat=".0%", col=2).update_xaxes(title="WoE", col=3)
    chart.update_yaxes(tickvals=places, ticktext=[_short(label) for label in table["bin"]], autorange="reversed")
    return laid_out(chart, "Loans", height=100 + 30 * len(table), showlegend=False)


def stability(table: pd.DataFrame) -> go.Figure:
    """Each bin's bad rate and share of the loans, period by period."""
    chart = make_subplots(1, 2, horizontal_spacing=0.12)
    for position, (label, rows) in enumerate(table.groupby("bin", sort=False)):
        own = marker("", position)
        line = {"x": texts(rows["period"]), "name": _short(label), "legendgroup": str(position), "marker": own}
        chart.add_scatter(y=rows["bad_rate"], row=1, col=1, **line)
        chart.add_scatter(y=rows["share"], row=1, col=2, showlegend=False, **line)
    chart.update_xaxes(type="category").update_yaxes(tickformat=".0%", rangemode="tozero")
    chart.update_yaxes(title="Share of the loans", col=2)
    return laid_out(chart, y="Bad rate", height=320)


def _short(label: str) -> str:
    if len(label) > _LONGEST_LABEL:
        label = label[: _LONGEST_LABEL - 1] + "…"
    return text(label)
