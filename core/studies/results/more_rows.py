"""Whether more of the LLM's scores would settle how it ranks against ML, and how long they would take."""

from dataclasses import dataclass

import numpy as np

from creditbench.messages import Message, duration
from creditbench.metrics.estimate import Z_95, Floats, weights_at
from creditbench.metrics.ranking import influences, placements
from creditbench.studies.labels import Labels
from creditbench.studies.payloads import ScorerResult

# A gap of this many standard errors is found in four tests of five.
_CLEAR_GAP = Z_95 + 0.8416


@dataclass(frozen=True)
class MoreRows:
    """What to ask for next, if the gap between the LLM and ML stays as it is."""

    llm_rows: int
    """In all. It is the whole test set if no fewer would do."""
    added: int
    seconds: float
    settles: bool
    margin: float
    """Half the width of the gap's interval, with those rows."""

    @property
    def verdict(self) -> Message:
        """The rows and the time, and whether they would be enough."""
        cost = {"added": self.added, "time": duration(self.seconds), "rows": self.llm_rows}
        if self.settles:
            return Message("more-rows-settle", **cost)
        return Message("more-rows-do-not-settle", margin=self.margin, **cost)


def more_rows(labels: Labels, llm: ScorerResult, ml: Floats, seconds_an_applicant: float) -> MoreRows | None:
    """Work out how many more rows the LLM needs. `labels` and the PDs `ml` are those of all test rows.

    Returns None if the test tells the LLM from ML, or if it has every test row.
    """
    if llm.drawn is None:
        return None
    gap = labels.delong(llm.test, ml).difference
    if gap.value is None or gap.interval is None or gap.above(0) or gap.below(0):
        return None
    both = ~np.isnan(llm.test + ml)
    y, weights = labels.outcomes[both], weights_at(labels.weights, both)
    components = placements(y, llm.test[both], weights) - placements(y, ml[both], weights)
    squares = influences(y, components, weights) ** 2
    sizes = np.arange(llm.asked + 1, len(labels) + 1)
    variances = np.zeros(len(sizes))
    for outcome in (0, 1):
        side = y == outcome
        variances += squares[side].sum() * side.sum() / _rows_of_an_outcome(sizes, labels.outcomes == outcome)
    errors = np.sqrt(variances)
    enough = np.flatnonzero(abs(gap.value) > _CLEAR_GAP * errors)
    choice = enough[0] if len(enough) else -1
    added, margin = int(sizes[choice]) - llm.asked, Z_95 * float(errors[choice])
    return MoreRows(llm.asked + added, added, added * seconds_an_applicant, abs(gap.value) > margin, margin)


def _rows_of_an_outcome(sizes: np.ndarray, has_it: np.ndarray) -> Floats:
    """In balanced samples of these sizes: half of each, until either outcome runs out."""
    return np.clip(sizes / 2, sizes - (~has_it).sum(), has_it.sum())
