"""From a PD to points, where more is safer."""

import math

from pydantic import Field

from creditbench.metrics.estimate import Floats
from creditbench.options import Options


class Scaling(Options):
    """`base_score` points stand for `base_odds` good loans to one bad; each `pdo` more doubles the odds."""

    base_score: float = 600
    base_odds: float = Field(default=20, gt=0)
    pdo: float = Field(default=20, gt=0)

    @property
    def per_log_odds(self) -> float:
        """The points for one more unit of the log-odds of default, which are negative."""
        return -self.pdo / math.log(2)

    def score(self, log_odds: Floats | float) -> Floats | float:
        """The total points for log-odds of default."""
        return self.base_score + self.per_log_odds * (log_odds + math.log(self.base_odds))

    def log_odds(self, score: Floats) -> Floats:
        """The log-odds of default for total points, which reverses `score`."""
        return (score - self.base_score) / self.per_log_odds - math.log(self.base_odds)
