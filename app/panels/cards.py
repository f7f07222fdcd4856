"""A card's points."""

import streamlit as st

from creditbench.app.charts import drivers
from creditbench.app.widgets import address, forms, runs, state, tables, text
from creditbench.app.widgets.drafts import Draft
from creditbench.app.widgets.frame import Chosen
from creditbench.app.widgets.scorers import scorer_buttons
from creditbench.binning.plan import BinPlan
from creditbench.estimators.registry import tags_of
from creditbench.studies.heritage import bins_file, for_a_child
from creditbench.studies.results.cards import (
    card_scorers,
    card_verdict,
    edit_table,
    left_out_table,
    prior_table,
    scorecard_of,
    whole_card,
)
from creditbench.studies.results.guesses import guess_warnings
from creditbench.studies.results.verdicts import scorecard_verdict
from creditbench.studies.results.wording import title
from creditbench.studies.settings import RunSettings
from creditbench.studies.study import StoredStudy
from creditbench.workbench.model import Model

_HOW_TO_ADD = "An applicant's score is the base points plus those of one bin in each factor."


def points(chosen: Chosen, model: Model) -> None:
    """Show the chosen scorer's points, or else the way to a scorer that has some."""
    if not model.tags.has_points:
        text.note(f"{title(model.scorer)} is not a sum of points.")
        _other_cards(chosen.study, model.scorer)
    elif chosen.version or not chosen.study:
        text.finding(f"The points of {model.name}, as they were frozen.", _HOW_TO_ADD)
        text.warn(*model.points().warnings)
        tables.figures(model.points().table(), "scorecard", unscrolled_rows=100)
    elif model.tags.has_whole_points:
        _whole_card(chosen.study.of_kind(RunSettings), model.scorer)
    else:
        _smooth_card(chosen.study.of_kind(RunSettings), model.scorer)


def _other_cards(study: StoredStudy | None, scorer: str) -> None:
    others = [name for name in (card_scorers(study.model_names) if study else []) if name != scorer]
    if not others:
        address.link("Set up a run with the WoE card, the scorecard or the hybrid", "runs", "New run")
    scorer_buttons(others)


def _warn_of_beliefs(study: StoredStudy) -> None:
    for factor in scorecard_of(study).priors_:
        if factor.objection:
            text.warn(f"The data contradicts the prior on {factor.label}: {factor.objection}.")
    text.warn(*state.derived(guess_warnings, study))


def _whole_card(study: StoredStudy[RunSettings], name: str) -> None:
    """A card of whole points, with the columns that it leaves out and the edits that led to it."""
    plan = whole_card(study, name).plan_
    text.finding(state.derived(card_verdict, study, name))
    if tags_of(name).starts_from_beliefs:
        _warn_of_beliefs(study)
    text.aside(_HOW_TO_ADD)
    tables.figures(Model.of_run(study, name).points().table(), "scorecard", unscrolled_rows=100)
    if len(left_out := left_out_table(plan)):
        st.subheader("Left out", anchor=False)
        tables.figures(left_out, "left-out")
    if plan.edits:
        st.subheader("Edits", anchor=False)
        tables.figures(edit_table(plan), "edits")
    download_bins(study, name, plan, "Bins file")


def download_bins(study: StoredStudy, scorer: str, plan: BinPlan, caption: str) -> None:
    """A button for the plan and the card's policy as JSON."""
    explanation = "A new run can take this file, and then has the same bins, factors and policy on other data."
    tables.file_button(caption, bins_file(study, scorer, plan).encode(), "bins.json", explanation=explanation)


def _smooth_card(study: StoredStudy[RunSettings], name: str) -> None:
    """The scorecard that starts from beliefs, or the one inside the hybrid."""
    model = Model.of_run(study, name)
    text.finding(scorecard_verdict(study, scorecard_of(study)))
    _warn_of_beliefs(study)
    with st.expander("Scaling"):
        scaling = forms.scaling_form(model.credit_model.scaling, study.id)
    scaled = model.points(scaling)
    factors, table = prior_table(scorecard_of(study), scaled.card), scaled.table()
    text.warn(*scaled.warnings, *model.scale_warnings(scaling))
    if model.tags.blends_card_and_trees and any(tags_of(name).has_whole_points for name in study.model_names):
        _other_cards(study, name)
    left, right = st.columns(2, border=True)
    with left:
        tables.figures(factors, "factors", ["factor", "prior", "points_range"])
    with right:
        own = table[table["factor"] == st.selectbox("Factor", factors["factor"])]
        tables.chart(drivers.points(own), own, "factor-points")
    st.subheader("Points table", anchor=False, help=_HOW_TO_ADD)
    tables.figures(table, "scorecard")
    with st.expander("Flip or drop factors, as a new run"):
        _flip_or_drop(study)


def _flip_or_drop(study: StoredStudy[RunSettings]) -> None:
    edits, names = study.settings.factor_edits, study.loans.schema.feature_names
    flipped = [name for name in names if edits.get(name) == "flip"]
    dropped = [name for name in names if edits.get(name) == "drop"]
    left, right = st.columns(2)
    draft = Draft.of(f"factors {study.id}")
    flips = left.multiselect(
        "Flip", names, help="The opposite direction is then enforced.", **draft.input("flip", flipped)
    )
    drops = right.multiselect("Drop", names, help="From every scorer of the run.", **draft.input("drop", dropped))
    if (changed := dict.fromkeys(flips, "flip") | dict.fromkeys(drops, "drop")) != edits:
        settings = for_a_child(study).replace(factor_edits=changed)
        runs.start_button(study.loans, settings, "Refit", f"{study.record.name} (edited)")
