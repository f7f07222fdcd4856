"""Charts of ablations and learning curves."""

import pandas as pd
import plotly.graph_objects as go

from creditbench.app.charts.style import GUIDE, THEME, TOP_DOWN, band, bar_chart, laid_out, marker, series, texts
from creditbench.app.figures import estimate_parts, figure
from creditbench.estimators.registry import LLM
from creditbench.metrics.estimate import Estimate


def _values(column: pd.Series) -> pd.Series:
    if isinstance(column.iloc[0], Estimate):
        return estimate_parts(column)["value"]
    return column.astype(float)


def heat_map(cells: pd.DataFrame, down: str, across: str, measure: str) -> go.Figure:
    """A measure by two factors, as the mean over any others. An AUC's colours are centred on chance."""
    grid = _values(cells[measure]).groupby([cells[down], cells[across]], sort=False).mean().unstack(sort=False)
    colours = {"colorscale": [[0, THEME["riskier"]], [0.5, "#F2F2F2"], [1, THEME["safer"]]], "zmin": 0.2, "zmax": 0.8}
    chart = go.Figure()
    chart.add_heatmap(
        z=grid.to_numpy(),
        x=texts(grid.columns),
        y=texts(grid.index),
        texttemplate="%{z:.3f}",
        xgap=2,
        ygap=2,
        colorbar={"title": figure(measure).title, "thickness": 10},
        **(colours if measure.endswith("auc") else {"colorscale": "Cividis"}),
    )
    axes = {"xaxis_type": "category", "yaxis": TOP_DOWN}
    return laid_out(chart, figure(across).title, figure(down).title, max(260, 110 + 38 * len(grid)), **axes)


def effects(table: pd.DataFrame) -> go.Figure:
    """A bar for each level of the grid."""
    chart = bar_chart(table["factor"] + ": " + table["level"], table["effect"], marker(LLM)["color"])
    return laid_out(chart, "Mean AUC against all cells", height=max(260, 90 + 26 * len(table)))


def trade_off(cells: pd.DataFrame, references: pd.DataFrame, against: str) -> go.Figure:
    """Each cell's AUC against another figure, beside the ML scorers'."""
    chart = go.Figure()
    hover = texts(cells["cell"])
    chart.add_scatter(
        x=_values(cells[against]), y=_values(cells["auc"]), mode="markers", hovertext=hover, **series(LLM, 0)
    )
    for position, (name, row) in enumerate(references.groupby("scorer", sort=False) if len(references) else []):
        x = _values(row[against]) if against in row else [0]
        chart.add_scatter(x=x, y=_values(row["auc"]), mode="markers", **series(name, position))
    return laid_out(chart, figure(against).title, "AUC", 360)


def learning_curve(table: pd.DataFrame) -> go.Figure:
    """Each point stands at the labels that its scorer used. A band is one standard deviation over the draws."""
    chart = go.Figure()
    table = table.assign(labels=table["labels_used"])
    budgets = sorted(table["labels"].unique())
    points = table.dropna(subset="auc").drop_duplicates(["scorer", "labels"])
    for position, (name, rows) in enumerate(points.groupby("scorer", sort=False)):
        x, spread = rows["labels"].map(budgets.index).tolist(), rows["auc_sd"].fillna(0)
        chart.add_trace(band(x, (rows["auc"] - spread).tolist(), (rows["auc"] + spread).tolist(), name, position))
        hover = [f"{labels:,} labels: {area:.3f}" for labels, area in zip(rows["labels"], rows["auc"], strict=True)]
        chart.add_scatter(
            x=x, y=rows["auc"], mode="lines+markers", hovertext=hover, hoverinfo="text+name", **series(name, position)
        )
    chart.add_hline(0.5, line=GUIDE)
    axis = {"tickvals": list(range(len(budgets))), "ticktext": [f"{each:,}" for each in budgets], "zeroline": False}
    return laid_out(chart, "Labelled loans", "AUC on the test rows", 440, xaxis=axis)
