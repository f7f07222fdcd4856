"""What a scorer relies on."""

import streamlit as st

from creditbench.app.charts import drivers as charts
from creditbench.app.charts.validation import intervals
from creditbench.app.widgets import forms, runs, state, tables, text
from creditbench.studies.results.explanations import drivers, explaining_scorers, permutation_table
from creditbench.studies.results.verdicts import drivers_verdict

COLUMNS_SHOWN = 15

study = runs.header("Drivers", needs_models=True)
if not (names := explaining_scorers(study)):
    state.empty(
        "No scorer in this run has contributions. What the LLM uses is under Rationales.", "rationales", "Rationales"
    )
verdict = st.container()
name = forms.scorer_select(names)
found = state.derived(drivers, study, name)
scale = found.contributions.scale
with verdict:
    text.finding(drivers_verdict(name, found.ranking))
text.aside(f"SHAP values in {scale}, for {len(found.records):,} of {len(study.book.test):,} test applicants.")

left, right = st.columns(2)
with left:
    tables.chart(
        intervals(found.ranking.head(COLUMNS_SHOWN), "label", "importance", scorer=name), found.ranking, "shap-ranking"
    )
with right:
    dots = found.dots(COLUMNS_SHOWN)
    tables.chart(charts.beeswarm(dots, scale), dots, "shap-values")

st.subheader("One column's effect", anchor=False)
labels = dict(zip(found.ranking["column"], found.ranking["label"], strict=True))
column = st.selectbox("Column", list(labels), format_func=labels.__getitem__, width=360)
values, contributions = found.records[column], found.contributions.values[column]
table = values.rename("value").to_frame().assign(contribution=contributions)
tables.chart(charts.dependence(values, contributions, labels[column], scale, name), table, "dependence")

with (
    permutation := st.expander("Permutation importance, by column and by block", key="permutation", on_change="rerun")
):
    if permutation.open and len(lost := state.derived(permutation_table, study, name)):
        text.aside(f"On {lost['n'].iloc[0]:,} test applicants. A block's columns are shuffled together.")
        for place, (kind, rows) in zip(st.columns(2), lost.groupby("replaced", sort=False), strict=False):
            with place:
                tables.chart(
                    intervals(rows.head(COLUMNS_SHOWN), "unit", "auc_loss", 0, name), rows, f"permutation-by-{kind}"
                )
    elif permutation.open:
        text.note("This needs both outcomes among the test rows.")
