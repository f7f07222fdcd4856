"""Charts of what moves a score."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from creditbench.app.charts.style import GUIDE, THEME, TOP_DOWN, bar_chart, laid_out, marker, texts
from creditbench.portfolio.dictionary import Column
from creditbench.prompts.serializations import code_text

_LOW_TO_HIGH = [[0, THEME["safer"]], [1, THEME["riskier"]]]


def waterfall(table: pd.DataFrame, base: float, scale: str) -> go.Figure:
    """From the average applicant, step by step, to this one."""
    total = base + table["contribution"].sum()
    chart = go.Figure()
    chart.add_waterfall(
        orientation="h",
        base=base,
        y=texts(table["factor"]),
        x=table["contribution"],
        text=[f"{value:+.2f}" for value in table["contribution"]],
        textposition="outside",
        cliponaxis=False,
        increasing={"marker": {"color": THEME["riskier"]}},
        decreasing={"marker": {"color": THEME["safer"]}},
        connector={"line": GUIDE},
    )
    chart.add_vline(base, line=GUIDE)
    reached = base + np.append(0, table["contribution"].cumsum())
    room = 0.15 * max(np.ptp(reached), 0.01)
    chart.update_xaxes(range=[reached.min() - room, reached.max() + room])
    axis = f"Risk in {scale}: from {base:.2f} on average to {total:.2f}"
    return laid_out(chart, axis, height=90 + 28 * len(table), yaxis=TOP_DOWN)


def beeswarm(table: pd.DataFrame, scale: str) -> go.Figure:
    """A row for each column and a dot for each applicant. Categories and blanks are grey."""
    labels = table["label"].unique().tolist()
    y = table["label"].map(labels.index) + np.random.default_rng(0).uniform(-0.28, 0.28, len(table))
    chart = go.Figure()
    key = {"title": "Value", "tickvals": [0, 1], "ticktext": ["low ▼", "high ▲"], "thickness": 10, "len": 0.5}
    ranked = {"colorscale": _LOW_TO_HIGH, "cmin": 0, "cmax": 1, "colorbar": key, "color": table["rank"].dropna()}
    ranked["symbol"] = np.where(table["rank"].dropna() > 0.5, "triangle-up", "triangle-down")
    for rows, look in ((table["rank"].isna(), {"color": THEME["neutral"]}), (table["rank"].notna(), ranked)):
        dots = {"size": 5, "opacity": 0.7, **look}
        chart.add_scatter(
            x=table["contribution"][rows],
            y=y[rows],
            mode="markers",
            marker=dots,
            hovertext=texts(table["value"][rows]),
            hoverinfo="text+x",
        )
    axis = {"tickvals": list(range(len(labels))), "ticktext": texts(labels), "autorange": "reversed", "zeroline": False}
    return laid_out(
        chart, f"Contribution to risk, in {scale}", height=100 + 26 * len(labels), yaxis=axis, showlegend=False
    )


def dependence(values: pd.Series, contributions: pd.Series, column: Column, scale: str, scorer: str) -> go.Figure:
    """Each applicant's contribution against their value of one column. Blanks and special codes are level lines."""
    is_number = pd.api.types.is_float_dtype(values)
    if is_number:
        x = column.quantities(values)
    else:
        x = texts(values.astype(object).fillna("not provided"))
    chart = go.Figure(
        go.Scatter(x=x, y=contributions, mode="markers", marker=marker(scorer) | {"size": 6, "opacity": 0.6})
    )
    if is_number and values.isna().any():
        chart.add_hline(contributions[values.isna()].mean(), line=GUIDE, annotation_text="blank")
    for code in column.special_codes:
        if (values == code).any():
            chart.add_hline(contributions[values == code].mean(), line=GUIDE, annotation_text=code_text(code))
    axis_type = "linear" if is_number else "category"
    return laid_out(chart, column.label, f"Contribution, in {scale}", 320, xaxis_type=axis_type)


def pd_curve(table: pd.DataFrame, label: str, current: object, cutoff: float | None, scorer: str) -> go.Figure:
    """One applicant's PD along one column, with any cut-off."""
    is_number, own = pd.api.types.is_float_dtype(table["value"]), marker(scorer)
    if is_number:
        x = table["value"]
    else:
        x = texts(table["value"])
    mode = "lines" if is_number else "markers"
    chart = go.Figure(go.Scatter(x=x, y=table["pd"], mode=mode, marker=own, line_color=own["color"]))
    if cutoff is not None:
        chart.add_hline(cutoff, line=GUIDE, annotation_text="cut-off", annotation_position="top right")
    if is_number and not pd.isna(current):
        chart.add_vline(current, line=GUIDE, annotation_text="now", annotation_position="top")
    if not is_number and not pd.isna(current):
        label += f" (now {current})"
    return laid_out(chart, label, "PD", 320, yaxis_tickformat=".0%", xaxis_type="linear" if is_number else "category")


def points(table: pd.DataFrame) -> go.Figure:
    """A bar for each bin of one factor."""
    colours = np.where(table["points"] < 0, THEME["riskier"], THEME["safer"])
    chart = bar_chart(table["bin"], table["points"], colours)
    return laid_out(chart, f"Points for {table['factor'].iloc[0]}", height=90 + 22 * len(table))
