"""One applicant before every scorer: the decision, its reasons, and what would change it."""

import pandas as pd
import streamlit as st

from creditbench.app.charts import drivers
from creditbench.app.widgets import forms, rationale, runs, state, tables, text
from creditbench.app.widgets.applicant_form import applicant_form
from creditbench.app.widgets.applicants import progress_bar
from creditbench.errors import StoppedError
from creditbench.lending import what_if
from creditbench.studies.models import stored_llm
from creditbench.studies.plan import scoring_disclosure
from creditbench.studies.results.explanations import explaining_scorers, leading_scorer
from creditbench.workbench import assessment
from creditbench.workbench.desk import Desk

study = runs.header("Applicant", needs_models=True)
book = study.book
first, second, third = st.columns(3)
is_typed = first.selectbox("Applicant", ["A row of the portfolio", "A new one, by form"]) != "A row of the portfolio"
row = None
if not is_typed:
    row = second.number_input("Row", 0, len(book.portfolio.cells) - 1, int(book.test[0]))
with third:
    scorer = forms.lending_scorer(study.model_names, leading_scorer(study), "Decide with")
start, origin = state.derived(assessment.starting_values, study, row)
with st.expander("The applicant's values", expanded=is_typed):
    values, submitted = applicant_form(state.derived(assessment.input_rules, study), start, f"{study.id} {row}")
text.aside(origin)

has_llm = "llm" in study.model_names and runs.may_ask_llm(study, scoring_disclosure(study, 1, scorer == "llm"))
if scorer == "llm" and not has_llm:
    st.stop()
desk, reference = Desk(study, scorer), assessment.reference(values, row)
file = assessment.typed_applicant(desk.model.inputs, {**values, assessment.REFERENCE: reference}, reference)
X = assessment.typed_applicant(state.derived(assessment.input_rules, study), values, reference).applicants.X
with progress_bar(study):
    decided = desk.decide(file.applicants)
if submitted:
    desk.log_once(file, decided)
    text.aside(f"Logged as “{reference}”.")
is_owed = decided.pds[0] >= desk.policy.cutoff
text.finding("\n".join(map(str, assessment.decision_lines(desk, decided))))
text.warn(*desk.cautions())

left, right = st.columns([2, 3])
with left:
    st.subheader("Every scorer", anchor=False)
    scorers_place = st.empty()
    without_llm = assessment.side_by_side([Desk(study, name) for name in study.model_names if name != "llm"], values)
    with scorers_place:
        tables.figures(without_llm, None)
    if is_owed and scorer != "llm":
        for sentence in assessment.offers(desk, X):
            text.note(sentence)
if explainers := explaining_scorers(study):
    with right:
        explained = scorer if scorer in explainers else explainers[0]
        st.subheader(
            "What moves the score",
            anchor=False,
            help="SHAP values of the deciding scorer, or of an ML scorer in the LLM's place.",
        )
        steps, contributions = assessment.steps(study, explained, X)
        tables.chart(drivers.waterfall(steps, contributions.base, contributions.scale), steps, "waterfall")

left, right = st.columns(2)
with left:
    st.subheader("If one value changed", anchor=False)
    labels = {column.name: column.label for column in desk.model.inputs.asked if column.kind in ("number", "category")}
    likely = None
    if scorer != "llm" and labels:
        likely = list(labels).index(what_if.levers(desk.model, desk.policy)[0] or next(iter(labels)))
    if name := st.selectbox("Value", list(labels), likely, labels.__getitem__):
        with progress_bar(study):
            curve = assessment.pd_curve(desk, X, name)
            offers = []
            if is_owed and scorer == "llm":
                offers = assessment.offers(desk, X)
        tables.chart(
            drivers.pd_curve(curve, labels[name], X[name].iloc[0], desk.policy.cutoff, scorer), curve, "what-if"
        )
        for sentence in offers:
            text.note(sentence)
# The LLM comes last, so that a slow or hung one holds up nothing else.
if has_llm:
    with right:
        st.subheader("The LLM's rationale", anchor=False, help="Its own prose. The reasons above never come from it.")
        try:
            with progress_bar(study), st.spinner("Asking the LLM"):
                by_llm = assessment.side_by_side([Desk(study, "llm")], values)
        except StoppedError as problem:
            text.warn(str(problem))
            st.stop()
        with scorers_place:
            tables.figures(pd.concat([without_llm, by_llm], ignore_index=True), None)
        rationale.on_request(study, X, stored_llm(study).predict_pd(X)[0], "applicant")
        with st.expander("The prompt"):
            text.messages(assessment.llm_messages(study, X), stored_llm(study).prompt_.leads)
