"""A classic weight-of-evidence card, which needs no LLM."""

from creditbench.binning.evidence import Tally
from creditbench.binning.maker import CardMaker
from creditbench.binning.plan import BinPlan
from creditbench.binning.scaling import Scaling
from creditbench.binning.search import BinRules
from creditbench.binning.selection import SelectionRules
from creditbench.binning.turning import TurningPoints
from creditbench.estimators.inputs import Dictionary, described
from creditbench.estimators.tags import ScorerTags
from creditbench.estimators.whole_points import WholePoints
from creditbench.portfolio.sample.sample import Sample


class WoECard(WholePoints):
    """Bins, a logistic regression on their weight of evidence, and whole points.

    `dictionary` maps a column to its `label`, and to a `direction` that its bins must follow: `+` if more is riskier
    and `-` if safer. Without one they are monotone too, unless held-out rows show a valley or a peak. The points table
    has at most `most_lines` lines. `bins` and `scaling` are for Creditbench's own runs. A row with a whole weight
    counts exactly as that many rows, except as evidence of a valley or a peak, where it is one observation.

    >>> import pandas as pd
    >>> X = pd.DataFrame({"late_payments": [0] * 60 + [2] * 40})
    >>> card = WoECard().fit(X, [0] * 54 + [1] * 26 + [0] * 20)
    >>> card.predict_pd(X.iloc[[0, -1]]).round(1).tolist()
    [0.1, 0.5]
    """

    title = "WoE card"
    article = "the"
    tags = ScorerTags(explains=True, has_points=True, has_whole_points=True)

    def __init__(
        self,
        dictionary: Dictionary | None = None,
        most_lines: int = 60,
        bins: BinPlan | None = None,
        scaling: Scaling | None = None,
    ) -> None:
        self.dictionary = dictionary
        self.most_lines = most_lines
        self.bins = bins
        self.scaling = scaling

    def maker(self, sample: Sample) -> CardMaker:
        """It learns from the rows' own outcomes."""
        columns = {column.name: column for column in described(sample.X, self.dictionary)}
        rules = SelectionRules(most_lines=self.most_lines)
        scaling = self.scaling or Scaling()
        return CardMaker(sample.X, Tally.of(sample), columns, scaling, BinRules(), rules, TurningPoints(sample))
