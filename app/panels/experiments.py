"""A portfolio's ablations and learning curves."""

from collections.abc import Callable

import streamlit as st

from creditbench.app.charts import experiments, validation
from creditbench.app.figures import figure
from creditbench.app.panels import experiment_forms
from creditbench.app.widgets import choices, runs, state, tables, text
from creditbench.app.widgets.frame import studies_of, study_names
from creditbench.estimators.registry import LLM
from creditbench.messages import Message, counted, paragraph
from creditbench.portfolio.sample.warnings import split_warnings
from creditbench.store.portfolios import PortfolioRecord
from creditbench.studies.kinds.ablation import FACTORS
from creditbench.studies.requests import follow_up, grown_grid
from creditbench.studies.results.ablation_results import AblationResults
from creditbench.studies.results.curve_results import crossovers, curve_table, llm_notes
from creditbench.studies.results.guesses import draft_warnings
from creditbench.studies.results.verdicts import differences
from creditbench.studies.results.warnings import sampling_notes
from creditbench.studies.settings import AblationSettings, CurveSettings
from creditbench.studies.study import StoredStudy


def _stored_or_new(record: PortfolioRecord, kind: str, new_form: Callable[[PortfolioRecord], None]) -> StoredStudy:
    """The chosen study of that kind. While one is being set up, the form ends the page."""
    names, slot = study_names(studies_of(record, kind)), f"setting up {kind}"
    if not names or st.session_state.get(slot):
        if names:
            st.button(
                "Back to the results", on_click=st.session_state.pop, args=(slot, None), icon=":material/arrow_back:"
            )
        new_form(record)
        st.stop()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = choices.selector(kind, kind.capitalize(), names, width=520)
        st.button(f"New {kind}", on_click=st.session_state.update, args=({slot: True},), icon=":material/add:")
    choices.publish()
    study = state.study(chosen)
    runs.status(study)
    for note in sampling_notes(study):
        text.aside(note)
    text.warn(*split_warnings(study.loans), *draft_warnings(study))
    runs.score_more_button(study)
    return study


def ablations(record: PortfolioRecord) -> None:
    """A grid of prompts on the same applicants, and whether its winner is real."""
    study = _stored_or_new(record, "ablation", experiment_forms.new_ablation).of_kind(AblationSettings)
    results = state.derived(AblationResults, study)
    if not results.cells:
        return
    if headline := differences(results.pairs):
        text.finding(paragraph(headline), results.about_the_winner)
    else:
        text.finding(results.about_the_winner)
    if results.winner and not study.record.is_active and st.button("Make the winner a run", type="primary"):
        runs.start(study.loans, *follow_up(study))
    with text.card("Each cell's AUC on the test rows"):
        tables.chart(validation.intervals(results.table, "cell", "auc", 0.5, LLM), results.table, "cell-aucs")
    if len(results.pairs):
        with text.card("Which cells differ", "Paired tests, with Holm's correction over all pairs."):
            pairs = results.pairs.assign(verdict=results.pairs["verdict"].map(str))
            tables.figures(pairs, "cell-pairs", ["a", "b", "n", "auc_difference", "delong_p_holm", "verdict"])
    if results.factors:
        with text.card("What matters"):
            _effects(results)
    with text.card("The prompts", "For the first test applicant."):
        _prompts(results)
    with st.expander("All figures"):
        _figures(results)
    text.folded("Trade-offs: fairness and cost", "trade-offs", _trade_offs, results)
    text.folded("Grow the grid", "grow", _grow, study)


def _grow(study: StoredStudy[AblationSettings]) -> None:
    asked = experiment_forms.grid(study.settings, study.id)
    grown = grown_grid(study.settings, asked, asked.prompts, study.store.variants)
    for level in grown.prompts:
        if level not in study.settings.prompts + asked.prompts:
            text.note(Message("variant-edited", level=level))
    runs.extend_button(study, "Run the new cells", grown)


def _figure_select(caption: str, names: list[str]) -> str:
    return st.selectbox(caption, names, format_func=lambda name: figure(name).title)


def _effects(results: AblationResults) -> None:
    factors = [*results.factors, *(factor for factor in FACTORS[1:] if factor not in results.factors)]
    first, second, third = st.columns(3)
    down = first.selectbox("Down", factors)
    across = second.selectbox("Across", [factor for factor in factors if factor != down])
    with third:
        measure = _figure_select("Figure", ["auc", "validation_auc", "weighted_f1", "ece"])
    left, right = st.columns(2)
    with left:
        tables.chart(experiments.heat_map(results.table, down, across, measure), results.table, "heat-map")
    with right:
        tables.chart(experiments.effects(results.effects), results.effects, "effects")


def _prompts(results: AblationResults) -> None:
    left, right = st.columns(2)
    cell = left.selectbox("Cell", list(results.cells))
    others = [other for other in results.cells if other != cell]
    if others and (other := right.selectbox("Show what differs in", others, None, placeholder="No other cell")):
        st.code(results.prompt_diff(cell, other) or "The two prompts are the same.", "diff", wrap_lines=True)
    else:
        text.prompt(results.prompt(cell))


def _figures(results: AblationResults) -> None:
    cells = results.table
    tables.figures(cells, None, ["cell", "n", "validation_auc", "auc", "auc_difference", "weighted_f1"])
    tables.figures(cells, None, ["cell", "ece", "ece_calibrated", "statistical_parity", "equal_opportunity"])
    if (cells["repeats"] > 1).any():
        repeated = ["repeats", "auc_mean", "auc_sd", "flip_rate", "majority_weighted_f1", "rationale_consistency"]
        tables.figures(cells, None, ["cell", *repeated])
    tables.figures(cells, "cells", ["cell", "reading", "mean_pd", "failed", "tokens", "cost", "seconds_per_applicant"])
    st.subheader("ML and baselines, on all test rows", anchor=False)
    tables.figures(results.references, "references")


def _trade_offs(results: AblationResults) -> None:
    cells, (left, right) = results.table, st.columns(2)
    with left:
        if results.grouping:
            gap = _figure_select("Fairness", ["statistical_parity", "equal_opportunity"])
            tables.chart(experiments.trade_off(cells, results.references, gap), cells, "accuracy-against-fairness")
            text.aside(f"Between the groups of {results.grouping}, at a comparison threshold of 50%.")
        else:
            text.note("The portfolio has no protected column to measure fairness by.")
    with right:
        prices = ["cost"] if cells["cost"].fillna(0).any() else []
        price = _figure_select("Cost", [*prices, "tokens", "seconds_per_applicant"])
        tables.chart(experiments.trade_off(cells, results.references, price), cells, "accuracy-against-cost")


def learning_curves(record: PortfolioRecord) -> None:
    """How many labels each scorer needs."""
    study = _stored_or_new(record, "curve", experiment_forms.new_curve)
    table = state.derived(curve_table, study)
    if sentences := state.derived(crossovers, study):
        text.finding(paragraph(sentences))
    if table["auc"].notna().any():
        with text.card("AUC by the number of labels", "A band is one standard deviation over the draws of labels."):
            text.aside(f"The test set has {counted(len(study.loans.test), 'applicant')}.")
            for note in llm_notes(study.of_kind(CurveSettings)):
                text.aside(note)
            tables.chart(experiments.learning_curve(table), table, "learning-curve")
    if len(table):
        with st.expander("All figures"):
            tables.figures(table, None)
