"""Charts that judge scorers."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from creditbench.app.charts.style import (
    GUIDE,
    THEME,
    TOP_DOWN,
    band,
    diagonal,
    dots,
    error_bars,
    laid_out,
    marker,
    series,
    text,
    texts,
)
from creditbench.app.figures import estimate_parts, figure, shown
from creditbench.messages import counted
from creditbench.studies.results.wording import title

MOST_POINTS = 1_000
_PATTERNS = ("", "/", ".", "x", "-")


def intervals(table: pd.DataFrame, label: str, measure: str, guide: float | None = None, scorer: str = "") -> go.Figure:
    """A dot with its 95% interval for each row; by scorer where the table has several for each label."""
    chart = go.Figure()
    is_grouped = "scorer" in table and label != "scorer"
    for position, (name, rows) in enumerate(
        table.groupby("scorer", sort=False) if "scorer" in table else [(scorer, table)]
    ):
        parts = estimate_parts(rows[measure])
        chart.add_scatter(
            x=parts["value"],
            y=texts(shown(label, value) for value in rows[label]),
            error_x=error_bars(parts) | {"thickness": 1.5},
            mode="markers",
            orientation="h",
            hovertext=[shown(measure, value) for value in rows[measure]],
            hoverinfo="text+y",
            showlegend=is_grouped,
            **series(name, position),
        )
    if guide is not None:
        chart.add_vline(guide, line=GUIDE)
    height = 100 + 26 * table[label].nunique() + (8 * len(table) if is_grouped else 0)
    return laid_out(
        chart,
        figure(measure).title,
        height=min(height, 900),
        scattermode="group" if is_grouped else "overlay",
        yaxis=TOP_DOWN,
        xaxis_tickformat=".0%" if figure(measure).format.endswith("%") else None,
    )


def roc(table: pd.DataFrame) -> go.Figure:
    """A curve for each scorer."""
    chart = go.Figure()
    for position, (name, rows) in enumerate(table.groupby("scorer", sort=False)):
        look = series(name, position)
        # A few markers tell the curves apart without their colours.
        look["marker"] |= {"maxdisplayed": 6, "size": 8}
        chart.add_scatter(x=rows["fpr"], y=rows["tpr"], mode="lines+markers", showlegend=True, **look)
    diagonal(chart)
    return laid_out(
        chart, "Good loans declined", "Bad loans declined", 420, xaxis_tickformat=".0%", yaxis_tickformat=".0%"
    )


def reliability(table: pd.DataFrame, bands: bool) -> go.Figure:
    """Default rate against mean PD, above each bin's count. A raw curve is dashed beside its calibrated one."""
    chart = make_subplots(rows=2, shared_xaxes=True, row_heights=[0.8, 0.2], vertical_spacing=0.04)
    names = table["scorer"].unique().tolist()
    for (name, stage), rows in table.groupby(["scorer", "stage"], sort=False):
        is_replaced = stage == "raw" and (table.loc[table["scorer"] == name, "stage"] != "raw").any()
        style = series(name, names.index(name), dash="dash" if is_replaced else "solid")
        if is_replaced:
            style["name"] += ", raw"
        rates, x = estimate_parts(rows["default_rate"]), rows["mean_pd"].tolist()
        if bands:
            chart.add_trace(band(x, rates["low"].tolist(), rates["high"].tolist(), name, names.index(name)))
        hover = [
            f"{counted(n, 'applicant')}: {rate:.1%}" for n, rate in zip(rows["n"], rows["default_rate"], strict=True)
        ]
        chart.add_scatter(
            x=x, y=rates["value"], mode="lines+markers", hovertext=hover, opacity=0.6 if is_replaced else 1, **style
        )
        counts = {"marker_color": style["marker"]["color"], "legendgroup": style["legendgroup"], "showlegend": False}
        chart.add_bar(
            x=x,
            y=rows["n"],
            width=0.012,
            opacity=0.4 if is_replaced else 0.85,
            name=style["name"],
            row=2,
            col=1,
            **counts,
        )
    diagonal(chart, row=1, col=1)
    top = min(1.0, float(table["mean_pd"].max()) + 0.1)
    chart.update_xaxes(range=[-0.01, top + 0.01], tickformat=".0%")
    return laid_out(
        chart,
        "",
        "Default rate",
        420,
        yaxis_tickformat=".0%",
        xaxis2_title="Mean PD",
        yaxis2_title="Count",
        barmode="overlay",
    )


def pd_against_pd(table: pd.DataFrame, a: str, b: str, thresholds: dict[str, float | None]) -> go.Figure:
    """A dot for each applicant, with both scorers' thresholds."""
    chart = go.Figure()
    drawn = table.sample(min(len(table), MOST_POINTS), random_state=0)
    looks = {
        0: ("Good", THEME["safer"], "circle-open"),
        1: ("Bad", THEME["riskier"], "x"),
        -1: ("No outcome", THEME["neutral"], "circle"),
    }
    for outcome, rows in drawn.groupby("bad"):
        name, colour, symbol = looks[outcome]
        hover = [f"Row {row}" for row in rows["row"]]
        chart.add_scatter(
            x=rows[b], y=rows[a], mode="markers", name=name, hovertext=hover, marker={"color": colour, "symbol": symbol}
        )
    chart.add_vline(thresholds[b], line=GUIDE)
    chart.add_hline(thresholds[a], line=GUIDE)
    note = ""
    if len(table) > MOST_POINTS:
        note = f" ({MOST_POINTS:,} of {len(table):,} applicants drawn)"
    return laid_out(chart, f"{title(b)} PD{note}", f"{title(a)} PD", xaxis_tickformat=".0%", yaxis_tickformat=".0%")


def histogram(table: pd.DataFrame) -> go.Figure:
    """Each column's PDs."""
    chart = go.Figure()
    for position, (name, pds) in enumerate(table.items()):
        counts, edges = np.histogram(pds.dropna(), np.linspace(0, 1, 41))
        chart.add_bar(
            x=edges[:-1] + 0.0125,
            y=counts,
            name=text(title(name)),
            marker_color=marker(name, position)["color"],
            marker_pattern_shape=_PATTERNS[position % len(_PATTERNS)],
        )
    return laid_out(chart, "PD", "Applicants", 300, xaxis_tickformat=".0%", showlegend=True)


def distribution(table: pd.DataFrame) -> go.Figure:
    """The loans in each group, and their default rate."""
    chart = make_subplots(specs=[[{"secondary_y": True}]])
    chart.add_bar(x=texts(table["group"]), y=table["loans"], name="Loans", marker_color=THEME["safer"], opacity=0.45)
    if estimate_parts(table["default_rate"])["value"].notna().any():
        chart.add_trace(dots(table["default_rate"], table["group"], "Default rate", THEME["riskier"]), secondary_y=True)
    rate_axis = {
        "title": "Default rate",
        "tickformat": ".0%",
        "rangemode": "tozero",
        "showgrid": False,
        "tickmode": "auto",
    }
    return laid_out(chart, "", "Loans", xaxis_type="category", yaxis2=rate_axis)
