"""How a PD becomes a decision."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator

from creditbench.metrics.estimate import Floats
from creditbench.options import Options

Goal = Literal["profit", "approval-rate", "bad-rate", "fixed"]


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

    @field_validator("true_default_rate", "amount_column", mode="before")
    @classmethod
    def _cleared(cls, value: object) -> object:
        """A command line cannot pass None."""
        if str(value).lower() in ("none", "", "0", "0.0"):
            return None
        return value

    def decide(self, pds: Floats, flagged: NDArray[np.bool_] | bool = False) -> NDArray[np.str_]:
        """A flagged row and a row with no score go to a person."""
        rules = [np.isnan(pds) | flagged, pds < self.cutoff, pds < self.cutoff + self.refer_band]
        return np.select(rules, ["refer", "approve", "refer"], "decline")
