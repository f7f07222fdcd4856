"""Editing a card's bins, with each edit's effect shown at once."""

from collections.abc import Callable

import streamlit as st

from creditbench.app.charts import bins as charts
from creditbench.app.panels import cards
from creditbench.app.widgets import runs, state, tables, text
from creditbench.binning.bins import Bins
from creditbench.binning.edits import FactorEditor
from creditbench.binning.plan import BinPlan
from creditbench.errors import InputError
from creditbench.portfolio.dictionary import Direction
from creditbench.portfolio.values.numbers import format_number
from creditbench.studies.results.cards import edit_table
from creditbench.studies.settings import RunSettings
from creditbench.studies.study import StoredStudy
from creditbench.workbench.card_editor import CardEditor, Effect, settings_with

Change = Callable[[FactorEditor], BinPlan]
_DIRECTIONS: dict[Direction, str] = {"+": "More is riskier", "-": "More is safer"}
_PROBLEM = "bin problem"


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
        _change_form(editor, history, column)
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


def _change_form(editor: CardEditor, history: list[BinPlan], column: str) -> None:
    """Applying a change adds its plan to the history, and undoing one removes the last."""
    plan = history[-1]
    factor, key = plan.factors[column], f"{column} {len(plan.edits)}"
    forms: dict[str, Callable[[], Change | None]] = {"Merge": lambda: _merge(factor.bins, key)}
    if factor.bins.edges is None:
        forms["Regroup"] = lambda: _regroup(factor.bins, key)
    else:
        forms["Split"] = lambda: _split(key)
        forms["Move an edge"] = lambda: _move(factor.bins, key)
        forms["Force a direction"] = lambda: _force(editor, key)
    change = forms[st.selectbox("Change", list(forms))]()
    note = st.text_input("Note", key=f"note {key}", placeholder="Why, for the credit committee")

    def apply(chosen: Change) -> None:
        try:
            history.append(chosen(FactorEditor(plan, column, st.session_state.get(f"note {key}", note))))
        except InputError as problem:
            st.session_state[_PROBLEM] = str(problem)

    with st.container(horizontal=True):
        st.button("Apply", type="primary", disabled=change is None, on_click=apply, args=(change,), key=f"apply {key}")
        if factor.left_out:
            st.button("Keep the factor", on_click=apply, args=(FactorEditor.keep,), key=f"keep {key}")
        else:
            st.button("Drop the factor", on_click=apply, args=(FactorEditor.drop,), key=f"drop {key}")
        st.button("Undo", disabled=len(history) == 1, on_click=_undo, args=(history,), icon=":material/undo:")
    if problem := st.session_state.pop(_PROBLEM, None):
        text.error(problem)


def _undo(history: list[BinPlan]) -> None:
    # The first plan is the saved one, and a double click must not take it.
    if len(history) > 1:
        history.pop()


def _merge(bins: Bins, key: str) -> Change | None:
    positions = st.multiselect("Bins to merge", range(bins.size), None, bins.labels.__getitem__, f"merge {key}")
    if not positions:
        return None
    return lambda factor: factor.merge(positions)


def _split(key: str) -> Change | None:
    edge = _edge_input("New edge", f"split {key}")
    if edge is None:
        return None
    return lambda factor: factor.split(edge)


def _move(bins: Bins, key: str) -> Change | None:
    edge = st.selectbox("Edge", bins.edges or (), format_func=format_number, key=f"edge {key}")
    to = _edge_input("Move it to", f"move {key}")
    if edge is None or to is None:
        return None
    return lambda factor: factor.move(edge, to)


def _edge_input(caption: str, key: str) -> float | None:
    return st.number_input(caption, value=None, format="%g", key=key, help="A value on the edge is in the lower bin.")


def _force(editor: CardEditor, key: str) -> Change:
    direction = st.selectbox("Direction", list(_DIRECTIONS), 0, _DIRECTIONS.__getitem__, f"direction {key}")
    return lambda factor: factor.force(direction, editor.maker.bins(factor.column, direction))


def _regroup(bins: Bins, key: str) -> Change | None:
    levels = st.multiselect("Categories", bins.levels, key=f"levels {key}")
    position = st.selectbox(
        "Move them to", range(bins.size), None, bins.labels.__getitem__, f"group {key}", placeholder="A new group"
    )
    if not levels:
        return None
    return lambda factor: factor.regroup(levels, position)
