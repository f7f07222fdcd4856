"""A change to a policy, as the command line, Python and the app state it."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, model_validator

from creditbench.errors import InputError
from creditbench.lending.policy import Goal, Policy, Terms
from creditbench.metrics.grades import GRADES
from creditbench.options import as_texts
from creditbench.portfolio.sample.design import by_name


def _pairs(value: object) -> dict[str, str] | None:
    """From a mapping or from texts of the form NAME=VALUE. The word `none` gives no pairs."""
    if value is None or not as_texts(value):
        return None
    if [text.lower() for text in as_texts(value)] == ["none"]:
        return {}
    return by_name(value)


def _scale(value: Any) -> Mapping[str, Any]:
    """From a mapping, or from texts such as `A=5%, B=0,15, C=1`. The word `none` gives the usual grades."""
    if isinstance(value, Mapping):
        return value
    text = ",".join(as_texts(value)).strip(" ,;")
    if text.lower() == "none":
        return GRADES
    scale = {}
    # Only a comma before a name parts two grades. Any other is a decimal mark.
    for grade in re.split(r"[,;](?=[^,;=]*=)", text):
        name, sign, highest = map(str.strip, grade.partition("="))
        if not sign:
            raise InputError(f"{name!r} is no grade. Write each with its highest PD, as in A=5%, B=15%, C=100%.")
        if name in scale:
            raise InputError(f"The grade {name!r} is named twice.")
        scale[name] = highest
    return scale


# None leaves what the policy has, and no pairs clear it.
Pairs = Annotated[dict[str, str] | None, BeforeValidator(_pairs)]


class PolicyChange(Terms):
    """Only what is named changes. Naming a term as None clears it, except for the cut-off and its goal."""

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
        return values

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
