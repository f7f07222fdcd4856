"""Fitted scorers, as `Scorer.dump` wrote them for a run or a frozen version."""

from collections.abc import Sequence
from typing import Any

from creditbench.portfolio.portfolio import Schema
from creditbench.store.upgrades.scorecards import scorecard_in_points

State = dict[str, Any]

# Release 1 asked for every rationale in these words, and did not store them.
_FIRST_RATIONALE_WORDING = {
    "request": "In one or two sentences, which details of this record led to your answer?",
    "lead": "The applicant's",
}


def upgraded_state(state: State, columns: Sequence[str] = ()) -> State:
    """A scorer's state in today's shape, with those of the scorers inside it.

    Each step tells an old shape by the state's own keys. `columns` are needed only for a state that lists none.
    """
    if "columns" not in state:
        state = _from_release_1(state, columns)
    if "factors" in state:
        state = scorecard_in_points(state)
    return _with_inner_states_upgraded(state)


def upgraded_run_state(key: str, state: State, schema: Schema, settings: dict[str, Any]) -> State:
    """The state that a study stored under `key`: a scorer's, or for an ablation's cell one for each repeat."""
    if "repeats" in state:
        return {"repeats": [upgraded_state(repeat) for repeat in state["repeats"]]}
    if "columns" in state:
        return upgraded_state(state)
    return upgraded_state(state, _columns_in_release_1(key, schema, settings))


def _columns_in_release_1(scorer: str, schema: Schema, settings: dict[str, Any]) -> list[str]:
    """The columns that a scorer was fitted on. Only these two left out those that the analyst had dropped."""
    if scorer not in ("scorecard", "hybrid"):
        return schema.feature_names
    dropped = {schema.column(name).name for name, edit in settings["factor_edits"].items() if edit == "drop"}
    return [name for name in schema.feature_names if name not in dropped]


def _from_release_1(state: State, columns: Sequence[str]) -> State:
    """It listed no columns, had no rule for rare blanks, and drew an LLM's examples once."""
    state = state | {"columns": list(columns), "stand_ins": {}}
    if "prompt" in state:
        state["prompt"] = state["prompt"] | {"rationale": _FIRST_RATIONALE_WORDING}
        state["other_draws"] = []
    return state


def _with_inner_states_upgraded(state: State) -> State:
    """A hybrid holds its members, and a run's short card holds its teacher."""
    if "members" in state:
        members = {name: upgraded_state(member, state["columns"]) for name, member in state["members"].items()}
        state = state | {"members": members}
    if "teacher_state" in state:
        state = state | {"teacher_state": upgraded_state(state["teacher_state"])}
    return state
