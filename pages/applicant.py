"""One applicant before every scorer: the decision, its reasons, and what would change it."""

import streamlit as st

from creditbench.app.charts import drivers
from creditbench.app.widgets import forms, rationale, runs, state, tables, text
from creditbench.app.widgets.applicant_form import applicant_form
from creditbench.app.widgets.applicants import progress_bar
from creditbench.errors import StoppedError
from creditbench.lending import assessment, what_if
from creditbench.lending.decisions import decide, features_of
from creditbench.lending.policy import stored_policy
from creditbench.lending.reasons import reasons
from creditbench.lending.summaries import scorer_cautions
from creditbench.studies.models import credit_model, stored_llm
from creditbench.studies.plan import scoring_disclosure
from creditbench.studies.results.explanations import explaining_scorers, leading_scorer

study = runs.header("Applicant", needs_models=True)
book = study.book
first, second, third = st.columns(3)
is_typed = first.selectbox("Applicant", ["A row of the portfolio", "A new one, by form"]) != "A row of the portfolio"
row = None if is_typed else second.number_input("Row", 0, len(book.portfolio.cells) - 1, int(book.test[0]))
with third:
    scorer = forms.scorer_select(study.model_names, "Decide with", leading_scorer(study))
start, origin = state.derived(assessment.starting_values, study, row)
with st.expander("The applicant's values", expanded=is_typed):
    values, submitted = applicant_form(state.derived(assessment.training_range, study), start, f"{study.id} {row}")
text.aside(origin)

names = study.model_names
if "llm" in names and not runs.may_ask_llm(study, scoring_disclosure(study, 1, scorer == "llm")):
    if scorer == "llm":
        st.stop()
    names = [name for name in names if name != "llm"]
applicant = assessment.typed_applicant(study, values, "form" if row is None else f"row {row}")
X, policy = features_of(study, applicant), stored_policy(study, scorer)
with progress_bar(study):
    try:
        table = assessment.side_by_side(study, applicant, names)
    except StoppedError as problem:
        if scorer == "llm":
            raise
        text.warn(str(problem))
        table = assessment.side_by_side(study, applicant, names := [name for name in names if name != "llm"])
    if submitted:
        decide(study, scorer, applicant, policy)
    own = table[table["scorer"] == scorer].iloc[0]
    is_owed = own["decision"] != "approve"
    given = reasons(study, credit_model(study, scorer), X).iloc[0].tolist() if is_owed else []
text.finding(assessment.decision_verdict(own, applicant.flags.iloc[0], given))
text.warn(*scorer_cautions(study, scorer))

left, right = st.columns([2, 3])
with left:
    st.subheader("Every scorer", anchor=False)
    tables.figures(table, None)
    if is_owed and scorer != "llm":
        for sentence in what_if.offers_in_words(study, scorer, policy, X):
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
    labels = {column.name: column.label for column in book.schema.features}
    likely = None if scorer == "llm" else list(labels).index(what_if.levers(study, policy)[0] or next(iter(labels)))
    if name := st.selectbox("Value", list(labels), likely, labels.__getitem__):
        with progress_bar(study):
            curve = what_if.pd_curve(study, scorer, policy, X, name)
            offers = what_if.offers_in_words(study, scorer, policy, X) if is_owed and scorer == "llm" else []
        tables.chart(drivers.pd_curve(curve, labels[name], X[name].iloc[0], policy.cutoff, scorer), curve, "what-if")
        for sentence in offers:
            text.note(sentence)
if "llm" in names:
    with right:
        st.subheader("The LLM's rationale", anchor=False, help="Its own prose. The reasons above never come from it.")
        rationale.on_request(study, X, stored_llm(study).predict_pd(X)[0], "applicant")
        with st.expander("The prompt"):
            text.messages(assessment.llm_messages(study, X), stored_llm(study).prompt_.leads)
