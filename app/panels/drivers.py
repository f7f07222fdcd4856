"""What a scorer relies on."""

import streamlit as st

from creditbench.app.charts import drivers as charts
from creditbench.app.charts.validation import intervals
from creditbench.app.widgets import runs, state, tables, text
from creditbench.estimators.registry import tags_of
from creditbench.messages import counted
from creditbench.portfolio.groups import sex_column
from creditbench.studies.results.checks import reliance_table, sex_swap
from creditbench.studies.results.explanations import drivers, permutation_table
from creditbench.studies.results.verdicts import drivers_verdict
from creditbench.studies.results.wording import title
from creditbench.studies.study import StoredStudy

_COLUMNS_SHOWN = 15


def drivers_panel(study: StoredStudy, scorer: str) -> None:
    """An ML scorer's contributions, and what the LLM is measured to use."""
    if tags_of(scorer).asks_about_applicants:
        _what_the_llm_uses(study)
        return
    if tags_of(scorer).is_yardstick:
        text.note(f"{title(scorer)} reads no column. Choose another scorer above.")
    else:
        _contributions(study, scorer)
    if study.has_llm_scores:
        text.folded("What the LLM uses", "llm uses", _what_the_llm_uses, study)


def _contributions(study: StoredStudy, scorer: str) -> None:
    found = state.derived(drivers, study, scorer)
    scale, ranking = found.contributions.scale, found.ranking
    text.finding(drivers_verdict(scorer, ranking))
    text.aside(
        f"Contributions in {scale}, for {len(found.records):,} of {counted(len(study.loans.test), 'test applicant')}."
    )
    left, right = st.columns(2, border=True)
    with left:
        tables.chart(
            intervals(ranking.head(_COLUMNS_SHOWN), "label", "importance", scorer=scorer), ranking, "shap-ranking"
        )
    with right:
        dots = found.dots(_COLUMNS_SHOWN)
        tables.chart(charts.beeswarm(dots, scale), dots, "shap-values")
    with text.card("One column's effect"):
        labels = dict(zip(ranking["column"], ranking["label"], strict=True))
        column = st.selectbox("Column", list(labels), format_func=labels.__getitem__, width=360)
        values, contributions = found.records[column], found.contributions.values[column]
        table = values.rename("value").to_frame().assign(contribution=contributions)
        chart = charts.dependence(values, contributions, study.loans.schema.column(column), scale, scorer)
        tables.chart(chart, table, "dependence")
    text.folded("Permutation importance, by column and by block", "permutation", _permutation, study, scorer)


def _permutation(study: StoredStudy, scorer: str) -> None:
    if not len(lost := state.derived(permutation_table, study, scorer)):
        text.note("This needs both outcomes among the test rows.")
        return
    text.aside(f"On {counted(lost['n'].iloc[0], 'test applicant')}. A block's columns are shuffled together.")
    for place, (kind, rows) in zip(st.columns(2), lost.groupby("replaced", sort=False), strict=False):
        with place:
            tables.chart(
                intervals(rows.head(_COLUMNS_SHOWN), "unit", "auc_loss", 0, scorer), rows, f"permutation-by-{kind}"
            )


def _what_the_llm_uses(study: StoredStudy) -> None:
    text.aside("Each column or block is swapped with another applicant's, and the LLM scores again.")
    if len(used := state.derived(reliance_table, study)):
        tables.chart(intervals(used, "unit", "pd_change", scorer=study.llm_name), used, "llm-reliance")
        tables.figures(used, None)
    if swap := sex_swap(study):
        text.finding(
            f"Swapping sex alone changes {swap['changed']:,} of {counted(swap['n'], 'decision')}: {swap['share']:.1%}."
        )
    elif not study.loans.schema.setup.include_protected:
        text.aside("Protected columns are not in this run's prompt, so there is no sex to swap.")
    elif sex_column(study.loans.portfolio) is None:
        text.aside("No column tells women from men, so sex cannot be swapped.")
    most = len(study.loans.test)
    rows = st.number_input("Applicants", 1, most, min(24, most), width=200)
    runs.extend_button(study, "Measure it", study.settings.replace(probe_rows=rows))
