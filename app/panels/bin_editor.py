"""Editing a card's bins, with each edit's effect shown at once."""

import streamlit as st

from creditbench.app.charts import bins as charts
from creditbench.app.panels import cards
from creditbench.app.widgets import runs, state, tables, text
from creditbench.app.widgets.bin_changes import change_form
from creditbench.binning.plan import BinPlan
from creditbench.studies.results.cards import edit_table
from creditbench.studies.settings import RunSettings
from creditbench.studies.study import StoredStudy
from creditbench.workbench.card_editor import CardEditor, Effect, settings_with


# A fragment runs alone, so the router does not see its errors.
@st.fragment
@text.errors_shown_here()
def bin_editor(study: StoredStudy[RunSettings], name: str) -> None:
    """Edit a card's bins. Edits live in this browser tab until they are saved as a new run."""
    editor = state.derived(CardEditor, study, name)
    history: list[BinPlan] = st.session_state.setdefault(f"plans {study.id} {name}", [editor.saved])
    plan = history[-1]
    effect = editor.effect(plan)
    text.finding(effect.verdict)
    text.warn(*effect.warnings)

    left, right = st.columns([2, 3], gap="large")
    with left:
        # The saved card's order, so that a factor keeps its place in the list when it is dropped.
        columns = sorted(plan.factors, key=lambda column: column not in editor.saved.kept)
        column = st.selectbox("Factor", columns, key=f"edited factor {study.id} {name}")
        if reason := plan.factors[column].left_out:
            text.note(f"It is not on the card: {reason}.")
        change_form(editor, history, column)
    with right:
        _evidence(editor, plan, effect, column)

    if len(history) > 1:
        st.subheader("Edits that are not saved yet", anchor=False)
        tables.figures(edit_table(plan).iloc[len(editor.saved.edits) :], None)
        cards.download_bins(study, name, plan, "Edited bins file")
        caption = f"{study.loans.portfolio.name} (edited bins)"
        runs.start_button(study.loans, settings_with(study, name, plan), "Save as a new run", caption)


def _evidence(editor: CardEditor, plan: BinPlan, effect: Effect, column: str) -> None:
    table = editor.bin_table(plan, effect.card, column)
    tables.chart(charts.evidence(table[table["loans"] > 0]), table, "bins")
    tables.figures(table, None)
    text.aside(f"Training rows only. The factor's information value is {table['information_value'].sum():.3f}.")
    stability = editor.stability(plan, column)
    if stability.empty:
        text.aside("The file has no dates, so the bins' stability over time cannot be shown.")
        return
    st.subheader("Over time", anchor=False)
    text.aside(f"By {editor.time_column}. In a stable factor, the lines keep their order from period to period.")
    tables.chart(charts.stability(stability), stability, "stability")
    tables.figures(stability.drop_duplicates("period"), None, ["period", "psi"])
