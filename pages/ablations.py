"""A grid of prompts on the same applicants, and whether its winner is real."""

import streamlit as st

from creditbench.app.charts import experiments, validation
from creditbench.app.figures import figure
from creditbench.app.widgets import experiment_forms, runs, state, tables, text
from creditbench.studies.kinds.ablation import FACTORS
from creditbench.studies.requests import follow_up
from creditbench.studies.results.ablation_results import AblationResults
from creditbench.studies.settings import AblationSettings

study = runs.experiment_header("Ablations", "ablation", experiment_forms.new_ablation).of_kind(AblationSettings)
results = state.derived(AblationResults, study)
if not results.cells:
    st.stop()
cells = results.table
text.finding(results.verdict)
if results.winner and not study.record.is_active and st.button("Make the winner a run", type="primary"):
    runs.start(study.book, *follow_up(study))

overview, table, trade_offs, prompts, grow = st.tabs(
    ["Overview", "Cells", "Trade-offs", "Prompts", "Grow the grid"], key="ablation tab", on_change="rerun"
)
with overview:
    factors = [*results.factors, *(factor for factor in FACTORS[1:] if factor not in results.factors)]
    first, second, third = st.columns(3)
    down = first.selectbox("Down", factors)
    across = second.selectbox("Across", [factor for factor in factors if factor != down])
    measure = third.selectbox(
        "Figure", ["auc", "validation_auc", "weighted_f1", "ece"], format_func=lambda name: figure(name).title
    )
    left, right = st.columns(2)
    with left:
        tables.chart(experiments.heat_map(cells, down, across, measure), cells, "heat-map")
    if results.factors:
        with right:
            tables.chart(experiments.effects(results.effects), results.effects, "effects")
    tables.chart(validation.intervals(cells, "cell", "auc", 0.5, "llm"), cells, "cell-aucs")
with table:
    tables.figures(
        cells, None, ["cell", "n", "validation_auc", "auc", "auc_difference", "delong_p_holm", "weighted_f1"]
    )
    tables.figures(cells, None, ["cell", "ece", "ece_calibrated", "statistical_parity", "equal_opportunity"])
    if (cells["repeats"] > 1).any():
        tables.figures(
            cells,
            None,
            ["cell", "repeats", "auc_mean", "auc_sd", "flip_rate", "majority_weighted_f1", "rationale_consistency"],
        )
    tables.figures(cells, "cells", ["cell", "mean_pd", "failed", "tokens", "cost", "seconds_per_applicant"])
    st.subheader("ML and baselines, on the same applicants", anchor=False)
    tables.figures(results.references, "references")
with trade_offs:
    left, right = st.columns(2)
    with left:
        if results.grouping:
            gap = st.selectbox(
                "Fairness", ["statistical_parity", "equal_opportunity"], format_func=lambda name: figure(name).title
            )
            tables.chart(experiments.trade_off(cells, results.references, gap), cells, "accuracy-against-fairness")
            text.aside(f"Between the groups of {results.grouping}, declining from a PD of 0.5.")
        else:
            text.note("The portfolio has no protected column to measure fairness by.")
    with right:
        prices = ["cost", "tokens", "seconds_per_applicant"][0 if cells["cost"].fillna(0).any() else 1 :]
        price = st.selectbox("Cost", prices, format_func=lambda name: figure(name).title)
        tables.chart(experiments.trade_off(cells, results.references, price), cells, "accuracy-against-cost")
if prompts.open:
    with prompts:
        left, right = st.columns(2)
        one = left.selectbox("From", list(results.cells))
        other = right.selectbox("To", list(results.cells), len(results.cells) - 1)
        st.code(results.prompt_diff(one, other) or "The two prompts are the same.", "diff", wrap_lines=True)
if grow.open:
    with grow:
        runs.extend_button(study, "Run the new cells", experiment_forms.grid(study.settings, study.id))
