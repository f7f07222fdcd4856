"""Whether a batch as a whole is unlike the applicants that the model was made on. It changes no decision."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import bdtr

from creditbench.lending.decisions import Decisions
from creditbench.lending.monitoring import Baseline
from creditbench.lending.policy import Policy
from creditbench.messages import Message, paragraph
from creditbench.metrics.estimate import Floats
from creditbench.models.applicants import Applicants
from creditbench.models.credit_model import CreditModel

FEWEST_APPLICANTS = 20
# A share has jumped if it is this far from the baseline's, and chance would take it there less often than that.
_JUMP, _BY_CHANCE = 0.1, 0.001
_MOST_COLUMNS_NAMED = 5


def batch_shift(
    model: CreditModel, policy: Policy, baseline: Baseline, applicants: Applicants, decisions: Decisions
) -> Message | None:
    """Says what has jumped, and in which columns to look; or None."""
    pds = decisions.pds[~np.isnan(decisions.pds)]
    if len(pds) < FEWEST_APPLICANTS:
        return None
    jumps = [*_jumps_in_pds(model, policy, baseline, pds)]
    # The baseline's PDs come from other fits. Where no column has moved, that is all that a difference shows.
    if not jumps or not (moved := _moved_columns(model, baseline, applicants)):
        return None
    return paragraph([Message("batch-shifted"), *jumps, Message("batch-columns-moved", columns=moved)])


def _jumps_in_pds(model: CreditModel, policy: Policy, baseline: Baseline, pds: Floats) -> Iterator[Message]:
    edges = model.at_rate(np.array(baseline.score.bins.edges or ()), policy.true_default_rate)
    spread = baseline.score.replace(bins=baseline.score.bins.replace(edges=edges.tolist()))
    if policy.cutoff is not None:
        # The baseline holds counts by bin, so the bin that the cut-off falls in leaves a range.
        below = np.cumsum([0, *spread.counts]) / sum(spread.counts)
        position = int(np.searchsorted(edges, policy.approves_below))
        least, most = below[position], below[position + 1]
        passed = int((pds < policy.approves_below).sum())
        if _is_far_below(passed, len(pds), least) or _is_far_below(len(pds) - passed, len(pds), 1 - most):
            yield Message("batch-approvals-jumped", share=passed / len(pds), least=least, most=most)
    shift = spread.shift(pd.Series(pds))
    if shift["light"] == "red":
        yield Message("batch-scores-jumped", psi=shift["psi"])


def _is_far_below(count: int, rows: int, share: float) -> bool:
    return count / rows < share - _JUMP and bdtr(count, rows, min(share, 1)) < _BY_CHANCE


def _moved_columns(model: CreditModel, baseline: Baseline, applicants: Applicants) -> list[str]:
    """The scored ones that are not green, those that moved most first."""
    X = model.as_monitored(applicants.X)
    shifts = {name: baseline.columns[name].shift(X[name]) for name in model.estimator.needed_columns}
    moved = [name for name, shift in shifts.items() if shift["light"] != "green"]
    return sorted(moved, key=lambda name: -shifts[name]["psi"])[:_MOST_COLUMNS_NAMED]
