"""One applicant before ML and the LLM, side by side: the decision, its reasons, and what would change it."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from creditbench.app.charts import drivers
from creditbench.app.figures import figure
from creditbench.app.widgets import choices, rationale, runs, state, tables, text
from creditbench.app.widgets.applicants import may_question, progress_bar, warn_of_cautions
from creditbench.errors import StoppedError
from creditbench.lending import what_if
from creditbench.lending.cutoff_points import both_ways
from creditbench.lending.decisions import Decisions
from creditbench.lending.policy import COUNTER_OFFER
from creditbench.messages import Message
from creditbench.models.inputs import InputRules
from creditbench.portfolio.dictionary import Column
from creditbench.prompts.prompt import transcript
from creditbench.studies.models import stored_llm
from creditbench.studies.plan import scoring_disclosure
from creditbench.studies.results.explanations import explaining_scorers
from creditbench.studies.results.wording import title
from creditbench.studies.study import StoredStudy
from creditbench.workbench import assessment
from creditbench.workbench.decision_log import log_batch_once
from creditbench.workbench.logged import REFERENCE
from creditbench.workbench.model import Model
from creditbench.workbench.questioning import Questioning

_SOURCES = ["A row of the portfolio", "A new one, by form"]
_BLANK = "not provided"


def applicant(model: Model, study: StoredStudy | None) -> None:
    """Decide about one applicant with the chosen scorer, and log it. Without its run, a version stands alone."""
    rules, typed, reference, submitted = _form(model, study)
    if (values := _with_answers(model, rules, typed)) is None:
        return
    has_llm = study is not None and study.has_llm_scores
    llm_decides = model.tags.asks_about_applicants
    may_ask = bool(study and has_llm and runs.may_ask_llm(study, scoring_disclosure(study, 1, llm_decides)))
    if llm_decides and not may_ask:
        return
    file = assessment.typed_applicant(model.credit_model.inputs, {**values, REFERENCE: reference}, reference)
    with progress_bar(model.progress):
        decided = model.decide_all(file.applicants)
    if submitted:
        batch, _ = log_batch_once(model, file, decided)
        choices.choose(batch=str(batch))
        text.aside(f"Logged as “{reference}”, in batch {batch}.")
    X = assessment.typed_applicant(rules, values, reference).applicants.X
    left, right = st.columns(2, border=True) if has_llm else (st.container(border=True), None)
    with left:
        _decision(model, decided, "decides")
        for line in assessment.text_lines(model, file):
            text.aside(line)
    warn_of_cautions(model)
    if study is None:
        return
    _details(model, study, values, X, decided)
    # The LLM comes last, so that a slow or hung one holds up nothing else.
    if right:
        with right:
            _second_opinion(model, study, values, X, may_ask)
        if llm_decides:
            with left:
                _rationale(study, X)


def _form(model: Model, study: StoredStudy | None) -> tuple[InputRules, dict[str, Any], str, bool]:
    """The form's rules, its values, the applicant's reference, and whether it has just been submitted."""
    row, rules = None, model.credit_model.inputs
    start = dict.fromkeys(rules.asked_names)
    if study:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            if st.selectbox("Applicant", _SOURCES, width=260, **state.kept("source")) == _SOURCES[0]:
                last, first_tested = len(study.loans.portfolio.cells) - 1, int(study.loans.test[0])
                row = st.number_input("Row", 0, last, first_tested, width=160, **state.kept(f"row of {study.id}"))
            for_rules = assessment.rule_columns(model)
            rules = state.derived(assessment.input_rules, study, for_rules)
            start, origin = state.derived(assessment.starting_values, study, row, for_rules)
            text.aside(origin)
    with st.expander("The applicant's values", expanded=row is None):
        values, submitted = _values_form(rules, start, f"{model.run} {row}")
    return rules, values, assessment.reference(values, row), submitted


def _with_answers(model: Model, rules: InputRules, typed: dict[str, Any]) -> dict[str, Any] | None:
    """None while consent is awaited. A text comes before an answer in the form, which may be an earlier text's."""
    asked = [name for name, question in rules.questions.items() if typed[question.column]]
    if not asked:
        return typed
    values = typed | dict.fromkeys(asked)
    questioning = Questioning.of_record(model, values, rules)
    if not may_question(questioning, "form"):
        return None
    with progress_bar(model.progress):
        values = questioning.answered(values)
    text.warn(*questioning.warnings)
    answers = [Message("reason", label=rules.column(name).label, value=values[name] or _BLANK) for name in asked]
    text.aside(Message("answers-of-the-form", answers=answers))
    return values


def _decision(model: Model, decided: Decisions, role: str) -> None:
    st.subheader(f"{title(model.scorer)} {role}", anchor=False)
    sentence, *lines = assessment.decision_lines(model, decided)
    if not np.isnan(own_pd := decided.pds[0]):
        cutoff = "no cut-off"
        if model.policy.cutoff is not None:
            cutoff = f"cut-off {both_ways(model.credit_model, model.policy)}"
        text.tiles(
            ("Decision", decided.decisions[0].capitalize(), cutoff),
            ("PD", f"{own_pd:.1%}", f"{decided.scores[0]:.0f} points"),
            ("Grade", decided.grades[0], ""),
        )
    if decided.offers is not None and (offer := decided.offers.iloc[0].dropna().to_dict()):
        words = {name: f"{value:.2%}" if name == "rate" else f"{value:,.2f}" for name, value in offer.items()}
        text.tiles(*((figure(name).title, word, "") for name, word in words.items()))
    text.note("\n".join(map(str, [sentence, *lines])))


