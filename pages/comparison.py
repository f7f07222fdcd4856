"""Which scorer is better, and whether that is real."""

import pandas as pd
import streamlit as st

from creditbench.app.charts import validation
from creditbench.app.widgets import forms, runs, state, tables, text
from creditbench.metrics.registry import METRICS
from creditbench.studies.results.checks import cross_validation_table, sensitivity_table
from creditbench.studies.results.explanations import explaining_scorers, fit_table
from creditbench.studies.results.scores import Scores, compare_runs
from creditbench.studies.results.verdicts import pair_verdict, ranking_verdict, runs_verdict
from creditbench.studies.run_tasks.robustness import OUTCOME_ADJACENT, testable_columns

study = runs.header("Comparison", needs_outcomes=True)
scores = state.derived(Scores.of, study)
text.finding(ranking_verdict(scores))
tables.chart(validation.intervals(scores.leaderboard, "scorer", "auc", guide=0.5), scores.leaderboard, "auc")
tests, figures, robustness, across = st.tabs(
    ["Paired tests", "All figures", "Robustness", "Across runs"], key="comparison tab", on_change="rerun"
)

with tests:
    if scores.pairs.empty:
        text.note("A paired test needs two scorers.")
    else:
        pairs = scores.pairs.assign(verdict=[str(pair_verdict(pair)) for pair in scores.pairs.to_dict("records")])
        tables.figures(
            pairs, "paired-tests", ["a", "b", "auc_difference", "delong_p_holm", "mcnemar_p_holm", "verdict"]
        )
with figures:
    at_the_threshold = ["accuracy", "precision", "recall", "f1", "macro_f1", "weighted_f1"]
    others = [name for name in METRICS if name not in [*at_the_threshold, "ece", "ece_equal_count", "brier"]]
    tables.figures(scores.leaderboard, None, ["scorer", "n", "auc", "gini", *others])
    tables.figures(scores.leaderboard, None, ["scorer", *at_the_threshold])
    tables.figures(scores.leaderboard, "figures", ["scorer", "threshold", "tp", "fn", "fp", "tn"])
if robustness.open:
    with robustness:
        if study.record.kind != "run":
            state.empty("Scores made elsewhere cannot be refitted.", "new_run", "New run")
        if explaining_scorers(study):
            st.subheader("Training against test", anchor=False)
            tables.figures(state.derived(fit_table, study), "train-test-gap")
            st.subheader(
                "5×5 cross-validation", anchor=False, help="On all labelled rows, without tuning. The LLM is left out."
            )
            if len(folds := state.derived(cross_validation_table, study)):
                tables.figures(folds, "cross-validation")
            else:
                runs.extend_button(study, "Cross-validate", {"cross_validate": True})
        st.subheader("With and without columns", anchor=False)
        if len(refits := state.derived(sensitivity_table, study)):
            tables.figures(refits, "sensitivity")
        columns = testable_columns(study.book)
        if chosen := st.multiselect(
            "Columns", [c.name for c in columns], [c.name for c in columns if c.role == OUTCOME_ADJACENT]
        ):
            runs.extend_button(study, "Refit with and without", {"sensitivity": chosen})
if across.open:
    with across:
        names = runs.run_names("run", "evaluation")
        first, second, third = st.columns([1, 2, 1])
        with first:
            own = forms.scorer_select(scores.first_to_show, "This run's")
        other = state.study(
            second.selectbox(
                "Against the run", sorted(names, key=lambda run: run == study.id), format_func=names.__getitem__
            )
        )
        if not state.derived(Scores.of, other).values:
            state.empty("That run has no scores yet.", "runs", "Runs")
        with third:
            theirs = forms.scorer_select(state.derived(Scores.of, other).first_to_show, "Its scorer", own)
        compared = compare_runs(study, own, other, theirs)
        text.finding(runs_verdict(own, theirs, compared))
        tables.figures(pd.DataFrame([compared]), "across-runs")
