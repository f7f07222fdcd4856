"""For whom a scorer fails."""

import streamlit as st

from creditbench.app.charts import validation
from creditbench.app.widgets import forms, runs, state, tables, text
from creditbench.portfolio.groups import all_groupings
from creditbench.studies.results.explanations import proxy_table
from creditbench.studies.results.scores import Scores, disparity_table, subgroup_table
from creditbench.studies.results.verdicts import fairness_verdict

study = runs.header("Fairness", needs_outcomes=True)
scores = state.derived(Scores.of, study)
groupings = all_groupings(study.book.portfolio)
verdict = st.container()
first, second, third = st.columns(3)
with first:
    name = forms.scorer_select(scores.first_to_show)
grouping = second.selectbox("Group by", groupings, help="Protected columns come first. Numbers are cut into bands.")
with third:
    crossed_with = forms.optional("Crossed with", [other for other in groupings if other != grouping])

by_group = state.derived(subgroup_table, study, grouping, crossed_with)
own, gaps = by_group[by_group["scorer"] == name], disparity_table(by_group)
with verdict:
    text.finding(fairness_verdict(name, own))
if name in scores.probabilities:
    measures = {"auc": 0.5, "approval_rate": None}
else:
    measures = {"auc": 0.5}
for place, (measure, guide) in zip(st.columns(2), measures.items(), strict=False):
    with place:
        tables.chart(validation.intervals(own, "group", measure, guide), own, f"groups-{measure}")

st.subheader("Errors", anchor=False)
tables.figures(own, None, ["group", "n", "small", "default_rate", "auc", "auc_gap", "fpr", "fnr", "calibration_gap"])
st.subheader(
    "Approvals", anchor=False, help="At the run's threshold. The Cut-off screen shows them at your own cut-off."
)
tables.figures(own, None, ["group", "n", "approval_rate", "parity_gap", "opportunity_gap", "impact_ratio"])
st.subheader("All scorers", anchor=False)
tables.figures(
    gaps,
    "disparities",
    ["scorer", "statistical_parity", "equal_opportunity", "adverse_impact_ratio", "largest_auc_gap"],
)

if study.book.schema.protected and study.record.kind == "run":
    with (
        proxies := st.expander(
            "Proxy check: do the scored columns reveal the protected ones?", key="proxies", on_change="rerun"
        )
    ):
        if proxies.open:
            text.aside(
                "The AUC of a model that predicts the group from the scored columns. "
                "Above 0.7, leaving the column out hides little."
            )
            tables.figures(state.derived(proxy_table, study), "proxies")
