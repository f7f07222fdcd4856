"""The scorecard as a table of points, and the analyst's say over its factors."""

import streamlit as st

from creditbench.app.charts import drivers
from creditbench.app.widgets import guesses, runs, state, tables, text
from creditbench.models.scaling import Scaling
from creditbench.studies.results.explanations import card_scorers, scorecard_of
from creditbench.studies.results.guesses import guess_warnings
from creditbench.studies.results.verdicts import scorecard_verdict
from creditbench.studies.settings import RunSettings
from creditbench.workbench.desk import Desk

study = runs.header("Scorecard", needs_models=True).of_kind(RunSettings)
if not card_scorers(study):
    state.empty("This run has no scorecard yet. Include the scorecard or the hybrid.", "new_run", "New run")
card = scorecard_of(study)
text.finding(scorecard_verdict(study, card))
text.warn(
    *(
        f"The data contradicts the prior on {factor.label}: {factor.objection}."
        for factor in card.factors_
        if factor.objection
    )
)

doubts = guess_warnings(study)
text.warn(*doubts)
with st.expander("The LLM's guesses about the columns", expanded=bool(doubts)):
    guesses.confirmation_table(study)

with st.expander("Scaling"):
    first, second, third = st.columns(3)
    scaling = Scaling(
        base_score=first.number_input("Base score", value=600),
        base_odds=second.number_input("At odds of good to bad", 1, value=20),
        pdo=third.number_input("Points to double the odds", 1, value=20),
    )
desk = Desk(study, card_scorers(study)[0])
scaled = desk.points(scaling)
factors, points = scaled.factors(), scaled.table()
text.warn(*scaled.warnings, *desk.scale_warnings(scaling))
left, right = st.columns(2)
with left:
    tables.figures(factors, "factors", ["factor", "prior", "points_range"])
with right:
    own = points[points["factor"] == st.selectbox("Factor", factors["factor"])]
    tables.chart(drivers.points(own), own, "factor-points")
st.subheader(
    "Points table", anchor=False, help="An applicant's score is the base points plus those of one bin in each factor."
)
tables.figures(points, "scorecard")

with st.expander("Flip or drop factors, as a new run"):
    edits, names = study.settings.factor_edits, study.book.schema.feature_names
    left, right = st.columns(2)
    flips = left.multiselect(
        "Flip",
        names,
        [name for name in names if edits.get(name) == "flip"],
        help="The opposite direction is then enforced.",
    )
    drops = right.multiselect(
        "Drop", names, [name for name in names if edits.get(name) == "drop"], help="From every scorer of the run."
    )
    if (changed := dict.fromkeys(flips, "flip") | dict.fromkeys(drops, "drop")) != edits:
        runs.start_button(
            study.book, study.settings.replace(factor_edits=changed), "Refit", f"{study.record.name} (edited)"
        )
