"""Charts for choosing a cut-off and for watching drift."""

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from creditbench.app.charts.style import GUIDE, THEME, bar_chart, dots, laid_out, marker, texts
from creditbench.lending.drift import PSI_AMBER, PSI_RED


def strategy(table: pd.DataFrame, cutoff: float | None) -> go.Figure:
    """Approval rate, bad rate and any profit along the cut-off."""
    lines = [("approval_rate", "Approval rate", "solid", 1), ("bad_rate", "Bad rate of the approved", "dash", 1)]
    if "profit" in table:
        lines.append(("profit", "Profit", "solid", 2))
    chart = make_subplots(cols=2 if "profit" in table else 1, horizontal_spacing=0.1)
    for (name, caption, dash, panel), colour in zip(lines, THEME["palette"], strict=False):
        chart.add_scatter(
            x=table["cutoff"],
            y=table[name],
            name=caption,
            mode="lines",
            line={"color": colour, "dash": dash},
            row=1,
            col=panel,
        )
    if cutoff is not None:
        chart.add_vline(cutoff, line=GUIDE)
    chart.update_yaxes(title="Profit an applicant", col=2)
    chart.update_xaxes(title="Cut-off PD", tickformat=".0%")
    return laid_out(chart, "Cut-off PD", "Share", 340, yaxis_tickformat=".0%")


def cutoff_by_odds(table: pd.DataFrame) -> go.Figure:
    """The cut-off, with its approval rate and bad rate, along the odds that are assumed for the refused."""
    lines = {"cutoff": "Cut-off PD", "approval_rate": "Approval rate", "bad_rate": "Bad rate of the approved"}
    chart = go.Figure()
    for position, (name, caption) in enumerate(lines.items()):
        chart.add_scatter(x=table["odds"], y=table[name], name=caption, marker=marker(name, position))
    chart.add_vline(table.loc[table["assumed"], "odds"].item(), line=GUIDE, annotation_text="assumed")
    along = "The refused's odds of default, as a multiple of like approved applicants'"
    return laid_out(chart, along, "", 340, yaxis_tickformat=".0%", yaxis_rangemode="tozero")


def refused_by_score(table: pd.DataFrame) -> go.Figure:
    """The shares of the loans and of the refused in each band of PDs."""
    bands = [f"{end:.1%}" for end in table["like_pd_up_to"]]
    sides = {"share_of_loans": ("Loans", THEME["safer"]), "share_of_refused": ("Refused", THEME["riskier"])}
    bars = [go.Bar(y=table[name], name=caption, marker_color=colour) for name, (caption, colour) in sides.items()]
    ticks = {"xaxis_tickvals": list(range(len(bands))), "xaxis_ticktext": bands}
    return laid_out(go.Figure(bars), "PD of like loans, up to", "Share", 300, yaxis_tickformat=".0%", **ticks)


def drift(table: pd.DataFrame, label: str) -> go.Figure:
    """A bar for each PSI. It names its light, so that colour alone carries nothing."""
    colours = table["light"].map(THEME["lights"])
    chart = bar_chart(
        table[label], table["psi"], colours, text=table["light"], textposition="outside", cliponaxis=False
    )
    for threshold in (PSI_AMBER, PSI_RED):
        chart.add_vline(threshold, line=GUIDE)
    widest = max(table["psi"].max(), PSI_RED)
    return laid_out(chart, "PSI", height=90 + 24 * len(table), xaxis_range=[0, 1.15 * widest])


def observed_and_expected(table: pd.DataFrame, by: str) -> go.Figure:
    """Each grade's or vintage's default rate with its interval, over a bar for its mean PD."""
    expected = go.Bar(
        x=texts(table[by]),
        y=table["mean_pd"],
        name="Expected: the mean PD",
        marker_color=THEME["neutral"],
        opacity=0.35,
    )
    chart = go.Figure([expected, dots(table["default_rate"], table[by], "Observed default rate")])
    return laid_out(chart, by.capitalize(), "", 300, xaxis_type="category", yaxis_tickformat=".0%")


def gini_over_time(table: pd.DataFrame, by: str, validated: float | None) -> go.Figure:
    """Each period's Gini with its interval, and the test rows' Gini as a line."""
    chart = go.Figure(dots(table["gini"], table[by], "Gini"))
    if validated is not None:
        chart.add_scatter(
            x=texts(table[by]), y=[validated] * len(table), mode="lines", line=GUIDE, name="At validation"
        )
    return laid_out(chart, by.capitalize(), "Gini", 300, xaxis_type="category")