def _second_opinion(model: Model, study: StoredStudy, values: dict[str, Any], X: pd.DataFrame, may_ask: bool) -> None:
    """The LLM's, or ML's where the LLM decides."""
    llm_decides = model.tags.asks_about_applicants
    other = next(iter(explaining_scorers(study.model_names)), None) if llm_decides else study.llm_name
    if other is None or not may_ask:
        text.aside("The LLM is asked once you allow it above." if other else "This run has no ML scorer.")
        return
    second = Model.of_run(study, other)
    try:
        with progress_bar(study.progress), st.spinner(f"Asking the {title(other)}"):
            decided = second.decide_all(
                assessment.typed_applicant(second.credit_model.inputs, values, "form").applicants,
                with_reasons=llm_decides,
            )
    except StoppedError as problem:
        text.warn(str(problem))
        return
    _decision(second, decided, "would decide")
    if not llm_decides:
        _rationale(study, X)


def _rationale(study: StoredStudy, X: pd.DataFrame) -> None:
    rationale.on_request(study, X, stored_llm(study).predict_pd(X)[0], "applicant")
    with st.expander("The prompt"):
        text.prompt(transcript(assessment.llm_messages(study, X), stored_llm(study).prompt_.leads))


def _details(model: Model, study: StoredStudy, values: dict[str, Any], X: pd.DataFrame, decided: Decisions) -> None:
    left, right = st.columns(2)
    if explainers := explaining_scorers(study.model_names):
        explained = model.scorer if model.scorer in explainers else explainers[0]
        with left, text.card(f"What moves the score: {title(explained)}", "Contributions, before any calibration."):
            steps, contributions = assessment.steps(study, explained, X)
            tables.chart(drivers.waterfall(steps, contributions.base, contributions.scale), steps, "waterfall")
    with right, text.card("If one value changed"):
        _what_if(model, study, X, decided)
    text.folded("The other scorers of this run", "every scorer", _other_scorers, study, values)


def _other_scorers(study: StoredStudy, values: dict[str, Any]) -> None:
    models = [Model.of_run(study, name) for name in study.model_names if name != study.llm_name]
    tables.figures(assessment.side_by_side(models, values), None)


def _what_if(model: Model, study: StoredStudy, X: pd.DataFrame, decided: Decisions) -> None:
    """The LLM takes calls for it, and so waits until a value is chosen."""
    likely = None
    labels = {
        column.name: column.label for column in model.credit_model.inputs.asked if column.kind in ("number", "category")
    }
    if not model.tags.asks_about_applicants and labels:
        likely = list(labels).index(what_if.levers(model.credit_model, model.policy)[0] or next(iter(labels)))
    if not (name := st.selectbox("Value", list(labels), likely, labels.__getitem__)):
        return
    is_countered = decided.decisions[0] == COUNTER_OFFER
    with progress_bar(model.progress):
        curve = assessment.pd_curve(model, X, name)
        offers = assessment.offers(model, X) if is_countered or decided.pds[0] >= model.policy.approves_below else []
    current = study.loans.schema.column(name).quantities(X[name]).iloc[0]
    tables.chart(drivers.pd_curve(curve, labels[name], current, model.policy.cutoff, model.scorer), curve, "what-if")
    if is_countered:
        text.aside(Message("counter-offer-stands"))
    for sentence in offers:
        text.note(sentence)


def _values_form(rules: InputRules, start: dict[str, Any], key: str) -> tuple[dict[str, Any], bool]:
    """The values as last submitted, and whether that was just now."""
    with st.form(f"applicant {key}", border=False):
        texts = [column for column in rules.asked if column.is_text_feature]
        others = [column for column in rules.asked if not column.is_text_feature]
        places = [place for _ in others[::4] for place in st.columns(4, vertical_alignment="bottom")]
        values = {
            column.name: _field(place, column, rules, start[column.name], f"{key} {column.name}")
            for place, column in [*zip(places, others, strict=False), *((st, column) for column in texts)]
        }
        for name in rules.questioned_texts:
            if name not in values:
                values[name] = _questioned_text(rules.column(name), start.get(name), f"{key} {name}")
        values[REFERENCE] = st.text_input(
            "Reference",
            key=f"{key} {REFERENCE}",
            placeholder="Such as the application's number",
            width=320,
            help="Optional. A later outcome finds this applicant by it.",
        )
        return values, st.form_submit_button("Score", type="primary")


def _questioned_text(column: Column, value: Any, key: str) -> str | None:
    st.session_state.setdefault(key, "" if pd.isna(value) else str(value))
    explanation = "The LLM answers the questions from this text. Leave it empty to give the answers yourself."
    return st.text_area(text.label(column.label), help=explanation, **state.kept(key)) or None


def _field(place: Any, column: Column, rules: InputRules, value: Any, key: str) -> Any:
    caption = text.label(f"{column.label} ({column.unit})" if column.unit else column.label)
    options = state.kept(key) | {"placeholder": _BLANK, "help": text.label(column.description) or None}
    if column.kind == "number":
        st.session_state.setdefault(key, None if pd.isna(value) else float(value))
        return place.number_input(
            caption, value=None, step=1.0, format="%g" if abs(value or 0) < 1e5 else "%.0f", **options
        )
    if rules.seen[column.name].is_open:
        st.session_state.setdefault(key, "" if pd.isna(value) else str(value).removesuffix(" 00:00:00"))
        box = place.text_area if column.is_text_feature else place.text_input
        return box(caption, **options) or None
    st.session_state.setdefault(key, None if pd.isna(value) else value)
    levels = sorted({*rules.seen[column.name].levels, *([] if pd.isna(value) else [value])})
    return place.selectbox(caption, levels, None, **options)
