"""How a PD becomes a decision."""

import hashlib
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator

from creditbench.lending.rules import Rule, rule_table
from creditbench.metrics.estimate import Floats
from creditbench.metrics.grades import GRADES, ON_THE_LIMIT
from creditbench.options import Options

Goal = Literal["profit", "approval-rate", "bad-rate", "fixed"]
DECISIONS = ("approve", "refer", "decline")


class Wording(Options):
    """How one column is named as a reason. What is left empty keeps its default."""

    code: str = ""
    text: str = ""
    """In any language. `{value}` stands for the applicant's value."""


class Policy(Options):
    """Approve below `cutoff`, refer up to `cutoff + refer_band`, and decline from there."""

    cutoff: float = Field(default=0.5, ge=0, le=1)
    refer_band: float = Field(default=0, ge=0, le=1)
    true_default_rate: float | None = Field(default=None, gt=0, lt=1)
    goal: Goal = "fixed"
    goal_value: float | None = Field(default=None, ge=0, le=1)
    gain: float = Field(default=0.15, ge=0)
    """On a good loan, as a share of its amount."""
    loss: float = Field(default=0.6, ge=0)
    amount_column: str | None = None
    grades: dict[str, float] = Field(default_factory=lambda: dict(GRADES))
    """Each grade's highest PD, the safest first."""
    rules: tuple[Rule, ...] = ()
    reasons: dict[str, Wording] = Field(default_factory=dict)
    """By column."""

    @field_validator("true_default_rate", "amount_column", mode="before")
    @classmethod
    def _cleared(cls, value: object) -> object:
        """A command line cannot pass None."""
        if str(value).lower() in ("none", "", "0", "0.0"):
            return None
        return value

    @field_validator("grades")
    @classmethod
    def _a_whole_scale(cls, grades: dict[str, float]) -> dict[str, float]:
        limits = [0.0, *grades.values()]
        if any(low >= high for low, high in pairwise(limits)) or limits[-1] != 1 or not all(map(str.strip, grades)):
            raise ValueError("Each grade needs a name and its highest PD. They must rise, and the last must be 1.")
        return grades

    @property
    def approves_below(self) -> float:
        """The cut-off, as PDs are compared with it."""
        return self.cutoff - ON_THE_LIMIT

    @property
    def declines_from(self) -> float:
        """The end of the refer band, as PDs are compared with it."""
        return self.cutoff + self.refer_band - ON_THE_LIMIT

    @property
    def rule_columns(self) -> list[str]:
        """The columns that its rules read."""
        return list(dict.fromkeys(name for rule in self.rules for name in rule.holds.columns()))

    @property
    def code(self) -> str:
        """Six characters that change whenever the policy does."""
        return hashlib.sha256(self.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:6]

    def decide(self, pds: Floats, flagged: NDArray[np.bool_] | bool = False) -> NDArray[np.str_]:
        """Before any rule. A flagged row and a row with no score go to a person."""
        tests = [np.isnan(pds) | flagged, pds < self.approves_below, pds < self.declines_from]
        return np.select(tests, ["refer", "approve", "refer"], "decline")

    def as_stated(self) -> dict[str, Any]:
        """Its fields, with each rule as the analyst wrote it."""
        return self.model_dump() | {"rules": rule_table(self.rules).to_dict("records")}
