"""The inputs for one change to a factor's bins."""

from collections.abc import Callable

import streamlit as st

from creditbench.app.widgets import text
from creditbench.binning.bins import Bins
from creditbench.binning.edits import FactorEditor
from creditbench.binning.plan import BinPlan
from creditbench.errors import InputError
from creditbench.portfolio.dictionary import Direction
from creditbench.portfolio.values.numbers import format_number
from creditbench.workbench.card_editor import CardEditor

Change = Callable[[FactorEditor], BinPlan]
_DIRECTIONS: dict[Direction, str] = {"+": "More is riskier", "-": "More is safer"}
_PROBLEM = "bin problem"


def change_form(editor: CardEditor, history: list[BinPlan], column: str) -> None:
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
