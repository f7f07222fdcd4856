"""How a PD becomes a decision."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from creditbench.metrics.calibrators import shift_to_rate
from creditbench.metrics.estimate import Floats
from creditbench.options import Options
from creditbench.studies.study import Study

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

    def decide(self, pds: Floats, flagged: NDArray[np.bool_] | bool = False) -> NDArray[np.str_]:
        """A flagged row and a row with no score go to a person."""
        rules = [np.isnan(pds) | flagged, pds < self.cutoff, pds < self.cutoff + self.refer_band]
        return np.select(rules, ["refer", "approve", "refer"], "decline")


def stored_policy(study: Study, scorer: str) -> Policy:
    """The saved policy, or else the run's threshold."""
    study.require_scorer(scorer)
    saved = study.store.lending.policy(study.id, scorer)
    return Policy(**saved) if saved else Policy(cutoff=study.scored(scorer).threshold)


def file_default_rate(study: Study) -> float | None:
    """The rate that PDs rest on when they are learned from the file's outcomes."""
    book = study.book
    return float(book.outcomes(book.train).mean()) if len(book.train) else study.settings.default_rate


def corrected(study: Study, scorer: str, policy: Policy, pds: Floats) -> Floats:
    """The scorer's PDs, moved from the rate that they rest on to the policy's true one, if it states one."""
    sample_rate = study.default_rate if study.scored(scorer).is_centred else file_default_rate(study)
    if policy.true_default_rate is None or sample_rate is None:
        return pds
    return shift_to_rate(pds, sample_rate, policy.true_default_rate)
