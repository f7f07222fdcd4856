"""How a PD becomes a decision."""

import hashlib
import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeFloat, field_validator, model_validator

from creditbench.lending.rules import Rule
from creditbench.messages import listing
from creditbench.metrics.estimate import Floats
from creditbench.metrics.grades import GRADES, ON_THE_LIMIT
from creditbench.options import Options

Goal = Literal["profit", "approval-rate", "bad-rate", "fixed"]
DECISIONS = ("approve", "refer", "decline")
# An approval for less than was asked. It has its own word, so that no program pays out the larger amount unawares.
COUNTER_OFFER = "counter-offer"
APPROVALS = ("approve", COUNTER_OFFER)
# Logs and versions are labelled with codes that were worked out without these values.
_LEFT_OUT_OF_THE_CODE = {"cutoff": 0.5, "gain": 0.15, "loss": 0.6}


class Wording(Options):
    """How one column is named as a reason. What is left empty keeps its default."""

    code: str = ""
    text: str = ""
    """In any language. `{value}` stands for the applicant's value."""


def _highest_pd(grade: str, written: str) -> float:
    """From 0.05, 0,05 or 5%."""
    digits = written.strip().removesuffix("%")
    try:
        number = float(digits.replace(",", "."))
    except ValueError:
        raise ValueError(f"The grade {grade!r} has {written!r} as its highest PD. Write it as 0.05 or 5%.") from None
    return round(number / 100, 12) if "%" in written else number


class Terms(Options):
    """The figures of a policy. A `PolicyChange` can name each of them."""

    cutoff: float | None = Field(default=None, ge=0, le=1)
    """Until the lender chooses one, no PD approves or declines anyone."""
    refer_band: float = Field(default=0, ge=0, le=1)
    refer_up_to: float | None = Field(default=None, ge=0, le=1)
    """The band's end, if the lender stated that and not its width. It stays when the cut-off moves."""
    true_default_rate: float | None = Field(default=None, gt=0, lt=1)
    goal: Goal = "fixed"
    """What the cut-off was chosen for."""
    goal_value: float | None = Field(default=None, ge=0, le=1)
    gain: float | None = Field(default=None, ge=0)
    """On a good loan, as a share of its amount."""
    loss: float | None = Field(default=None, ge=0)
    amount_column: str | None = None
    grades: dict[str, float] = Field(default_factory=lambda: dict(GRADES))
    """Each grade's highest PD, the safest first."""
    lgd: float | None = Field(default=None, ge=0, le=1)
    """The loss given default, as a share of the amount that is offered."""
    cost_of_funds: float | None = Field(default=None, ge=0)
    """For a year, as a share of the amount."""
    running_cost: float | None = Field(default=None, ge=0)
    """Of running a loan for a year, as a share of the amount."""
    pd_months: int | None = Field(default=None, ge=1, le=600)
    """The months within which a PD counts a default, if the lender has stated them."""
    rates: dict[str, NonNegativeFloat] = Field(default_factory=dict)
    """The yearly rate of interest, by grade."""
    limits: dict[str, NonNegativeFloat] = Field(default_factory=dict)
    """The largest amount that is offered, by grade."""

    @field_validator("refer_up_to", "true_default_rate", "amount_column", "pd_months", mode="before")
    @classmethod
    def _cleared(cls, value: object) -> object:
        """A command line cannot pass None."""
        if str(value).lower() in ("none", "", "0", "0.0"):
            return None
        return value

    @field_validator("grades", mode="before")
    @classmethod
    def _as_shares(cls, grades: object) -> object:
        if not isinstance(grades, Mapping):
            return grades
        return {name: _highest_pd(name, own) if isinstance(own, str) else own for name, own in grades.items()}

    @field_validator("grades")
    @classmethod
    def _a_whole_scale(cls, grades: dict[str, float]) -> dict[str, float]:
        limits = [0.0, *grades.values()]
        if any(low >= high for low, high in pairwise(limits)) or limits[-1] != 1 or not all(map(str.strip, grades)):
            raise ValueError(
                "Each grade needs a name and its highest PD. They must rise, and the last must be 1, or 100%."
            )
        return grades


