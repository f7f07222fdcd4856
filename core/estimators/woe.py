"""A classic weight-of-evidence card, which needs no LLM."""

from collections.abc import Collection
from dataclasses import dataclass, field

from creditbench.binning.evidence import Tally
from creditbench.binning.maker import CardMaker
from creditbench.binning.plan import BinPlan
from creditbench.binning.scaling import Scaling
from creditbench.binning.search import BinRules
from creditbench.binning.selection import SelectionRules
from creditbench.binning.turning import TurningPoints
from creditbench.estimators.inputs import Dictionary, scored_columns
from creditbench.estimators.tags import ScorerTags
from creditbench.estimators.whole_points import WholePoints
from creditbench.portfolio.sample.sample import Sample


@dataclass(eq=False, repr=False)
class WoECard(WholePoints):
    """A classic scorecard: bins, a logistic regression on their weight of evidence, and whole points.

    It keeps only the columns that add something, and then needs no others. A number's bins are monotone, unless
    held-out rows show a valley or a peak. A row with a whole weight counts as that many rows in the bins and points,
    but as one in the evidence for a valley or a peak and in what counts as rare. `card_.table()` lists the points.

    Parameters
    ----------
    dictionary
        By column: its `label`, and a `direction` that its bins must follow, "+" if more is riskier and "-" if safer.
    most_lines
        The most lines that the points table may have.
    bins, scaling
        Given bins, and the scale of the points. Creditbench's own runs set them.
    text
        The columns that hold free text. Each is scored by what its texts mean.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"housing": ["own"] * 50 + ["rent"] * 50})
    >>> y = [1] * 10 + [0] * 40 + [1] * 30 + [0] * 20
    >>> model = WoECard().fit(X, y)
    >>> model.predict_proba(pd.DataFrame({"housing": ["own", "rent"]}))[:, 1].round(1).tolist()
    [0.2, 0.6]
    """

    title = "WoE card"
    article = "the"
    tags = ScorerTags(explains=True, has_points=True, has_whole_points=True)

    dictionary: Dictionary | None = None
    most_lines: int = 60
    bins: BinPlan | None = None
    scaling: Scaling | None = None
    text: Collection[str] = field(default=(), kw_only=True)

    def maker(self, sample: Sample) -> CardMaker:
        """It learns from the rows' own outcomes."""
        columns = {column.name: column for column in scored_columns(sample, self.dictionary)}
        rules = SelectionRules(most_lines=self.most_lines)
        scaling = self.scaling or Scaling()
        return CardMaker(sample.X, Tally.of(sample), columns, scaling, BinRules(), rules, TurningPoints(sample))
