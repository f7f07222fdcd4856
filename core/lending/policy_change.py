"""A change to a policy, as the command line, Python and the app state it."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, model_validator

from creditbench.errors import InputError
from creditbench.lending.policy import Goal, Policy, Terms
from creditbench.lending.typed_terms import by_grade, is_none, typed_amount, typed_share
from creditbench.metrics.grades import GRADES
from creditbench.options import as_texts
from creditbench.portfolio.sample.design import by_name

_SHARES = {"lgd": "The loss given default", "cost_of_funds": "The cost of funds", "running_cost": "The running cost"}
_BY_GRADE = {"rates": ("rate", "A=9%, B=12%", typed_share), "limits": ("limit", "A=20000, B=10000", typed_amount)}


def _pairs(value: object) -> dict[str, str] | None:
    """From a mapping or from texts of the form NAME=VALUE. The word `none` gives no pairs."""
    if value is None or not as_texts(value):
        return None
    if [text.lower() for text in as_texts(value)] == ["none"]:
        return {}
    return by_name(value)


def _scale(value: Any) -> Mapping[str, Any]:
    """From a mapping, or from texts such as `A=5%, B=0,15, C=1`. The word `none` gives the usual grades."""
    return GRADES if is_none(value) else by_grade(value, "highest PD", "A=5%, B=15%, C=100%")


def _offer_terms(values: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the values that are the terms of an offer, as numbers."""
    found: dict[str, Any] = {}
    for name, what in _SHARES.items():
        if name in values:
            found[name] = None if is_none(values[name]) else typed_share(values[name], what)
    for name, (what, example, read) in _BY_GRADE.items():
        if name in values:
            written = {} if is_none(values[name]) else by_grade(values[name], what, example)
            found[name] = {grade: read(own, f"The {what} of the grade {grade!r}") for grade, own in written.items()}
    return found


# None leaves what the policy has, and no pairs clear it.
Pairs = Annotated[dict[str, str] | None, BeforeValidator(_pairs)]


class PolicyChange(Terms):
    """Only what is named changes. Naming a term as None clears it, except for the cut-off and its goal."""

    cutoff_points: float | None = None
    """In place of `cutoff`: the lowest score that is approved."""
    decline_when: Pairs = None
    """The knock-out rules' expressions, by reason. They take the place of all earlier ones."""
    refer_when: Pairs = None
    reason: Pairs = None
    """The wording of a column as a reason, by column."""
    reason_code: Pairs = None

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, values: dict[str, Any]) -> dict[str, Any]:
        values = {name: value for name, value in values.items() if value is not None or name not in ("cutoff", "goal")}
        if "grades" in values:
            values["grades"] = _scale(values["grades"])
        if values.get("cutoff_points") is not None:
            if "cutoff" in values:
                raise InputError("Name the cut-off either as a PD or in points, and not both.")
            values["cutoff_points"] = typed_amount(values["cutoff_points"], "The cut-off in points")
        return values | _offer_terms(values)

    def __repr__(self) -> str:
        # A term that is cleared must not look like one that is left alone.
        return f"PolicyChange({self.named_fields()})"

    @property
    def terms(self) -> dict[str, Any]:
        """The terms that it names, with their new values."""
        return {name: value for name, value in self.named_fields().items() if name in Terms.model_fields}

    def goal_asked_for(self, policy: Policy) -> Goal | None:
        """What it asks that policy's cut-off to be set by. None if it does not ask for a cut-off."""
        goal = self.terms.get("goal")
        if self.cutoff is not None:
            if goal not in (None, "fixed") or self.goal_value is not None:
                raise InputError("Name either a cut-off or a goal, and not both.")
            return "fixed"
        if self.goal_value is not None:
            goal = goal or policy.goal
            if goal in ("fixed", "profit"):
                raise InputError("A goal's value needs the goal approval-rate or bad-rate (--goal).")
        follows_profit = policy.cutoff is None or policy.goal == "profit"
        if goal is None and follows_profit and self.gain is not None and self.loss is not None:
            return "profit"
        return goal
