"""Logistic regression, stored as its coefficients."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy.special import expit

from creditbench.estimators.base import ClassWeight, Contributions, Params, Scorer, State, fitting_weights
from creditbench.estimators.encoding import Encoder
from creditbench.estimators.forgetting import Forgetting
from creditbench.estimators.tags import ScorerTags
from creditbench.metrics.estimate import Floats
from creditbench.metrics.weighted import Weighted
from creditbench.portfolio.rare_values import outward
from creditbench.portfolio.sample.sample import Sample

_HEAVY_SKEW = 2.0
_SHAPE = ("low", "high", "knee", "mean", "spread")


class Logistic(Scorer):
    """Logistic regression that needs no scaling or encoding beforehand.

    Numbers are capped at their 1st and 99th percentiles, compressed if skewed, and standardised. Where a number is
    often blank, a blank counts as average, plus a term of its own. A category counts by its 60 commonest values. It
    finds no interactions, and no risk that first falls and then rises.

    Parameters
    ----------
    C
        As in scikit-learn: a smaller value shrinks the coefficients more.
    class_weight
        "balanced", or a weight for each of the outcomes 0 and 1. The PDs then no longer match the default rate.
    text
        The columns that hold free text. Each is scored by what its texts mean.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"housing": ["own"] * 50 + ["rent"] * 50})
    >>> y = [1] * 10 + [0] * 40 + [1] * 30 + [0] * 20
    >>> model = Logistic(C=10).fit(X, y)
    >>> model.predict_proba(pd.DataFrame({"housing": ["own", "rent"]}))[:, 1].round(1).tolist()
    [0.2, 0.6]
    """

    title = "Logistic regression"
    tags = ScorerTags(explains=True)

    def __init__(self, C: float = 0.2, class_weight: ClassWeight = None, *, text: Collection[str] = ()) -> None:
        self.C = C
        self.class_weight = class_weight
        self.text = text

    def _fit(self, sample: Sample) -> None:
        from sklearn.linear_model import LogisticRegression

        self.params_ = {"C": self.C}
        self.encoder_ = Encoder(sample.special_codes).fit(sample.X)
        numbers = self.encoder_.transform(sample.X)[:, self.encoder_.is_number].astype(float)
        shapes = np.reshape([_shape_of(column, sample.weights) for column in numbers.T], (-1, len(_SHAPE)))
        self.arrays_: dict[str, Floats] = dict(zip(_SHAPE, shapes.T, strict=True))
        design = self._design(sample.X)
        model = LogisticRegression(C=self.C, max_iter=2000)
        model.fit(design, sample.y, fitting_weights(sample, self.class_weight))
        self.arrays_["coefficients"], self.arrays_["intercept"] = model.coef_[0], model.intercept_
        self.arrays_["centre"] = np.average(design, axis=0, weights=sample.weights)

    def _design(self, X: pd.DataFrame) -> Floats:
        low, high, knee, mean, spread = (self.arrays_[name] for name in _SHAPE)
        matrix, is_number = self.encoder_.transform(X).astype(float), self.encoder_.is_number
        scaled = (_compressed(np.clip(matrix[:, is_number], low, high), knee) - mean) / spread
        matrix[:, is_number] = np.nan_to_num(scaled)
        return np.hstack([matrix, np.isnan(scaled)])

    def _pds(self, X: pd.DataFrame) -> Floats:
        return expit(self._design(X) @ self.arrays_["coefficients"] + self.arrays_["intercept"])

    def _contributions(self, X: pd.DataFrame) -> Contributions:
        coefficients, centre = self.arrays_["coefficients"], self.arrays_["centre"]
        terms, width = (self._design(X) - centre) * coefficients, sum(self.encoder_.widths)
        encoded = terms[:, :width]
        encoded[:, self.encoder_.is_number] += terms[:, width:]
        base = float(centre @ coefficients + self.arrays_["intercept"][0])
        return Contributions(self.encoder_.gather(encoded, X.index), base)

    @property
    def is_additive(self) -> bool:
        return True

    def number_edges(self) -> dict[str, set[float]]:
        """For each number, the two caps beyond which the score stops moving."""
        numbers = [name for name in self.encoder_.names_ if name not in self.encoder_.levels_]
        caps = zip(numbers, self.arrays_["low"].tolist(), self.arrays_["high"].tolist(), strict=True)
        return {name: {low, high} for name, low, high in caps}

    def search_space(self, rows: int) -> Params:
        """The strength of the shrinkage."""
        from scipy.stats import loguniform

        return {"C": loguniform(0.003, 100)}

    def _forget(self, forgetting: Forgetting) -> None:
        self.encoder_.forget(forgetting)

    def _state(self) -> State:
        arrays = {name: values.tolist() for name, values in self.arrays_.items()}
        return {"encoder": self.encoder_.dump(), "arrays": arrays}

    def _restore(self, state: State) -> None:
        self.encoder_ = Encoder().load(state["encoder"])
        self.arrays_ = {name: np.array(values, dtype=float) for name, values in state["arrays"].items()}


def _shape_of(numbers: Floats, weights: Floats | None) -> tuple[float, ...]:
    """How one column is capped, compressed and standardised, in the order of `_SHAPE`."""
    present = Weighted.of(numbers, weights)
    if not len(present.values):
        return 0, 0, 0, 0, 1
    low, high = present.quantile(0.01), present.quantile(0.99)
    if low == high:
        # Capping would erase a rare flag.
        low, high = outward(present.values[0], present.values[-1])
    capped = Weighted(np.clip(present.values, low, high), present.weights)
    knee = 0.0
    if abs(capped.skewness()) > _HEAVY_SKEW:
        sizes = np.where(capped.values == 0, np.nan, np.abs(capped.values))
        knee = Weighted.of(sizes, capped.weights).quantile(0.5)
    shaped = Weighted(_compressed(capped.values, knee), capped.weights)
    spread = shaped.deviation()
    return low, high, knee, shaped.mean(), spread if spread > 1e-12 else 1


def _compressed(numbers: Floats, knee: Floats | float) -> Floats:
    """Nearly straight up to the knee, and logarithmic beyond. A knee of zero leaves the numbers as they are."""
    return np.where(knee > 0, np.arcsinh(numbers / np.where(knee > 0, knee, 1)), numbers)
