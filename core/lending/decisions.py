"""The one way from applicants to decisions. The screens, a batch, monitoring and the report all take it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from creditbench.lending.policy import Policy
from creditbench.lending.reasons import MOST_REASONS, reasons
from creditbench.llm.questions import Progress, no_progress
from creditbench.messages import Message
from creditbench.metrics.estimate import Floats
from creditbench.models.applicants import Applicants
from creditbench.models.credit_model import CreditModel
from creditbench.models.flags import Flags

REASON_COLUMNS = [f"reason_{number + 1}" for number in range(MOST_REASONS)]
_REASONS_AT_A_TIME = 2_000


@dataclass(frozen=True)
class Decisions:
    """For each applicant, in their order."""

    pds: Floats
    scores: Floats
    """The same PDs as total points."""
    decisions: NDArray[np.str_]
    """`approve`, `refer` or `decline`."""
    flags: Flags
    reasons: dict[int, list[Message]]
    """By position, for those whose PD reaches the cut-off."""

    @property
    def approved(self) -> NDArray[np.bool_]:
        """A referral is no approval."""
        return self.decisions == "approve"

    @property
    def warnings(self) -> list[Message]:
        """Says so if failed LLM calls left anyone without a score or without reasons."""
        unscored, unexplained = self.flags.count("no-score"), self.flags.count("no-reasons")
        if not unscored and not unexplained:
            return []
        return [Message("batch-calls-failed", unscored=unscored, unexplained=unexplained)]

    def table(self) -> pd.DataFrame:
        """In words, with the columns that a scored file gains."""
        given = np.full((len(self.pds), MOST_REASONS), "", dtype=object)
        for position, own in self.reasons.items():
            given[position, : len(own)] = list(map(str, own))
        results = pd.DataFrame({"pd": self.pds, "decision": self.decisions, "flags": self.flags.texts()})
        return results.join(pd.DataFrame(given, columns=REASON_COLUMNS, dtype="str")).assign(score=self.scores)


def decide(
    model: CreditModel,
    policy: Policy,
    applicants: Applicants,
    *,
    with_reasons: bool = True,
    known_pds: Floats | None = None,
    progress: Progress = no_progress,
) -> Decisions:
    """It stores nothing. `known_pds` stand in for the model's, for rows that a run has scored already."""
    if known_pds is None:
        calibrated = model.pds(applicants.X)
    else:
        calibrated = known_pds
    pds = model.at_rate(calibrated, policy.true_default_rate)
    flags = applicants.flags.plus(Message("no-score"), np.isnan(pds))
    is_owed = pds >= policy.cutoff
    owed = np.flatnonzero(is_owed & with_reasons)
    given: dict[int, list[Message]] = {}
    for start in range(0, len(owed), _REASONS_AT_A_TIME):
        progress("Finding reasons", start, len(owed))
        positions = owed[start : start + _REASONS_AT_A_TIME]
        found = zip(positions.tolist(), reasons(model, policy, applicants.X.iloc[positions]), strict=True)
        given |= {position: own for position, own in found if own is not None}
    # Nobody is declined on reasons that a failed call left incomplete.
    is_unexplained = is_owed & with_reasons & ~np.isin(np.arange(len(pds)), list(given))
    flags = flags.plus(Message("no-reasons"), is_unexplained)
    return Decisions(pds, model.scores(pds), policy.decide(pds, flags.any()), flags, given)