class Policy(Terms):
    """Approve below `cutoff`, refer up to `cutoff + refer_band`, and decline from there."""

    rules: tuple[Rule, ...] = ()
    reasons: dict[str, Wording] = Field(default_factory=dict)
    """By column."""

    @model_validator(mode="after")
    def _with_terms_that_apply(self) -> Self:
        for name, by_grade in {"rates": self.rates, "limits": self.limits}.items():
            if unknown := [grade for grade in by_grade if grade not in self.grades]:
                raise ValueError(
                    f"The {name} name {listing(unknown)}, but the grades are {listing(self.grades, 30)}. "
                    f"State the {name} for those grades, or clear them (--{name} none)."
                )
        if self.limits and not self.amount_column:
            raise ValueError("Limits need the column that holds the amount which is asked for (--amount-column).")
        return self

    @property
    def makes_offers(self) -> bool:
        """Whether its decisions come with a rate, a limit, an amount and an expected loss."""
        return self.lgd is not None or bool(self.rates or self.limits)

    @property
    def offered_column(self) -> str | None:
        """The column of the amount that is asked for, if offers are made on one."""
        return self.amount_column if self.makes_offers else None

    @property
    def lending_limits(self) -> dict[str, float]:
        """The limits within which something can be lent. A limit of 0 is as good as none."""
        return {grade: limit for grade, limit in self.limits.items() if limit}

    @property
    def approves_below(self) -> float:
        """The cut-off, as PDs are compared with it."""
        if self.cutoff is None:
            return -math.inf
        return self.cutoff - ON_THE_LIMIT

    @property
    def declines_from(self) -> float:
        """The end of the refer band, as PDs are compared with it."""
        if self.cutoff is None:
            return math.inf
        return self.cutoff + self.refer_band - ON_THE_LIMIT

    @property
    def referral_limit(self) -> float | None:
        """The PD at which the refer band ends, if there is one."""
        if self.cutoff is None or not self.refer_band:
            return self.refer_up_to
        return round(self.cutoff + self.refer_band, 10)

    @property
    def break_even(self) -> float | None:
        """The PD at which a loan neither gains nor loses. None unless a gain and a loss are stated."""
        if self.gain is None or self.loss is None:
            return None
        return self.gain / (self.gain + self.loss or 1)

    @property
    def rule_columns(self) -> list[str]:
        """The columns that its rules read, and the amount that its offers are made on."""
        names = [name for rule in self.rules for name in rule.holds.columns()]
        if self.offered_column:
            names.append(self.offered_column)
        return list(dict.fromkeys(names))

    @property
    def code(self) -> str:
        """Six characters that change whenever the policy does."""
        left_out = {name for name, value in _LEFT_OUT_OF_THE_CODE.items() if getattr(self, name) == value}
        absent = [name for name in _LEFT_OUT_OF_THE_CODE if getattr(self, name) is None]
        text = self.model_dump_json(exclude_defaults=True, exclude=left_out) + " ".join(absent)
        return hashlib.sha256(text.encode()).hexdigest()[:6]

    def decide(self, pds: Floats, flagged: NDArray[np.bool_] | bool = False) -> NDArray[np.str_]:
        """Decide by the PDs, before any rule. A flagged row and a row with no score go to a person."""
        tests = [np.isnan(pds) | flagged, pds < self.approves_below, pds < self.declines_from]
        return np.select(tests, ["refer", "approve", "refer"], "decline")

    def as_stated(self) -> dict[str, Any]:
        """Its fields, with each rule as the analyst wrote it."""
        return self.model_dump() | {"rules": [rule.stated for rule in self.rules]}
