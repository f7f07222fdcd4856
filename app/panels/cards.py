"""Setting a card up, and showing a stored one."""

from typing import Any

import streamlit as st

from creditbench.app.charts import drivers
from creditbench.app.widgets import forms, runs, tables, text
from creditbench.binning.plan import BinPlan, read_plan
from creditbench.binning.scaling import Scaling
from creditbench.estimators.registry import WHOLE_CARDS
from creditbench.studies.results.cards import edit_table, left_out_table, prior_table, whole_card
from creditbench.studies.results.wording import title
from creditbench.studies.settings import RunSettings
from creditbench.studies.study import Study
from creditbench.workbench.desk import Desk

_HOW_TO_ADD = "An applicant's score is the base points plus those of one bin in each factor."


def card_form(scorers: list[str]) -> dict[str, Any]:
    """The fields of a run's settings that concern these scorers' cards."""
    options: dict[str, Any] = {"scaling": forms.scaling_form(Scaling())}
    if "short-card" in scorers:
        options["teacher"] = st.selectbox("The short card compresses", ["hybrid", "scorecard"], 0, title, width=300)
    if set(scorers) & set(WHOLE_CARDS):
        explanation = "From the Scorecard screen of an earlier run. Its bins and factors are used, with new points."
        if file := st.file_uploader("Bins file", "json", help=explanation):
            options["bins"] = read_plan(file.getvalue())
    return options


def saved_card(study: Study[RunSettings], name: str) -> None:
    """A card of whole points, with the columns that it leaves out and the edits that led to it."""
    plan, points = whole_card(study, name).plan_, Desk(study, name).points()
    text.aside(_HOW_TO_ADD)
    tables.figures(points.table(), "scorecard", unscrolled_rows=100)
    if len(left_out := left_out_table(plan)):
        st.subheader("Left out", anchor=False)
        tables.figures(left_out, "left-out")
    if plan.edits:
        st.subheader("Edits", anchor=False)
        tables.figures(edit_table(plan), "edits")
    download_bins(plan, "Bins file")


def download_bins(plan: BinPlan, caption: str) -> None:
    """A button for the plan as JSON."""
    st.download_button(
        caption,
        plan.as_json(),
        "bins.json",
        "application/json",
        help="A new run can take this file, and then has the same bins and factors on other data.",
        on_click="ignore",
        icon=":material/download:",
    )


def smooth_card(study: Study[RunSettings], name: str) -> None:
    """The scorecard that starts from beliefs, or the one inside the hybrid."""
    desk = Desk(study, name)
    with st.expander("Scaling"):
        scaling = forms.scaling_form(desk.model.scaling)
    scaled = desk.points(scaling)
    factors, points = prior_table(study, scaled.card), scaled.table()
    text.warn(*scaled.warnings, *desk.scale_warnings(scaling))
    left, right = st.columns(2)
    with left:
        tables.figures(factors, "factors", ["factor", "prior", "points_range"])
    with right:
        own = points[points["factor"] == st.selectbox("Factor", factors["factor"])]
        tables.chart(drivers.points(own), own, "factor-points")
    st.subheader("Points table", anchor=False, help=_HOW_TO_ADD)
    tables.figures(points, "scorecard")
    with st.expander("Flip or drop factors, as a new run"):
        _flip_or_drop(study)


def _flip_or_drop(study: Study[RunSettings]) -> None:
    edits, names = study.settings.factor_edits, study.book.schema.feature_names
    flipped = [name for name in names if edits.get(name) == "flip"]
    dropped = [name for name in names if edits.get(name) == "drop"]
    left, right = st.columns(2)
    flips = left.multiselect("Flip", names, flipped, help="The opposite direction is then enforced.")
    drops = right.multiselect("Drop", names, dropped, help="From every scorer of the run.")
    if (changed := dict.fromkeys(flips, "flip") | dict.fromkeys(drops, "drop")) != edits:
        settings = study.settings.replace(factor_edits=changed)
        runs.start_button(study.book, settings, "Refit", f"{study.record.name} (edited)")
