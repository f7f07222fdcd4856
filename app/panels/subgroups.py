"""For whom a scorer fails."""

import streamlit as st

from creditbench.app.charts import validation
from creditbench.app.widgets import forms, state, tables, text
from creditbench.portfolio.groups import all_groupings
from creditbench.studies.results.explanations import proxy_table
from creditbench.studies.results.scores import Scores, disparity_table
from creditbench.studies.results.text_swaps import text_swap_table
from creditbench.studies.results.verdicts import fairness_verdict
from creditbench.studies.study import StoredStudy


def subgroups(study: StoredStudy, scores: Scores, scorer: str) -> None:
    """The chosen scorer group by group, and every scorer's gaps."""
    groupings, verdict = state.of_loans(all_groupings, study.loans), st.container()
    first, second, _ = st.columns(3)
    grouping = first.selectbox("Group by", groupings, help="Protected columns come first. Numbers are cut into bands.")
    with second:
        crossed_with = forms.optional("Crossed with", [other for other in groupings if other != grouping])
    by_group = state.of_scores(Scores.subgroups, scores, grouping, crossed_with)
    own = by_group[by_group["scorer"] == scorer]
    with verdict:
        text.finding(fairness_verdict(scorer, own))
    measures = {"auc": 0.5, "approval_rate": None} if scorer in scores.probabilities else {"auc": 0.5}
    for place, (measure, guide) in zip(st.columns(2, border=True), measures.items(), strict=False):
        with place:
            tables.chart(validation.intervals(own, "group", measure, guide), own, f"groups-{measure}")
    with text.card(
        "Errors and approvals", "At the comparison threshold. Lend, Policy has them at the lending cut-off."
    ):
        tables.figures(own, None, ["group", "n", "small", "default_rate", "auc", "auc_gap", "fpr", "fnr"])
        tables.figures(
            own, None, ["group", "approval_rate", "parity_gap", "opportunity_gap", "impact_ratio", "calibration_gap"]
        )
    with text.card("All scorers"):
        gaps = ["scorer", "statistical_parity", "equal_opportunity", "adverse_impact_ratio", "largest_auc_gap"]
        tables.figures(disparity_table(by_group), "disparities", gaps)
    _swapped_words(study, scorer)
    if study.loans.schema.protected and study.model_names:
        text.folded("Proxy check: do the scored columns reveal the protected ones?", "proxies", _proxies, study)


def _swapped_words(study: StoredStudy, scorer: str) -> None:
    # It follows the saved cut-offs, which a cached figure would not.
    if (swaps := text_swap_table(study)).empty:
        return
    explanation = "He becomes she, señor becomes señora, John becomes Jane, and the reverse. Nothing else changes."
    with text.card("Swapped names and gendered words", explanation):
        for verdict in swaps.loc[swaps["scorer"] == scorer, "verdict"]:
            text.finding(verdict)
        moves = ["mean_pd_change", "largest_pd_change", "decided_at", "at_lending_cutoff", "flipped", "flipped_share"]
        tables.figures(swaps[["scorer", "n", *moves]], "swapped-words")


def _proxies(study: StoredStudy) -> None:
    text.aside(
        "The AUC of a model that predicts the group from the scored columns. Above 0.7, leaving the column "
        "out hides little."
    )
    tables.figures(state.derived(proxy_table, study), "proxies")
