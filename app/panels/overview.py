"""A run at a glance: whether the LLM is worth using, and the evidence."""

import pandas as pd
import streamlit as st

from creditbench.app.charts import validation
from creditbench.app.widgets import address, rationale, runs, state, tables, text
from creditbench.estimators.registry import tags_of
from creditbench.messages import counted, duration
from creditbench.metrics.estimate import Estimate
from creditbench.portfolio.groups import all_groupings
from creditbench.studies.refused.comparison import Comparison
from creditbench.studies.results.explanations import rationale_table
from creditbench.studies.results.llm_value import LLMValue, llm_value, matching_curve
from creditbench.studies.results.scores import Scores, without_yardsticks
from creditbench.studies.results.verdicts import ranking_verdict, suspects_verdict
from creditbench.studies.results.warnings import run_warnings
from creditbench.studies.results.wording import title
from creditbench.studies.study import StoredStudy
from creditbench.workbench.scores_file import scores_file


def overview(study: StoredStudy, scores: Scores, scorer: str) -> None:
    """The verdict, and then each kind of evidence in brief."""
    if value := state.derived(llm_value, study, matching_curve(study)):
        text.finding(value.advice, value.grounds)
        _tiles(value)
        if scores.text_value:
            text.note(scores.text_value.verdict)
        if suspects := suspects_verdict(scores):
            text.warn(suspects)
    else:
        text.finding(ranking_verdict(scores))
    if refused := Comparison.of(study):
        text.note(refused.verdict)
    text.warn(*state.derived(_warnings, study))
    runs.score_more_button(study, value.more_rows.llm_rows if value and value.more_rows else None)
    with st.container(horizontal=True, gap="large"):
        address.link("Score a single applicant", "lend")
        address.link("Compare prompt ablations", "prompts")
    if not scores.is_labelled:
        _without_outcomes(study, scores)
        return
    with text.card("Ranking and calibration"):
        if value:
            text.aside(ranking_verdict(scores))
        tables.figures(scores.leaderboard, "leaderboard", ["scorer", "n", "auc", "brier", "ece", "ece_by_chance"])
        runs.more_rows_button(study)
    left, right = st.columns(2)
    if len(scores.roc):
        with left, text.card("ROC curves", "The further towards the top left, the better the ranking."):
            tables.chart(validation.roc(scores.roc), scores.roc, "roc")
    if len(bins := state.of_scores(Scores.reliability, scores, "width")):
        with right, text.card("Reliability", "On the diagonal, PDs match the default rates that follow."):
            in_brief = _in_brief(bins, scorer, study.llm_name)
            tables.chart(validation.reliability(in_brief, bands=False), bins, "reliability")
    _disagreements(study, scores, scorer)
    _subgroup_errors(scores)
    if study.has_llm_scores and len(written := state.derived(rationale_table, study)):
        with text.card("The LLM's rationales"):
            tables.rationales(written, "rationales")
    text.aside(study.loans.schema.setup.credit)


def _in_brief(bins: pd.DataFrame, scorer: str, llm: str) -> pd.DataFrame:
    """The final PDs of the chosen scorer and of one other, which is the LLM if there is one."""
    names = bins["scorer"].unique().tolist()
    shown = [name for name in dict.fromkeys([scorer, llm, *names]) if name in names][:2]
    return bins[bins["scorer"].isin(shown) & (bins["stage"] == bins.groupby("scorer")["stage"].transform("last"))]


def _warnings(study: StoredStudy) -> list[str]:
    return list(map(str, run_warnings(study, state.derived(Scores.of, study))))


def _tile(caption: str, estimate: Estimate, spec: str) -> tuple[str, str, str]:
    if estimate.value is None:
        return caption, "not defined", estimate.reason
    interval = f"95% interval {estimate.low:{spec}} to {estimate.high:{spec}}" if estimate.interval else ""
    return caption, format(estimate.value, spec), interval


def _tiles(value: LLMValue) -> None:
    cost = "at an unknown cost" if value.cost_per_1000 is None else f"and ${value.cost_per_1000:,.2f}"
    text.tiles(
        _tile("The LLM's AUC", value.auc, ".2f"),
        _tile(f"Best ML: {title(value.best_ml)}, on the same rows", value.best_ml_auc, ".2f"),
        _tile("AUC that the LLM adds to it", value.added_auc, "+z.3f"),
        ("The LLM on 1,000 applicants", duration(value.seconds_per_1000), cost),
    )


def _without_outcomes(study: StoredStudy, scores: Scores) -> None:
    pds = pd.DataFrame(scores.values)
    with text.card("The applicants' PDs"):
        tables.chart(validation.histogram(pds), pds, "pds")
        tables.download(lambda: scores_file(study), f"scores-{study.id}", "Every applicant's PD")
    address.link("Read the scorecard", "scorecard")


def _disagreements(study: StoredStudy, scores: Scores, scorer: str) -> None:
    llm = study.llm_name
    shown = [name for name in scores.first_to_show if name in scores.probabilities]
    rivals = [name for name in shown if name != llm and not tags_of(name).is_yardstick]
    if not study.has_llm_scores or llm not in scores.probabilities or not rivals:
        return
    rival = scorer if scorer in rivals else rivals[0]
    both = state.of_scores(Scores.disagreements, scores, llm, rival)
    with text.card(f"The LLM against ML: {title(rival)}", "The dotted lines are the comparison thresholds."):
        text.aside(
            f"They decide differently for {both['disagree'].sum():,} of {counted(len(both), 'applicant')}, who come "
            f"first. {rationale.PICK_A_ROW}"
        )
        left, right = st.columns(2)
        with left:
            tables.chart(validation.pd_against_pd(both, llm, rival, scores.thresholds), both, "llm-against-ml")
        with right:
            listed = both[["row", "outcome", llm, rival, "disagree"]].rename(columns={llm: "llm_pd", rival: "ml_pd"})
            ticked = tables.figures(listed, None, pick=f"disagreements {study.id}", unscrolled_rows=9)
        if ticked is not None:
            rationale.for_test_row(study, both["row"][ticked], "overview")


def _subgroup_errors(scores: Scores) -> None:
    if not (groupings := state.of_loans(all_groupings, scores.loans)):
        return
    with text.card("Errors by subgroup", "At each scorer's comparison threshold."):
        by_group = state.of_scores(Scores.subgroups, scores, st.selectbox("Group by", groupings, width=360))
        learned = without_yardsticks(by_group)
        captions = (
            {"fpr": "Good borrowers declined", "fnr": "Bad loans approved"}
            if scores.probabilities
            else {"auc": "Ranking"}
        )
        for place, (measure, caption) in zip(st.columns(2), captions.items(), strict=False):
            with place:
                st.caption(caption)
                drawn = validation.intervals(learned if len(learned) else by_group, "group", measure)
                tables.chart(drawn, by_group, f"subgroups-{measure}")
