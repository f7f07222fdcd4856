"""Which scorer ranks better, and whether that is real."""

import pandas as pd
import streamlit as st

from creditbench.app.charts import validation
from creditbench.app.widgets import runs, state, tables, text
from creditbench.app.widgets.frame import RUN_KINDS, study_names
from creditbench.app.widgets.scorers import awaited_scorers, offer_fitted_scorers
from creditbench.metrics.registry import METRICS
from creditbench.studies.results.checks import cross_validation_table, sensitivity_table
from creditbench.studies.results.explanations import explaining_scorers, fit_table
from creditbench.studies.results.scores import Scores, compare_runs
from creditbench.studies.results.verdicts import pair_verdict, ranking_verdict, runs_verdict
from creditbench.studies.results.wording import title
from creditbench.studies.run_tasks.robustness import OUTCOME_ADJACENT, testable_columns
from creditbench.studies.study import StoredStudy

_AT_THE_THRESHOLD = ["accuracy", "precision", "recall", "f1", "macro_f1", "weighted_f1"]


def ranking(study: StoredStudy, scores: Scores, scorer: str) -> None:
    """The AUCs and their paired tests, with further checks folded away."""
    text.finding(ranking_verdict(scores))
    with text.card("AUC, with its 95% interval"):
        tables.chart(validation.intervals(scores.leaderboard, "scorer", "auc", guide=0.5), scores.leaderboard, "auc")
    if value := scores.text_value:
        with text.card("What text adds", "The scorer is the one that ranked held-out training rows best."):
            figures = ["scorer", "n", "auc_with", "auc_without", "added_auc"]
            tables.figures(pd.DataFrame([vars(value)])[figures], "text-value")
    if len(scores.pairs):
        with text.card("Paired tests"):
            pairs = scores.pairs.assign(verdict=[str(pair_verdict(pair)) for pair in scores.pairs.to_dict("records")])
            tables.figures(
                pairs, "paired-tests", ["a", "b", "n", "auc_difference", "delong_p_holm", "mcnemar_p_holm", "verdict"]
            )
    with st.expander("All figures"):
        others = [name for name in METRICS if name not in [*_AT_THE_THRESHOLD, "ece", "ece_equal_count", "brier"]]
        tables.figures(scores.leaderboard, None, ["scorer", "n", "auc", "gini", *others])
        tables.figures(scores.leaderboard, None, ["scorer", *_AT_THE_THRESHOLD])
        tables.figures(scores.leaderboard, "figures", ["scorer", "threshold", "tp", "fn", "fp", "tn"])
    if study.model_names:
        text.folded("Robustness: cross-validation and refits", "robustness", _robustness, study)
    text.folded("Against another run", "across runs", _across_runs, study, scorer)


def _robustness(study: StoredStudy) -> None:
    if explaining_scorers(study.model_names):
        st.subheader("Training against test", anchor=False)
        tables.figures(state.derived(fit_table, study), "train-test-gap")
        st.subheader(
            "5×5 cross-validation", anchor=False, help="On all labelled rows, without tuning. The LLM is left out."
        )
        if len(folds := state.derived(cross_validation_table, study)):
            tables.figures(folds, "cross-validation")
        else:
            runs.extend_button(study, "Cross-validate", study.settings.replace(cross_validate=True))
    st.subheader("With and without columns", anchor=False)
    if len(refits := state.derived(sensitivity_table, study)):
        tables.figures(refits, "sensitivity")
    columns = testable_columns(study.loans)
    if chosen := st.multiselect(
        "Columns", [c.name for c in columns], [c.name for c in columns if c.role == OUTCOME_ADJACENT]
    ):
        runs.extend_button(study, "Refit with and without", study.settings.replace(sensitivity=chosen))


def _across_runs(study: StoredStudy, scorer: str) -> None:
    if scorer in awaited_scorers(study):
        offer_fitted_scorers(study, scorer)
        return
    names = study_names([record for record in state.store().runs.all() if record.kind in RUN_KINDS])
    left, right = st.columns([2, 1])
    other = state.study(
        left.selectbox("The other run", sorted(names, key=lambda run: run == study.id), format_func=names.__getitem__)
    )
    if not (their_scores := state.derived(Scores.of, other)).values:
        text.note("That run has no scores yet.")
        return
    offered = list(their_scores.first_to_show)
    theirs = right.selectbox("Its scorer", offered, offered.index(scorer) if scorer in offered else 0, title)
    compared = compare_runs(state.derived(Scores.of, study), scorer, their_scores, theirs)
    text.finding(runs_verdict(scorer, theirs, compared))
    tables.figures(pd.DataFrame([compared]), "across-runs")
